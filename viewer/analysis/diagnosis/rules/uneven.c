/* The patterns load-imbalance, serial-phase, bottleneck-stage and too-few-threads. */
#include "culprit.h"
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/waits/holders.h"

static Account sum_of(const Diagnosis *diagnosis, Use first, Use second)
{
    Account sum = ledger_sum(&diagnosis->ledger, first),
            part = ledger_sum(&diagnosis->ledger, second);
    account_add(&sum, &part);
    return sum;
}

/* It also sets where to look. */
static void say_code(Finding *finding, const Timeline *timeline, const Culprit *culprit)
{
    finding->thread = culprit->thread ? timeline_reference(timeline, culprit->thread) : 0;
    finding->stack = culprit->command ? 0 : culprit->stack;
    finding->report = culprit->command ? "critical-path --by process"
                      : culprit->stack ? "execution"
                                       : "threads";
    if (culprit->command)
        finding_say(finding, " The command is %s (pid %d).",
                    timeline_text(timeline, culprit->command->short_command),
                    culprit->command->pid);
    else if (frame_is_named(culprit->function) && !frames_place(timeline, culprit->stack)->line)
        finding_say(finding, " %.0f%% of that time it is in %s.", culprit->function_percent,
                    frame_name(timeline, culprit->function));
    else if (frame_is_named(culprit->function))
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
        percent_of(cost.total, diagnosis->own_time) < IMBALANCE_PERCENT)
        return;
    Culprit culprit = culprit_find(diagnosis, USE_IMBALANCE, USE_IMBALANCE_SPIN, 0);
    Finding *finding = findings_add(
        findings, "load-imbalance", &cost, culprit_subject(timeline, &culprit),
        culprit.command
            ? "Start this command first, or split what it works on."
            : "Cut the work into smaller pieces, and hand them out as threads become free: "
              "a shared queue or counter, work stealing, or schedule(dynamic) in OpenMP.");
    if (culprit.command)
        finding_bound_gain(finding, diagnosis, NULL);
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
    Finding *finding = findings_add(
        findings, "serial-phase", &cost, culprit_work(timeline, &culprit),
        culprit.command ? "Run these steps side by side, or keep their results from run to run."
                        : "Split this work among the threads too, or overlap it with the "
                          "parallel work. More cores will not shorten it.");
    gint64 wall = MAX(diagnosis->serial.wall, 1);
    gint64 workers = (diagnosis->serial.work + wall / 2) / wall;
    g_autofree char *few = g_strdup_printf("only %s worked", say_count(workers, "thread"));
    finding_say(finding, "For %s, %.0f%% of the run, %s where at other times %d did.",
                say_time(wall), percent_of(wall, diagnosis->judged),
                workers == 1 ? "one thread worked alone" : few, diagnosis->width);
    say_spinning(finding, diagnosis, USE_SERIAL_SPIN);
    if (workers == 1 && !culprit.command)
        finding_say(finding, " It is mostly %s.", say_thread(timeline, culprit.thread));
    say_code(finding, timeline, &culprit);
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_collector(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_COLLECTOR);
    if (!findings_matter(findings, cost.total))
        return;
    Finding *finding = findings_add(findings, "serial-phase", &cost, g_strdup("garbage collector"),
                                    "Allocate less, keep less alive, give the heap more room, or "
                                    "choose a collector that runs beside the program.");
    g_autoptr(Tally) places = tally_new();
    for (SegmentWalk walk = {.selection = diagnosis->selection}; segment_walk_next(&walk);)
        if (timeline_own_frame(timeline, walk.segment->stack)->function &&
            waits_kind(diagnosis->waits, walk.thread, walk.index) == WAIT_COLLECTOR)
            tally_add(places, (TallyKey){{0, walk.segment->stack}}, walk.time.to - walk.time.from);
    finding->stack = deeds_find_stack(timeline, places);
    finding->report = "blocking";
    finding_say(finding,
                "For %s, %.0f%% of the run, the runtime had stopped the program's threads to "
                "collect garbage.",
                say_time((gint64)cost.gain), percent_of((gint64)cost.gain, diagnosis->judged));
    if (finding->stack)
        finding_say(finding, " They mostly stop in %s.", say_place(timeline, finding->stack));
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_slow_stage(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = sum_of(diagnosis, USE_STAGE, USE_STAGE_SPIN);
    if (!findings_matter(findings, cost.total))
        return;
    Account idle = ledger_sum(&diagnosis->ledger, USE_STAGE);
    guint32 thread =
        idle.total > 0 ? idle.subject : ledger_sum(&diagnosis->ledger, USE_STAGE_SPIN).subject;
    const Stage *stage = g_hash_table_lookup(diagnosis->slow_stages, GUINT_TO_POINTER(thread));
    Culprit culprit = culprit_find(diagnosis, USE_STAGE, USE_STAGE_SPIN, thread);
    Finding *finding =
        findings_add(findings, "bottleneck-stage", &cost,
                     (stage ? culprit_subject : culprit_work)(timeline, &culprit),
                     "Run this stage on more threads, or make it cheaper. Longer queues and faster "
                     "neighbours will not help.");
    if (stage) {
        finding_bound_gain(finding, diagnosis, culprit.thread);
        finding_say(finding, "%s is always busy, and %s %s of %u neighbouring %s, %s in all.",
                    say_thread(timeline, culprit.thread),
                    timeline_estimates(timeline) ? "ran during" : "ended",
                    say_count(stage->wake_ups, "wait"), stage->neighbours,
                    stage->neighbours == 1 ? "thread" : "threads", say_time(stage->waited));
    } else {
        finding_say(finding,
                    "This work runs for %.0f%% of the time, and never on two cores at once, though "
                    "it moves between threads.",
                    percent_of(culprit.wall, diagnosis->judged));
    }
    finding_say(finding, " That cost %s of core time.", say_time(cost.total));
    say_spinning(finding, diagnosis, USE_STAGE_SPIN);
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
        percent_of(diagnosis->on_demand, diagnosis->judged) >= DOMINANT_PERCENT ||
        percent_of(wanted, diagnosis->width * diagnosis->judged) < EFFICIENT_PERCENT)
        return;
    Account cost = {0}, spare = ledger_sum(&diagnosis->ledger, USE_SPARE);
    account_transfer(&spare, &cost,
                     (gint64)((double)useful / diagnosis->width * (usable - diagnosis->width)));
    cost.gain = (double)cost.total / usable;
    if (!findings_matter(findings, cost.total) ||
        percent_of(usable - diagnosis->width, usable) < SPARE_CORES_PERCENT)
        return;
    Culprit culprit = culprit_find(diagnosis, USE_EXECUTION, USE_EXECUTION, 0);
    Finding *finding =
        findings_add(findings, "too-few-threads", &cost, culprit_subject(timeline, &culprit),
                     "Start as many working threads as there are cores. If the program was told "
                     "to, see that its input is cut into enough pieces to go round.");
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
    find_collector(findings);
    find_slow_stage(findings);
    find_too_few(findings);
}
