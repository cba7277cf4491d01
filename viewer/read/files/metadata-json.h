/* The part of metadata.h for CTF 2, whose metadata is a sequence of JSON objects. */
#pragma once

#include "metadata.h"

/* Begins each of them. */
#define JSON_RECORD_SEPARATOR '\x1e'

/* Fills `metadata` from the text of its file. Fails if nothing of it is usable. */
gboolean metadata_read_json(Metadata *metadata, const char *text, GError **error);
