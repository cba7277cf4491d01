/* Weighted stacks, merged by function from the outermost frame inwards. */
#pragma once

#include "table.h"
#include "tally.h"
#include "viewer/analysis/selection.h"

typedef struct CallNode CallNode;

struct CallNode {
    int depth;
    const Frame *frame; /* the one with its heaviest line; NULL for what has no stack */
    Text api;           /* of the heaviest stack that ends in it */
    gint64 count, inclusive, exclusive;
    const TallyEntry *longest; /* the stack with the longest instance, and of those the heaviest */

    GHashTable *children;
    GHashTable *line_weights;
    gint64 frame_weight, api_weight;
    gboolean is_match, leads_to_match; /* of the options' text; a match leads to itself */
};

typedef void (*CallNodeVisitor)(const CallNode *node, void *data);

/*
 * The tally's keys are a stack and an API. Visits callers before callees, the heaviest first, as
 * far as the selection's options allow. Returns the weight of all stacks that have the focus.
 */
gint64 call_tree_visit(const Selection *selection, Tally *stacks, CallNodeVisitor visit,
                       void *data);

/* Sets `frames` to those that a tree shows, innermost first. Without a stack it is one NULL. */
void call_tree_list_frames(const Selection *selection, guint32 stack, GPtrArray *frames);

/* The columns that all trees have, and their cells. `frame` may be NULL. Returns the next cell. */
/* clang-format off */
#define FUNCTION_COLUMNS {"depth", NULL, FALSE}, {"function", "FUNCTION", FALSE}
#define SOURCE_COLUMNS {"module", "MODULE", FALSE}, {"path", NULL, FALSE}, {"inlined", NULL, FALSE}, \
    {"line", "LINE", TRUE}, {"file", "FILE", TRUE}
/* clang-format on */
Cell *call_tree_put_function(Cell *cell, const Timeline *timeline, int depth, const Frame *frame);
Cell *call_tree_put_source(Cell *cell, const Timeline *timeline, const Frame *frame);
