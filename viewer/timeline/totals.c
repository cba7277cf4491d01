#include "totals.h"

#include "bisect.h"

static inline void add_whole(Totals *totals, const Timeline *timeline, const Thread *thread,
                             guint64 index)
{
    const Segment *segment = &timeline->segments[index];
    Interval time = timeline_segment_time(timeline, thread, index);
    totals->ns[segment->state] += time.to - time.from;
    totals->switches += (segment->flags & SEGMENT_SWITCHED_OUT) != 0;
    totals->preemptions += (segment->flags & SEGMENT_PREEMPTED) != 0;
    totals->migrations += (segment->flags & SEGMENT_MIGRATED) != 0;
}

static void add_all(Totals *totals, const Timeline *timeline, const Thread *thread, guint64 index,
                    guint64 end)
{
    for (; index < end; index++)
        add_whole(totals, timeline, thread, index);
}

void totals_summarize(const Timeline *timeline, const Thread *thread, Totals *summaries)
{
    Totals totals = {0};
    for (guint64 index = thread->first_segment, next = index - index % SUMMARY_STEP + SUMMARY_STEP;
         next <= thread->first_segment + thread->segment_count;
         index = next, next += SUMMARY_STEP) {
        add_all(&totals, timeline, thread, index, next);
        summaries[next / SUMMARY_STEP] = totals;
    }
}

/* Of the thread's segments before `end`. */
static Totals totals_before(const Timeline *timeline, const Thread *thread, guint64 end)
{
    guint64 index = end - end % SUMMARY_STEP;
    Totals totals =
        index > thread->first_segment ? timeline->summaries[index / SUMMARY_STEP] : (Totals){0};
    add_all(&totals, timeline, thread, MAX(index, thread->first_segment), end);
    return totals;
}

/* From the thread's start to `time`. */
static Totals totals_at(const Timeline *timeline, const Thread *thread, gint64 time)
{
    if (time <= 0)
        return (Totals){0};
    guint64 current = timeline_find_segment(timeline, thread, time);
    Totals totals = totals_before(timeline, thread, current);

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

void totals_slice(const Timeline *timeline, const Thread *thread, Interval range,
                  Resolution resolution, GArray *slices)
{
    guint64 end = thread->first_segment + thread->segment_count;
    guint64 index = timeline_find_segment(timeline, thread, range.from);
    Totals before = totals_before(timeline, thread, index);
    while (index < end && timeline->segment_starts[index] < range.to) {
        gint64 start = timeline->segment_starts[index];
        guint64 next = index + 1, high = end;
        gint64 reach = resolution_reach(resolution, start);
        GALLOP(next, high, middle, timeline_segment_time(timeline, thread, middle).to <= reach);
        Slice slice = {{start, timeline_segment_time(timeline, thread, next - 1).to},
                       index,
                       next - index,
                       before};
        if (slice.count < SUMMARY_STEP)
            add_all(&slice.totals, timeline, thread, index, next);
        else
            slice.totals = totals_before(timeline, thread, next);
        totals_add(&slice.totals, &before, -1);
        totals_add(&before, &slice.totals, 1);
        g_array_append_val(slices, slice);
        index = next;
    }
}
