/* Weighted stacks, merged by function from the outermost frame inwards. */
#pragma once

#include "selection.h"
#include "tally.h"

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
};

typedef void (*CallNodeVisitor)(const CallNode *node, void *data);

/*
 * The tally's keys are a stack and an API. Visits callers before callees, the heaviest first, as
 * far as the selection's noise threshold and its choice of code allow.
 */
void call_tree_visit(const Selection *selection, Tally *stacks, CallNodeVisitor visit, void *data);
