/*
 * The direct reader: the events of our recorder's and LTTng-UST's traces, decoded from the mapped
 * files without babeltrace2. Of sound traces it gives the same events in the same order. Of damaged
 * ones it gives all that can be trusted, and what is left out becomes a loss.
 */
#pragma once

#include "viewer/read/event.h"

typedef struct DirectReader DirectReader;

/* A trace that it cannot decode gives CV_ERROR_REFUSED, with the cause. */
DirectReader *direct_reader_open(const char *recording, GError **error);
void direct_reader_free(DirectReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DirectReader, direct_reader_free)

enum { EVENT_BLOCK_SIZE = 1024 };

typedef struct {
    gsize count, text_size;
    Event events[EVENT_BLOCK_SIZE];
    char texts[EVENT_BLOCK_SIZE * 40]; /* the events' other texts last as long as the reader */
} EventBlock;

/* Fills `block` with the next events. Returns FALSE if none is left. */
gboolean direct_reader_fill(DirectReader *reader, EventBlock *block);

/* Once all is read: a sentence for each part that was left out. */
GPtrArray *direct_reader_list_warnings(const DirectReader *reader);
