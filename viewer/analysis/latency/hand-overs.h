/* Which thread had a span's work, and when it lay in a queue between two. */
#pragma once

#include "kinds.h"
#include "viewer/analysis/waits/waits.h"

typedef struct {
    Interval time;
    const Thread *thread; /* that has the work, or takes it from the queue; NULL if not known */
    const Thread *sender; /* NULL unless it is in a queue */
    gboolean is_inferred; /* a queue that no flow marks */
} Leg;

/* Markers by a thread, and then by a time. */
typedef struct {
    guint32 *markers;
    gsize *first; /* by thread, and one more for the end */
} MarkerIndex;

/* It is made once for the whole recording, so a span goes the same way in every selection. */
typedef struct {
    Waits *waits;
    const Timeline *timeline;
    MarkerIndex sent;     /* flows, by their senders and starts */
    MarkerIndex received; /* flows, by their receivers and ends */
    MarkerIndex left;     /* spans, by the other threads that left them and their ends */
    guint8 *hands_over;   /* by channel: most of its spans are left on other threads */
} HandOvers;

/* A reference. It is incomplete if the selection has been cancelled. */
HandOvers *hand_overs_get(const Selection *selection);
void hand_overs_unref(HandOvers *hand_overs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HandOvers, hand_overs_unref)

enum { MOST_HAND_OVERS = 6 };

/* The legs follow one another, and cover the span. Some may be empty. */
typedef struct {
    Leg legs[2 * MOST_HAND_OVERS + 1];
    int count;
} Route;

/* For a span, a scenario or a flow. */
void route_find(Route *route, const HandOvers *hand_overs, const Marker *span);

/* The last flow from `sender` that `receiver` picked up within `time`, or NULL. */
const Marker *hand_overs_find_flow(const HandOvers *hand_overs, const Thread *sender,
                                   const Thread *receiver, Interval time);
