/* The code that one process has mapped. No two mappings overlap, and each call costs O(log n). */
#pragma once

#include "viewer/symbols/binary.h"

typedef struct {
    guint64 from, to;
    guint64 bias; /* added to the binary's addresses */
    Binary *binary;
    gboolean is_watched, was_used; /* see address_space_watch() */
} Mapping;

/* Of Mapping, as its keys. */
typedef GTree Mappings;

Mappings *mappings_new(void);
Mappings *mappings_copy(Mappings *mappings);

/* It hides what it covers. `on_hidden` is called with each that it hides wholly. */
void mappings_add(Mappings *mappings, const Mapping *mapping,
                  void (*on_hidden)(const Mapping *old, const Mapping *by, void *data), void *data);

Mapping *mappings_find(Mappings *mappings, guint64 address);

/* The last that begins at `address` or below, or NULL. */
Mapping *mappings_find_below(Mappings *mappings, guint64 address);

/* Removes each that overlaps none of `present`. */
void mappings_keep(Mappings *mappings, Mappings *present);

#define FOR_EACH_MAPPING(node, mappings)                                                           \
    for (GTreeNode * (node) = g_tree_node_first(mappings); (node); (node) = g_tree_node_next(node))

static inline Mapping *mapping_at(GTreeNode *node)
{
    return g_tree_node_key(node);
}
