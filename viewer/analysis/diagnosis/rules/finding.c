#include "finding.h"

#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/analysis/overhead.h"
#include "viewer/format/units.h"

#include "viewer/timeline/totals.h"

static void finding_free(void *data)
{
    Finding *finding = data;
    g_free(finding->subject);
    g_free(finding->format);
    g_string_free(finding->evidence, TRUE);
    g_free(finding);
}

static int compare_costs(const void *a, const void *b)
{
    const Finding *left = *(Finding *const *)a, *right = *(Finding *const *)b;
    if (left->is_endless != right->is_endless)
        return right->is_endless - left->is_endless;
    return (left->lost < right->lost) - (left->lost > right->lost);
}

/*
 * Samples slow all code alike, but a switch or a marker slows just the threads that others await.
 */
static void blame_recording(Finding *finding, const Diagnosis *diagnosis)
{
    static const char *const patterns[] = {
        "lock-contention", "oversubscription", "bottleneck-stage",
        "serial-phase",    "load-imbalance",   "spin-wait",
        "cpu-throttling",  "tail-latency",     NULL};
    Selection part = *diagnosis->selection;
    part.range = finding->time;
    Overhead overhead;
    if (!g_strv_contains(patterns, finding->pattern) || !overhead_estimate(&part, &overhead))
        return;
    gint64 cost = MIN(overhead.for_switches + overhead.for_markers, overhead.execution);
    if (reaches_percent(cost, overhead.execution, DISTORTION_PERCENT) ||
        (!finding->format && reaches_percent(cost, finding->lost, DOMINANT_PERCENT)))
        finding_say(finding,
                    " The recording may cause or enlarge this: it took about %.0f%% of the "
                    "program's CPU time meanwhile, mostly for %s.",
                    percent_of(cost, overhead.execution),
                    overhead.for_markers > overhead.for_switches ? "markers" : "switches");
}

void findings_init(Findings *findings, const Diagnosis *diagnosis)
{
    static void (*const rules[])(Findings * findings) = {find_contention,  find_spinning,
                                                         find_uneven_work, find_crowding,
                                                         find_stalls,      find_tail_latency};
    *findings = (Findings){diagnosis, g_ptr_array_new_with_free_func(finding_free), NULL};
    if (!diagnosis->timeline->facts->has_scheduler) {
        findings->caveat = g_strdup("Without scheduler events, nothing can be said of the cores.");
        return;
    }
    /* The rules rely on accounts that are complete. */
    if (selection_is_cancelled(diagnosis->selection))
        return;
    find_stuck(findings);
    if (diagnosis->judged < JUDGED_NS) {
        findings->caveat =
            g_strdup_printf("The run is too short to judge: %s, where %s are needed. Give the "
                            "program more work, or select more time.",
                            say_time(diagnosis->judged), say_time(JUDGED_NS));
        return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](findings);
    for (guint i = 0; timeline_estimates(diagnosis->timeline) && i < findings->list->len; i++)
        if (!((Finding *)findings->list->pdata[i])->is_endless)
            finding_say(findings->list->pdata[i], " These figures are estimates.");
    for (guint i = 0; i < findings->list->len; i++)
        blame_recording(findings->list->pdata[i], diagnosis);
    g_ptr_array_sort(findings->list, compare_costs);
    findings->caveat = findings_find_caveat(findings);
}

void findings_clear(Findings *findings)
{
    g_ptr_array_unref(findings->list);
    g_free(findings->caveat);
}

gboolean findings_matter(const Findings *findings, gint64 lost)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    return lost >= FINDING_NS && percent_of(lost, diagnosis->own_time) >= FINDING_PERCENT;
}

Finding *findings_add(Findings *findings, const char *pattern, const Account *account,
                      char *subject, const char *advice)
{
    Finding *finding = g_new0(Finding, 1);
    const Diagnosis *diagnosis = findings->diagnosis;
    /* However the work is spread, it needs its time on the cores. */
    gint64 least =
        ledger_find(&diagnosis->ledger, USE_EXECUTION, 0)
            ? ledger_find(&diagnosis->ledger, USE_EXECUTION, 0)->total / MAX(diagnosis->cores, 1)
            : 0;
    *finding = (Finding){pattern,
                         advice,
                         account->total,
                         CLAMP((gint64)account->gain, 0, MAX(diagnosis->judged - least, 0)),
                         ledger_extent(&diagnosis->ledger, account),
                         .evidence = g_string_new(NULL)};
    finding->subject = subject;
    g_ptr_array_add(findings->list, finding);
    return finding;
}

void finding_bound_gain(Finding *finding, const Diagnosis *diagnosis, const Thread *except)
{
    const Selection *selection = diagnosis->selection;
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        gint64 work =
            totals_between(diagnosis->timeline, thread, selection->range).ns[STATE_EXECUTION];
        if (thread != except)
            finding->gain = CLAMP(diagnosis->judged - work, 0, finding->gain);
    }
}

void finding_say(Finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append_vprintf(finding->evidence, format, args);
    va_end(args);
}

/* Of the kinds of span that hold most of the loss, the one that takes the least time says most. */
void finding_name_phase(Finding *finding, const Diagnosis *diagnosis, const Account *account)
{
    const Timeline *timeline = diagnosis->timeline;
    g_autoptr(Tally) covered = tally_new(), lengths = tally_new();
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++) {
        Interval time = {marker->start, marker->start + marker->duration};
        gboolean is_its_own = !finding->thread || marker->type == MARKER_SCENARIO ||
                              timeline->channels[marker->channel].thread == finding->thread - 1;
        if (!marker_has_duration(marker) || !selection_has_marker(diagnosis->selection, marker))
            continue;
        /* Of OpenMP's spans, the region says most, whichever thread began it. */
        if (marker_is_from(timeline, marker, OPENMP_GUID)) {
            if (marker->category != OPENMP_REGION)
                continue;
            is_its_own = TRUE;
        }
        TallyKey key = {{marker->format ? marker->format : marker->text, marker->channel,
                         is_its_own, marker->type}};
        tally_add(covered, key, (gint64)ledger_within(&diagnosis->ledger, account, time));
        tally_add(lengths, key, marker->duration);
    }
    const TallyEntry *best = NULL;
    for (guint i = 0; i < covered->entries->len; i++) {
        const TallyEntry *entry = tally_entry(lengths, i);
        if (percent_of(tally_entry(covered, i)->total, account->total) >= DOMINANT_PERCENT &&
            (!best || entry->key.parts[2] > best->key.parts[2] ||
             (entry->key.parts[2] == best->key.parts[2] && entry->total < best->total)))
            best = entry;
    }
    if (best)
        finding_say(finding, " Most of it falls in the %s \"%s\".",
                    marker_type_names[best->key.parts[3]],
                    timeline_text(timeline, best->key.parts[0]));
}
