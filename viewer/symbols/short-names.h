/*
 * Names for people: "ShardedIndex<…>::insert_entry" for a function of a class template. A short
 * name has the last two parts of the full one, and no template arguments, parameters or ABI tags.
 * Where several would look alike, each gets back the least that tells it apart.
 */
#pragma once

#include <glib.h>

/* `names` are distinct. Returns one for each, in their order, and those are distinct too. */
GPtrArray *short_names_make(const GPtrArray *names);
