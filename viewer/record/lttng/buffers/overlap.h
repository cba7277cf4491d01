/*
 * A session takes over from another with an overlap, so that no marker falls between them. This
 * takes the markers that both have out of the earlier one.
 */
#pragma once

#include <glib.h>

typedef struct {
    guint doubted;       /* markers that were taken for copies, and may have been repetitions */
    guint32 doubted_pid; /* the process of one of them */
    gboolean has_failed; /* copies may remain */
} OverlapCosts;

/* Each directory has the traces of one session, which nothing writes to. Adds to `costs`. */
void overlap_remove(const char *earlier, const char *later, OverlapCosts *costs);
