/* The patterns oversubscription, cpu-throttling and cpu-competition: threads that lack a core. */
#include <string.h>

#include "finding.h"
#include "viewer/timeline/totals.h"

enum { LEAST_QUEUE_PERCENT = 75 };

static void find_oversubscription(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Selection *selection = diagnosis->selection;
    const Timeline *timeline = diagnosis->timeline;
    Account queueing = diagnosis->queueing, cost = {0};
    if (percent_of(queueing.total, diagnosis->cores * diagnosis->judged) < LEAST_QUEUE_PERCENT)
        return;
    Totals sum = {0};
    g_autoptr(Tally) kinds = tally_new();
    gint64 threads = 0;
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals = totals_between(timeline, thread, selection->range);
        gboolean is_named = thread->start_function &&
                            !strstr(timeline_text(timeline, thread->start_function), "+0x");
        tally_add(kinds, (TallyKey){{is_named ? thread->start_function : thread->process_name}},
                  totals.ns[STATE_PREEMPTION]);
        totals_add(&sum, &totals, 1);
        threads += totals.ns[STATE_PREEMPTION] * selection->threads->len * 10 > queueing.total;
    }
    tally_sort(kinds);

    /* No core stands idle, so its cost is the time that one of these threads spends in the queue.
     */
    account_transfer(&queueing, &cost, queueing.total / MAX(threads, 1));
    Finding *finding = findings_add(
        findings, "oversubscription", &cost,
        g_strdup(timeline_text(timeline, tally_entry(kinds, 0)->key.parts[0])),
        "Run about as many working threads as there are cores, and queue the work instead of the "
        "threads. Look for pools that are nested, or sized for the whole machine.");
    finding_say(finding,
                "On average %.1f threads were runnable on %d %s. %" G_GINT64_FORMAT
                " threads stood in the queue for %s each, and were preempted %" G_GINT64_FORMAT
                " times. The cores are busy, so this costs latency, switches and cold caches.",
                percent_of(sum.ns[STATE_EXECUTION] + sum.ns[STATE_PREEMPTION], diagnosis->judged) /
                    100,
                diagnosis->cores, diagnosis->cores == 1 ? "core" : "cores", threads,
                say_time(cost.total), sum.preemptions);
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_throttling(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Manifest *manifest = diagnosis->selection->recording->manifest;
    Account cost = ledger_sum(&diagnosis->ledger, USE_THROTTLED);
    if (!findings_matter(findings, cost.total))
        return;
    Finding *finding =
        findings_add(findings, "cpu-throttling", &cost, g_strdup("the cgroup's CPU quota"),
                     "Raise the limit (cpu.max, docker --cpus, or the pod's CPU limit), or size "
                     "the thread pool to the quota and not to the machine's cores.");
    finding_say(finding, "Runnable threads were held back for %s of core time.",
                say_time(cost.total));
    if (manifest && manifest->cpu_quota > 0)
        finding_say(finding, " The quota is %.2f cores, and the program has work for %d.",
                    manifest->cpu_quota, diagnosis->width);
    finding_name_phase(finding, diagnosis, &cost);
}

static void find_competition(Findings *findings)
{
    enum { MOST_NAMED = 3 };
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    const Ledger *ledger = &diagnosis->ledger;
    Account cost = ledger_sum(ledger, USE_STOLEN);
    gint64 stolen = cost.total;
    g_autoptr(Tally) rivals = tally_new();
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const Account *account = ledger->accounts->pdata[i];
        const Thread *thread =
            account->use == USE_OTHERS ? timeline_thread(timeline, account->subject) : NULL;
        /* The program's own threads are no rivals, though they may be hidden. */
        if (!thread || thread->role == ROLE_TARGET)
            continue;
        account_add(&cost, account);
        tally_add(rivals, (TallyKey){{thread->process_name ? thread->process_name : thread->name}},
                  account->total);
        tally_get(rivals, (TallyKey){{thread->process_name ? thread->process_name : thread->name}})
            ->longest.thread = account->subject;
    }
    if (!findings_matter(findings, cost.total))
        return;
    tally_sort(rivals);
    gboolean is_host = rivals->entries->len == 0 || stolen > tally_entry(rivals, 0)->total;
    Finding *finding = findings_add(
        findings, "cpu-competition", &cost,
        g_strdup(is_host ? "the hypervisor"
                         : timeline_text(timeline, tally_entry(rivals, 0)->key.parts[0])),
        "This is the machine's doing, and not the program's. Measure on a quiet machine, or keep "
        "the two apart with nice, taskset or cgroups.");
    finding_say(finding, "While the program had runnable threads, others had its cores for %s:",
                say_time(cost.total));
    for (guint i = 0; i < MIN(rivals->entries->len, MOST_NAMED); i++)
        finding_say(finding, "%s %s (pid %d) %s", i ? "," : "",
                    timeline_text(timeline, tally_entry(rivals, i)->key.parts[0]),
                    timeline_thread(timeline, tally_entry(rivals, i)->longest.thread)->pid,
                    say_time(tally_entry(rivals, i)->total));
    if (stolen > 0)
        finding_say(finding, "%s the hypervisor %s", rivals->entries->len ? "," : "",
                    say_time(stolen));
    finding_say(finding, ".");
    finding_name_phase(finding, diagnosis, &cost);
}

void find_crowding(Findings *findings)
{
    find_oversubscription(findings);
    find_throttling(findings);
    find_competition(findings);
}
