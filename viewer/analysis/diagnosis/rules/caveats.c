/* What keeps a recording from being judged. An all-clear is given only where there is none. */
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"

#define CANNOT_TELL "cvviz cannot tell without --sudo "

static double share_of(const Diagnosis *diagnosis, Use use)
{
    double percent =
        percent_of(ledger_sum(&diagnosis->ledger, use).total, diagnosis->width * diagnosis->judged);
    return MIN(percent, 100);
}

/* The idle wait that was seen most often, among threads that do a part of the work. */
static const WaitSite *find_usual_wait(const Diagnosis *diagnosis, gint64 *count)
{
    g_autoptr(Tally) sites = tally_new();
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);) {
        WaitKind kind = waits_kind(diagnosis->waits, walk.thread, walk.index);
        if ((kind == WAIT_IDLE || kind == WAIT_INPUT) && !walk.thread->is_housekeeper)
            tally_add(sites, (TallyKey){{walk.segment->site}}, 1);
    }
    tally_sort(sites);
    *count = sites->entries->len > 0 ? tally_entry(sites, 0)->count : 0;
    return &diagnosis->timeline->sites[*count ? tally_entry(sites, 0)->key.parts[0] : 0];
}

static char *explain_undecided(const Diagnosis *diagnosis, double percent)
{
    gint64 count;
    const WaitSite *site = find_usual_wait(diagnosis, &count);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    CANNOT_TELL "why cores idle for %.0f%% of their time. Threads take turns at "
                                "running, as at a lock, a queue or a barrier.",
                    percent);
    if (site->api)
        g_string_append_printf(text, " They were seen %s in %s, called at %s.",
                               say_count(count, "time"),
                               timeline_text(diagnosis->timeline, site->api),
                               say_place(diagnosis->timeline, site->stack));
    return g_string_free(text, FALSE);
}

static char *explain_idle_time(const Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    gboolean is_estimate = timeline_estimates(diagnosis->timeline) != NULL;
    double unknown = share_of(diagnosis, USE_UNKNOWN),
           undecided = share_of(diagnosis, USE_UNDECIDED);
    if (undecided > unknown && undecided + unknown > UNKNOWN_PERCENT)
        return explain_undecided(diagnosis, undecided + unknown);
    if (undecided + unknown > UNKNOWN_PERCENT)
        return g_strdup_printf(
            "For %.0f%% of the core time the cause is unknown, so findings may be missing.%s",
            undecided + unknown,
            is_estimate ? " " CANNOT_TELL "what such brief waits are for." : "");
    if (share_of(diagnosis, USE_QUEUED) > QUEUED_PERCENT)
        return g_strdup_printf(
            "For %.0f%% of the core time a thread was runnable beside an idle core. The threads "
            "may be pinned to too few cores, or wake each other very often, or the kernel was slow "
            "to spread them.",
            share_of(diagnosis, USE_QUEUED));
    if (findings->list->len == 0 && share_of(diagnosis, USE_GAPS) > UNEXPLAINED_PERCENT)
        return g_strdup_printf(
            "For %.0f%% of the core time some threads had no work while most "
            "had, and no pattern says why. cvviz report blocking shows where they waited.",
            share_of(diagnosis, USE_GAPS));
    return NULL;
}

char *findings_find_caveat(const Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Ledger *ledger = &diagnosis->ledger;
    char *idle = explain_idle_time(findings);
    if (idle)
        return idle;
    double stopped = percent_of(ledger_sum(ledger, USE_STOPPED).total,
                                diagnosis->width * (ledger->range.to - ledger->range.from));
    if (stopped > STOPPED_PERCENT)
        return g_strdup_printf("For %.0f%% of the core time threads were stopped by a signal, a "
                               "debugger or a frozen cgroup. No finding counts that time.",
                               MIN(stopped, 100));
    if (diagnosis->hides_work)
        return g_strdup("Threads that are not shown did part of the work, and their cores count "
                        "as idle here.");
    if (diagnosis->timeline->sample_count > 0 || diagnosis->execution <= JUDGED_NS)
        return NULL;
    if (diagnosis->timeline->facts->is_sampled)
        return g_strdup_printf(
            "Threads ran for %.0f%% of the core time. " CANNOT_TELL
            "whether they worked or spun, or in which functions.",
            percent_of(diagnosis->execution, diagnosis->cores * diagnosis->judged));
    return g_strdup("Without execution samples, spinning looks like work, and a serial phase "
                    "may look like imbalance.");
}
