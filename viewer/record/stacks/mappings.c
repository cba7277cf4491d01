#include "mappings.h"

static int compare_starts(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Mapping *left = a, *right = b;
    return (left->from > right->from) - (left->from < right->from);
}

Mappings *mappings_new(void)
{
    return g_tree_new_full(compare_starts, NULL, g_free, NULL);
}

static void insert(Mappings *mappings, const Mapping *mapping)
{
    g_tree_replace(mappings, g_memdup2(mapping, sizeof *mapping), NULL);
}

Mappings *mappings_copy(Mappings *mappings)
{
    Mappings *copy = mappings_new();
    FOR_EACH_MAPPING (node, mappings)
        insert(copy, mapping_at(node));
    return copy;
}

Mapping *mappings_find_below(Mappings *mappings, guint64 address)
{
    GTreeNode *above = g_tree_upper_bound(mappings, &(Mapping){.from = address});
    GTreeNode *below = above ? g_tree_node_previous(above) : g_tree_node_last(mappings);
    return below ? mapping_at(below) : NULL;
}

Mapping *mappings_find(Mappings *mappings, guint64 address)
{
    Mapping *mapping = mappings_find_below(mappings, address);
    return mapping && address < mapping->to ? mapping : NULL;
}

static Mapping *find_overlap(Mappings *mappings, const Mapping *range)
{
    Mapping *last = mappings_find_below(mappings, range->to - 1);
    return last && last->to > range->from ? last : NULL;
}

void mappings_add(Mappings *mappings, const Mapping *mapping,
                  void (*on_hidden)(const Mapping *old, const Mapping *by, void *data), void *data)
{
    if (mapping->to <= mapping->from)
        return;
    for (Mapping *old; (old = find_overlap(mappings, mapping));) {
        Mapping rest = *old;
        rest.from = mapping->to;
        if (old->from < mapping->from) {
            old->to = mapping->from;
        } else {
            if (on_hidden && rest.from >= rest.to)
                on_hidden(old, mapping, data);
            g_tree_remove(mappings, old);
        }
        if (rest.from < rest.to)
            insert(mappings, &rest);
    }
    insert(mappings, mapping);
}

void mappings_keep(Mappings *mappings, Mappings *present)
{
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    FOR_EACH_MAPPING (node, mappings)
        if (!find_overlap(present, mapping_at(node)))
            g_ptr_array_add(gone, mapping_at(node));
    for (guint i = 0; i < gone->len; i++)
        g_tree_remove(mappings, gone->pdata[i]);
}
