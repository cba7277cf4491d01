/* The patterns deadlock and hang. */
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"

enum { MOST_DESCRIBED = 8, MOST_FRAMES = 8 };

static const Segment *last_of(const Timeline *timeline, guint32 reference)
{
    return &timeline->segments[thread_last_segment(timeline_thread(timeline, reference))];
}

static const char *object_name(const Timeline *timeline, const Segment *segment)
{
    return timeline_name(timeline, wait_object(timeline, segment)->name);
}

static void say_stack(Finding *finding, const Timeline *timeline, const Segment *segment)
{
    Path path;
    path_of(&path, timeline, segment->stack);
    finding_say(finding, " in %s", timeline_text(timeline, timeline->sites[segment->site].api));
    for (int level = path.count; level-- > MAX(path.count - MOST_FRAMES, 0);) {
        g_autofree char *frame = frame_describe(timeline, path.frames[level]);
        finding_say(finding, " < %s", frame);
    }
    finding_say(finding, ".");
}

static char *subject_of(const Diagnosis *diagnosis, const Segment *segment)
{
    const Timeline *timeline = diagnosis->timeline;
    const WaitSite *site = &timeline->sites[segment->site];
    if (lock_table_signs(&diagnosis->waits->locks, segment)->acts & ACT_TAKES_LOCK)
        return lock_subject(timeline, 0, segment->stack);
    if (wait_object(timeline, segment)->kind)
        return lock_subject(timeline, site->object, segment->stack);
    return g_strconcat(timeline_text(timeline, site->api), " in ",
                       frame_name(timeline, frames_place(timeline, segment->stack)), NULL);
}

/* Returns NULL if it began after the selected range. */
static Finding *add_endless(Findings *findings, const char *pattern, guint32 thread, char *subject,
                            const char *advice)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    Interval time = {diagnosis->stuck.since[thread - 1], diagnosis->timeline->facts->duration};
    if (!selection_clip(diagnosis->selection, &time)) {
        g_free(subject);
        return NULL;
    }
    Account cost = ledger_sum(&diagnosis->ledger, USE_STUCK);
    Finding *finding = findings_add(findings, pattern, &cost, subject, advice);
    finding->time = time;
    finding->thread = thread;
    finding->is_endless = TRUE;
    finding->gain = NO_GAIN;
    finding->stack = last_of(diagnosis->timeline, thread)->stack;
    finding->report = "stacks";
    return finding;
}

static void name_phase(Finding *finding, const Diagnosis *diagnosis)
{
    Account time = {0};
    ledger_book(&diagnosis->ledger, &time, finding->time, finding->time.to - finding->time.from);
    finding_name_phase(finding, diagnosis, &time);
}

static void say_member(Finding *finding, const Diagnosis *diagnosis, guint32 member, guint32 waiter)
{
    const Timeline *timeline = diagnosis->timeline;
    const Segment *own = last_of(timeline, member), *theirs = last_of(timeline, waiter);
    finding_say(finding, " %s", say_thread(timeline, timeline_thread(timeline, member)));
    if (theirs->cause == CAUSE_HELD)
        finding_say(finding, " holds %s and", object_name(timeline, theirs));
    finding_say(finding, " %s %s%s", own->cause == CAUSE_HELD ? "wants" : "joins",
                object_name(timeline, own), member == waiter ? " again" : "");
    say_stack(finding, timeline, own);
}

static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

/* The first few, each once. */
static char *join_names(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_names);
    GString *text = g_string_new(names->pdata[0]);
    for (guint i = 1, told = 1; i < names->len && told < MOST_DESCRIBED; i++) {
        if (g_str_equal(names->pdata[i], names->pdata[i - 1]))
            continue;
        g_string_append_printf(text, ", %s", (char *)names->pdata[i]);
        told++;
    }
    return g_string_free(text, FALSE);
}

static void describe_cycle(Findings *findings, guint32 first, guint cycles)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const guint32 *awaited = diagnosis->stuck.awaited;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    gboolean is_shown = FALSE;
    guint32 last = first;
    for (guint32 at = first; names->len == 0 || at != first; last = at, at = awaited[at - 1]) {
        g_ptr_array_add(names, subject_of(diagnosis, last_of(diagnosis->timeline, at)));
        is_shown |= diagnosis->selection->is_shown[at - 1];
    }
    guint length = names->len;
    Finding *finding =
        !is_shown
            ? NULL
            : add_endless(findings, "deadlock", first, join_names(names),
                          length == 1
                              ? "Release the lock before the call that takes it again, or split "
                                "that function into one that locks and one that expects the lock."
                              : "Take these locks in one order everywhere, or all at once as "
                                "std::scoped_lock does, and never join a thread while holding a "
                                "lock that it needs.");
    if (!finding)
        return;
    finding->lost /= cycles;
    if (length == 1)
        finding_say(finding, "A thread waits for itself from %s on.",
                    say_time(diagnosis->stuck.since[first - 1]));
    else
        finding_say(finding, "%u threads wait for each other from %s on.", length,
                    say_time(diagnosis->stuck.since[first - 1]));
    for (guint32 i = 0, at = first; i < MIN(length, MOST_DESCRIBED);
         i++, last = at, at = awaited[at - 1])
        say_member(finding, diagnosis, at, last);
    if (length > MOST_DESCRIBED)
        finding_say(finding, " The cycle goes on through %s.",
                    say_count(length - MOST_DESCRIBED, "more thread"));
    if (cycles > MOST_DESCRIBED)
        finding_say(finding, " It is one of %u cycles.", cycles);
    name_phase(finding, diagnosis);
}

