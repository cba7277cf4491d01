/* The patterns load-imbalance, serial-phase, bottleneck-stage and too-few-threads. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"

static Account sum_of(const Diagnosis *diagnosis, Use first, Use second)
{
    Account sum = ledger_sum(&diagnosis->ledger, first),
            part = ledger_sum(&diagnosis->ledger, second);
    account_add(&sum, &part);
    return sum;
}

static void say_code(Finding *finding, const Timeline *timeline, const Culprit *culprit)
{
    if (frame_is_named(culprit->function))
        finding_say(finding, " %.0f%% of that time it is in %s; its hottest line is %s.",
                    culprit->function_percent, frame_name(timeline, culprit->function),
                    say_place(timeline, culprit->stack));
    else if (culprit->function->function)
        finding_say(finding, " Its code has no symbols; the hottest place is %s.",
                    say_place(timeline, culprit->stack));
}

static void say_spinning(Finding *finding, const Diagnosis *diagnosis, Use use)
{
    gint64 spinning = ledger_sum(&diagnosis->ledger, use).total;
    if (percent_of(spinning, finding->lost) > ASIDE_PERCENT)
        finding_say(finding, " For %s of it the waiting threads spin, so the cores look busy.",
                    say_time(spinning));
}

static void find_imbalance(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = sum_of(diagnosis, USE_IMBALANCE, USE_IMBALANCE_SPIN);
    if (!findings_matter(findings, cost.total) ||
        percent_of(cost.total, diagnosis->width * diagnosis->judged) < IMBALANCE_PERCENT)
        return;
    Culprit culprit = culprit_find(diagnosis, USE_IMBALANCE, USE_IMBALANCE_SPIN, 0);
    Finding *finding =
        findings_add(findings, "load-imbalance", &cost, culprit_subject(timeline, &culprit),
                     "Cut the work into smaller pieces, and hand them out as threads become free: "
                     "a shared queue or counter, work stealing, or schedule(dynamic) in OpenMP.");
    finding->thread = timeline_reference(timeline, culprit.thread);
    finding_say(
        finding,
        "Threads that had done their share waited for the rest, which cost %s of core time.",
        say_time(cost.total));
    say_spinning(finding, diagnosis, USE_IMBALANCE_SPIN);
    finding_say(finding, " The straggler is %s%s.",
                culprit.thread_percent < SOLE_CULPRIT_PERCENT ? "most often " : "",
                say_thread(timeline, culprit.thread));
    say_code(finding, timeline, &culprit);
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_serial_phase(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = sum_of(diagnosis, USE_SERIAL, USE_SERIAL_SPIN);
    if (!findings_matter(findings, cost.total))
        return;
    Culprit culprit = culprit_find(diagnosis, USE_SERIAL, USE_SERIAL_SPIN, 0);
    char *subject = culprit.function->function ? g_strdup(frame_name(timeline, culprit.function))
                                               : culprit_subject(timeline, &culprit);
    Finding *finding = findings_add(findings, "serial-phase", &cost, subject,
                                    "Split this work among the threads too, or overlap it with the "
                                    "parallel work. More cores will not shorten it.");
    finding->thread = timeline_reference(timeline, culprit.thread);
    gint64 wall = cost.total / MAX(diagnosis->width - 1, 1);
    finding_say(finding,
                "For %s, %.0f%% of the run, one thread worked alone where at other times %d did.",
                say_time(wall), percent_of(wall, diagnosis->judged), diagnosis->width);
    say_spinning(finding, diagnosis, USE_SERIAL_SPIN);
    finding_say(finding, " It is mostly %s.", say_thread(timeline, culprit.thread));
    say_code(finding, timeline, &culprit);
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_slow_stage(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_STAGE);
    if (!findings_matter(findings, cost.total))
        return;
    const Stage *stage =
        g_hash_table_lookup(diagnosis->slow_stages, GUINT_TO_POINTER(cost.subject));
    Culprit culprit = culprit_find(diagnosis, USE_STAGE, USE_STAGE, cost.subject);
    Finding *finding =
        findings_add(findings, "bottleneck-stage", &cost, culprit_subject(timeline, &culprit),
                     "Run this stage on more threads, or make it cheaper. Longer queues and faster "
                     "neighbours will not help.");
    finding->thread = cost.subject;
    finding_say(finding,
                "%s is always busy, and ended %" G_GINT64_FORMAT
                " waits of %u neighbouring %s, %s in all. Cores stood idle for %s meanwhile.",
                say_thread(timeline, culprit.thread), stage->wake_ups, stage->neighbours,
                stage->neighbours == 1 ? "thread" : "threads", say_time(stage->waited),
                say_time(cost.total));
    say_code(finding, timeline, &culprit);
    finding_name_phase(finding, diagnosis, &cost);
}

/* More threads help only where those that there are do well, and the quota has room for them. */
static void find_too_few(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const Manifest *manifest = diagnosis->selection->recording->manifest;
    int usable = manifest && manifest->cpu_quota > 0
                     ? MIN(diagnosis->cores, (int)manifest->cpu_quota)
                     : diagnosis->cores;
    gint64 useful = sum_of(diagnosis, USE_EXECUTION, USE_PAGING_CODE).total;
    gint64 wanted = useful + sum_of(diagnosis, USE_OTHERS, USE_STOLEN).total +
                    sum_of(diagnosis, USE_QUEUED, USE_DELAYED).total;
    if (usable <= diagnosis->width || diagnosis->hides_work ||
        percent_of(wanted, diagnosis->width * diagnosis->judged) < EFFICIENT_PERCENT)
        return;
    Account cost = {0}, spare = ledger_sum(&diagnosis->ledger, USE_SPARE);
    account_transfer(&spare, &cost,
                     (gint64)((double)useful / diagnosis->width * (usable - diagnosis->width)));
    if (!findings_matter(findings, cost.total) ||
        percent_of(usable - diagnosis->width, usable) < SPARE_CORES_PERCENT)
        return;
    Culprit culprit = culprit_find(diagnosis, USE_EXECUTION, USE_EXECUTION, 0);
    Finding *finding =
        findings_add(findings, "too-few-threads", &cost, culprit_subject(timeline, &culprit),
                     "Start as many working threads as there are cores. If the program was told "
                     "to, see that its input is cut into enough pieces to go round.");
    finding->thread = culprit.thread ? timeline_reference(timeline, culprit.thread) : 0;
    finding_say(finding, "The program had work for %d of its %d cores at a time, and kept %s busy.",
                diagnosis->width, usable, diagnosis->width == 1 ? "that" : "those");
    if (culprit.thread)
        finding_say(finding, " %s did %.0f%% of the work.", say_thread(timeline, culprit.thread),
                    culprit.thread_percent);
    say_code(finding, timeline, &culprit);
    finding_name_phase(finding, diagnosis, &cost);
}

void find_uneven_work(Findings *findings)
{
    find_imbalance(findings);
    find_serial_phase(findings);
    find_slow_stage(findings);
    find_too_few(findings);
}
