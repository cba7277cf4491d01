/*
 * analysis/latency: where a span's time went, and why the slow ones of a kind are slow.
 *
 * kinds.c says which spans are alike. hand-overs.c cuts a span into legs: on a thread, or in a
 * queue between two. This file walks a leg's segments, and goes on into a helper wherever the
 * thread waits for one. delays.c names the cause of each stretch and sums over a group of spans,
 * tail.c subtracts the typical spans' sums from the slow ones', and verdict.c puts that in words.
 *
 * - The stretches of a span cover it exactly once, so its parts sum to its duration.
 * - Overlapping spans share their walks, so the cost grows with spans plus segments.
 * - A hand-over that no flow marks is inferred, and whatever shows it says so.
 */
#pragma once

#include "hand-overs.h"
#include "viewer/timeline/totals.h"

typedef struct {
    Interval time;
    const Thread *thread;   /* NULL if not known */
    const Segment *segment; /* NULL outside the thread's life */
    gboolean is_queued;     /* the work lay in this thread's queue meanwhile */
} Stretch;

typedef void (*StretchVisitor)(const Stretch *stretch, void *data);

/* Visits the stretches in time order. */
void follow_thread(const HandOvers *hand_overs, Stretch whole, StretchVisitor visit, void *data);

typedef struct {
    const Thread *thread; /* that has the work; otherwise the one that had it last */
    gboolean is_on_thread, is_queued, is_inferred;
} Whereabouts;

/* Where a span's work is at one instant. */
Whereabouts follow_to_instant(const HandOvers *hand_overs, const Marker *span, gint64 time);

typedef struct {
    gint64 ns[STATES], queued;
    gint64 inferred; /* how many spans had a hand-over inferred */
} SpanTimes;

/* Sums spans' times by state. It remembers the blocks of segments that it has walked. */
typedef struct SpanAdder SpanAdder;

SpanAdder *span_adder_new(const Selection *selection);
void span_adder_free(SpanAdder *adder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpanAdder, span_adder_free)

void span_adder_add(SpanAdder *adder, const Marker *span, SpanTimes *sum);
