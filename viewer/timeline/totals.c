#include "totals.h"

static void add_whole(Totals *totals, const Timeline *timeline, const Thread *thread, guint64 index)
{
    const Segment *segment = &timeline->segments[index];
    Interval time = timeline_segment_time(timeline, thread, index);
    totals->ns[segment->state] += time.to - time.from;
    totals->switches += (segment->flags & SEGMENT_SWITCHED_OUT) != 0;
    totals->preemptions += (segment->flags & SEGMENT_PREEMPTED) != 0;
    totals->migrations += (segment->flags & SEGMENT_MIGRATED) != 0;
}

void totals_summarize(const Timeline *timeline, Totals *summaries)
{
    for (const Thread *thread = timeline->threads;
         thread < timeline->threads + timeline->thread_count; thread++) {
        Totals totals = {0};
        for (guint64 i = thread->first_segment; i < thread->first_segment + thread->segment_count;
             i++) {
            add_whole(&totals, timeline, thread, i);
            if ((i + 1) % SUMMARY_STEP == 0)
                summaries[(i + 1) / SUMMARY_STEP] = totals;
        }
    }
}

/* From the thread's start to `time`. */
static Totals totals_at(const Timeline *timeline, const Thread *thread, gint64 time)
{
    Totals totals = {0};
    if (time <= 0)
        return totals;

    guint64 current = timeline_find_segment(timeline, thread, time);
    guint64 index = current - current % SUMMARY_STEP;
    if (index > thread->first_segment)
        totals = timeline->summaries[index / SUMMARY_STEP];
    for (index = MAX(index, thread->first_segment); index < current; index++)
        add_whole(&totals, timeline, thread, index);

    /* A migration counts where its segment begins, a switch where its segment ends. */
    if (current < thread->first_segment + thread->segment_count &&
        timeline->segment_starts[current] < time) {
        const Segment *segment = &timeline->segments[current];
        totals.ns[segment->state] += time - timeline->segment_starts[current];
        totals.migrations += (segment->flags & SEGMENT_MIGRATED) != 0;
    }
    return totals;
}

void totals_add(Totals *sum, const Totals *part, int sign)
{
    for (int state = 0; state < STATES; state++)
        sum->ns[state] += sign * part->ns[state];
    sum->switches += sign * part->switches;
    sum->preemptions += sign * part->preemptions;
    sum->migrations += sign * part->migrations;
}

Totals totals_between(const Timeline *timeline, const Thread *thread, Interval range)
{
    Totals totals = totals_at(timeline, thread, range.to),
           before = totals_at(timeline, thread, range.from);
    totals_add(&totals, &before, -1);
    return totals;
}

void totals_slice(const Timeline *timeline, const Thread *thread, Interval range, gint64 resolution,
                  GArray *slices)
{
    guint64 end = thread->first_segment + thread->segment_count;
    guint64 index = timeline_find_segment(timeline, thread, range.from);
    while (index < end && timeline->segment_starts[index] < range.to) {
        gint64 start = timeline->segment_starts[index];
        guint64 next = MAX(timeline_find_segment(timeline, thread, start + resolution), index + 1);
        Slice slice = {.time = {start, timeline_segment_time(timeline, thread, next - 1).to},
                       index,
                       next - index};
        if (slice.count == 1)
            add_whole(&slice.totals, timeline, thread, index);
        else
            slice.totals = totals_between(timeline, thread, slice.time);
        g_array_append_val(slices, slice);
        index = next;
    }
}
