/*
 * The medians of two sets of times, and how far the spread within each set leaves their ratio open.
 */
#pragma once

#include <glib.h>

typedef struct {
    gint64 *values;
    guint count;
} Times;

/* It sorts the values. With an even count, it is the mean of the middle two. Of none, it is 0. */
gint64 times_median(Times times);

typedef struct {
    gint64 before, after; /* the medians */
    double percent;
    gboolean has_interval;
    double low_percent, high_percent; /* the true change lies between them, 95 times in 100 */
} Change;

/* The values are in the order of their runs, and it sorts them. There is no interval for one time a
 * side, or where a time is 0. */
Change change_between(Times before, Times after);
