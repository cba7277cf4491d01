/* The part of the merge that turns a trace's definitions into frames and stacks. */
#pragma once

#include "runtimes.h"
#include "viewer/timeline/index/string-pool.h"

/* Outputs may read the first two members. Index 0 of each is "none". */
typedef struct {
    GArray *frames, *nodes;

    StringPool *strings;
    gboolean has_toolkit, has_users_code, has_system_program;
    gboolean owns_libraries;                       /* settled at the first frame */
    GArray *modules, *locations, *symbols, *links; /* as the trace defines them, by its numbers */
    GHashTable *frame_numbers, *node_numbers;
    GHashTable *meanings; /* of the names that have been looked up, by Text and NameKind */
} Stacks;

void stacks_init(Stacks *stacks, StringPool *strings);
void stacks_clear(Stacks *stacks);

/* Takes a module, location, symbol or stack. */
void stacks_define(Stacks *stacks, EventType type, const DefinitionEvent *event);

/* The node for a stack of the trace, with its inlined frames. */
guint32 stacks_resolve(Stacks *stacks, gint64 id);

/* The innermost function, file and line of a location. All are 0 if it has no name. */
Frame stacks_describe_location(const Stacks *stacks, gint64 id);

/* The function that a thread with this stack was started in, or 0. */
Text stacks_find_start(const Stacks *stacks, guint32 node, gboolean is_main_thread);

static inline const StackNode *stacks_node(const Stacks *stacks, guint32 node)
{
    return &g_array_index(stacks->nodes, StackNode, node);
}

static inline const Frame *stacks_frame(const Stacks *stacks, guint32 node)
{
    return &g_array_index(stacks->frames, Frame, stacks_node(stacks, node)->frame);
}

/* The slot for definition `id`, which is the next or an earlier one. NULL for any other id. */
void *definitions_slot(GArray *definitions, gint64 id);

/* An undefined id gives slot 0, which is all zero. */
#define definitions_get(definitions, Type, id)                                                     \
    (&g_array_index(definitions, Type, definitions_index(definitions, id)))

static inline gsize definitions_index(const GArray *definitions, gint64 id)
{
    return (guint64)id < definitions->len ? id : 0;
}

GArray *definitions_new(gsize element_size);
