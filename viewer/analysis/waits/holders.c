#include "holders.h"

#include "viewer/analysis/diagnosis/frames.h"

static void add_deed(Tally *deeds, guint32 thread, guint32 stack, gint64 time)
{
    TallyEntry *entry = tally_get(deeds, (TallyKey){{thread, stack}});
    entry->total += time;
    entry->count += time;
}

/* Waits for `except` are left out: a thread that has the lock does not wait for it. */
static void add_deeds(const Waits *waits, const Thread *thread, Interval time, guint32 except,
                      Tally *deeds)
{
    const Timeline *timeline = &waits->timeline;
    guint32 number = thread - timeline->threads;
    gsize end;
    for (gsize i = waits_find_samples(waits, thread, time, &end); i < end; i++)
        add_deed(deeds, number, timeline->samples[waits->samples[i]].stack, waits->sample_period);

    for (guint64 i = timeline_find_segment(timeline, thread, time.from);
         i < thread->first_segment + thread->segment_count && timeline->segment_starts[i] < time.to;
         i++) {
        const Segment *segment = &timeline->segments[i];
        Interval span = timeline_segment_time(timeline, thread, i);
        if (segment->state != STATE_EXECUTION && segment->stack &&
            (!except || lock_table_find(&waits->locks, segment) != except))
            add_deed(deeds, number, segment->stack,
                     MIN(span.to, time.to) - MAX(span.from, time.from));
    }
}

void waits_add_deeds(const Waits *waits, const Thread *thread, Interval time, Tally *deeds)
{
    add_deeds(waits, thread, time, 0, deeds);
}

Hold hold_first(const Waits *waits, guint32 number, Interval time)
{
    const Lock *lock = lock_table_get(&waits->locks, number);
    return (Hold){lock, time, {time.from, time.from}, lock_find_release(lock, time.from + 1), NULL};
}

gboolean hold_next(Hold *hold)
{
    if (hold->next == hold->lock->releases->len || hold->time.to >= hold->within.to)
        return FALSE;
    hold->release = &g_array_index(hold->lock->releases, Release, hold->next++);
    hold->time = (Interval){hold->time.to, MIN(hold->release->time, hold->within.to)};
    return TRUE;
}

void holders_add_deeds(const Waits *waits, guint32 lock, Interval time, Tally *deeds)
{
    for (Hold hold = hold_first(waits, lock, time); hold_next(&hold);)
        add_deeds(waits, timeline_thread(&waits->timeline, hold.release->thread), hold.time, lock,
                  deeds);
}

static int compare_starts(const void *a, const void *b)
{
    const Interval *left = a, *right = b;
    return (left->from > right->from) - (left->from < right->from);
}

void holders_add_all_deeds(const Waits *waits, guint32 lock, GArray *waited, Tally *deeds)
{
    g_array_sort(waited, compare_starts);
    gint64 covered = 0;
    for (guint i = 0; i < waited->len; i++) {
        Interval time = g_array_index(waited, Interval, i);
        if (time.to > covered)
            holders_add_deeds(waits, lock, (Interval){MAX(time.from, covered), time.to}, deeds);
        covered = MAX(covered, time.to);
    }
}

guint32 deeds_find_stack(const Timeline *timeline, const Tally *deeds)
{
    if (deeds->entries->len <= 1)
        return deeds->entries->len ? tally_entry(deeds, 0)->key.parts[DEED_STACK] : 0;
    g_autoptr(Tally) places = tally_new();
    for (guint i = 0; i < deeds->entries->len; i++) {
        const TallyEntry *deed = tally_entry(deeds, i);
        guint32 stack = deed->key.parts[DEED_STACK];
        if (stack)
            tally_add(places, (TallyKey){{frames_place(timeline, stack) - timeline->frames}},
                      deed->total);
    }
    tally_sort(places);
    const TallyEntry *heaviest = NULL;
    for (guint i = 0; i < deeds->entries->len; i++) {
        const TallyEntry *deed = tally_entry(deeds, i);
        guint32 stack = deed->key.parts[DEED_STACK];
        if (stack && (!heaviest || deed->total > heaviest->total) &&
            frames_place(timeline, stack) ==
                &timeline->frames[tally_entry(places, 0)->key.parts[0]])
            heaviest = deed;
    }
    return heaviest ? heaviest->key.parts[DEED_STACK] : 0;
}

Holder holders_find(const Waits *waits, const Thread *thread, guint64 index)
{
    const Timeline *timeline = &waits->timeline;
    guint32 lock = lock_table_find(&waits->locks, &timeline->segments[index]);
    if (!lock)
        return (Holder){0};
    Interval time = timeline_segment_time(timeline, thread, index);
    g_autoptr(Tally) holders = tally_new(), deeds = tally_new();
    for (Hold hold = hold_first(waits, lock, time); hold_next(&hold);)
        if (hold.release->thread != timeline_reference(timeline, thread) ||
            timeline->segments[index].cause == CAUSE_HELD)
            tally_add(holders, (TallyKey){{hold.release->thread}}, hold.time.to - hold.time.from);
    if (holders->entries->len == 0)
        return (Holder){0};
    tally_sort(holders);
    Holder holder = {tally_entry(holders, 0)->key.parts[0], 0};
    for (Hold hold = hold_first(waits, lock, time); hold_next(&hold);) {
        if (hold.release->thread != holder.thread)
            continue;
        add_deeds(waits, timeline_thread(timeline, holder.thread), hold.time, lock, deeds);
        holder.stack = hold.release->stack;
    }
    guint32 stack = deeds_find_stack(timeline, deeds);
    return (Holder){holder.thread, stack ? stack : holder.stack};
}