/* A thread that waits for another to end, or for events, only follows the real cause. */
static gboolean is_follower(const Diagnosis *diagnosis, guint32 reference)
{
    const Timeline *timeline = diagnosis->timeline;
    ApiKind api = timeline->sites[last_of(timeline, reference)->site].api_kind;
    return api == API_CHILD_WAIT || api == API_JOIN || api == API_EPOLL || api == API_PEER;
}

/* The shown threads that are stuck, by their site. The likeliest cause comes first. */
static Tally *find_places(const Diagnosis *diagnosis)
{
    const Timeline *timeline = diagnosis->timeline;
    Tally *places = tally_new();
    for (guint32 reference = 1; reference <= timeline->thread_count; reference++) {
        if (diagnosis->stuck.since[reference - 1] == G_MAXINT64 ||
            !diagnosis->selection->is_shown[reference - 1])
            continue;
        TallyEntry *place = tally_get(places, (TallyKey){{last_of(timeline, reference)->site}});
        gint64 began =
            timeline->segment_starts[thread_last_segment(&timeline->threads[reference - 1])];
        place->total = MAX(place->total, is_follower(diagnosis, reference) ? 0 : began + 1);
        place->longest.thread = reference;
        place->count++;
    }
    tally_sort(places);
    return places;
}

static void say_waiters(Finding *finding, const Timeline *timeline, const TallyEntry *place)
{
    const Segment *segment = last_of(timeline, place->longest.thread);
    finding_say(finding, " %s",
                say_thread(timeline, timeline_thread(timeline, place->longest.thread)));
    if (place->count > 1)
        finding_say(finding, " and %" G_GINT64_FORMAT " more", place->count - 1);
    finding_say(finding, " %s%s%s", place->count > 1 ? "wait" : "waits",
                *object_name(timeline, segment) ? " for " : "", object_name(timeline, segment));
    if (segment->cause == CAUSE_HELD)
        finding_say(finding, ", which %s holds,",
                    say_thread(timeline, timeline_thread(timeline, segment->other)));
    say_stack(finding, timeline, segment);
}

static void describe_interlock(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) places = find_places(diagnosis);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < places->entries->len; i++)
        g_ptr_array_add(
            names,
            subject_of(diagnosis, last_of(timeline, tally_entry(places, i)->longest.thread)));
    Finding *finding = names->len == 0
                           ? NULL
                           : add_endless(findings, "deadlock",
                                         tally_entry(places, 0)->longest.thread, join_names(names),
                                         "Take these locks in one order everywhere. For a JVM, "
                                         "jstack names their holders.");
    if (!finding)
        return;
    finding_say(
        finding,
        "From %s on, several threads wait for locks, and nothing runs that could release one. "
        "These locks do not record their holders, so the cycle is inferred.",
        say_time(diagnosis->stuck.all_since));
    for (guint i = 0; i < MIN(places->entries->len, MOST_DESCRIBED); i++)
        say_waiters(finding, timeline, tally_entry(places, i));
    name_phase(finding, diagnosis);
}

static void describe_hang(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) places = find_places(diagnosis);
    if (places->entries->len == 0)
        return;
    guint32 first = tally_entry(places, 0)->longest.thread;
    Finding *finding =
        add_endless(findings, "hang", first, subject_of(diagnosis, last_of(timeline, first)),
                    "Find who should end the first of these waits: a signal sent before the "
                    "wait began, a missing post or close, or a lock that was never released. "
                    "A program that only awaits input looks the same.");
    if (!finding)
        return;
    gboolean is_alone = places->entries->len == 1 && tally_entry(places, 0)->count == 1;
    finding_say(finding, "From %s on, %s, and no cycle of locks can be proved.",
                say_time(diagnosis->stuck.since[first - 1]),
                is_alone ? "this thread waits with nothing left to wake it"
                         : "these threads wait with nothing left to wake them");
    for (guint i = 0; i < MIN(places->entries->len, MOST_DESCRIBED); i++)
        say_waiters(finding, timeline, tally_entry(places, i));
    name_phase(finding, diagnosis);
}

void find_stuck(Findings *findings)
{
    const Stuck *stuck = &findings->diagnosis->stuck;
    gsize count = findings->diagnosis->timeline->thread_count;
    guint cycles = 0;
    for (guint32 i = 0; i < count; i++)
        cycles += stuck->cycle[i] == i + 1;
    for (guint32 i = 0; i < count && findings->list->len < MOST_DESCRIBED; i++)
        if (stuck->cycle[i] == i + 1)
            describe_cycle(findings, i + 1, cycles);
    if (stuck->is_interlocked)
        describe_interlock(findings);
    else if (stuck->hangs)
        describe_hang(findings);
}
