/* The patterns oversubscription, cpu-throttling and cpu-competition: threads that lack a core. */
#include "finding.h"
#include "viewer/timeline/totals.h"

typedef struct {
    Totals sum;
    gint64 threads; /* that have a real part in `queued` */
    Text kind;      /* the start function or process of those that queue most */
} Crowd;

static GHashTable *find_named_functions(const Timeline *timeline)
{
    GHashTable *named = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; i < timeline->frame_count; i++)
        if (frame_is_named(&timeline->frames[i]))
            g_hash_table_add(named, GUINT_TO_POINTER(timeline->frames[i].function));
    return named;
}

static Crowd study_crowd(const Selection *selection, gint64 queued)
{
    const Timeline *timeline = selection->timeline;
    Crowd crowd = {0};
    g_autoptr(Tally) kinds = tally_new();
    g_autoptr(GHashTable) named = find_named_functions(timeline);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        Totals totals = totals_between(timeline, thread, selection->range);
        gboolean is_named = g_hash_table_contains(named, GUINT_TO_POINTER(thread->start_function));
        tally_add(kinds, (TallyKey){{is_named ? thread->start_function : thread->process_name}},
                  totals.ns[STATE_PREEMPTION]);
        totals_add(&crowd.sum, &totals, 1);
        crowd.threads += totals.ns[STATE_PREEMPTION] >
                         queued / selection->threads->len * CROWD_MEMBER_PERCENT / 100;
    }
    tally_sort(kinds);
    crowd.kind = tally_entry(kinds, 0)->key.parts[0];
    return crowd;
}

static gboolean is_oversubscribed(const Diagnosis *diagnosis)
{
    return percent_of(diagnosis->queueing.total, diagnosis->cores * diagnosis->judged) >=
           OVERSUBSCRIBED_PERCENT;
}

static void find_oversubscription(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    Account queueing = diagnosis->queueing, cost = {0},
            spinning = ledger_sum(&diagnosis->ledger, USE_LATE_SPIN);
    Crowd crowd = study_crowd(diagnosis->selection, queueing.total);

    /* No core stands idle, so the cost is the time that one of these threads stands in line. */
    gint64 each = queueing.total / MAX(crowd.threads, 1);
    account_transfer(&queueing, &cost, each);
    account_add(&cost, &spinning);
    Finding *finding = findings_add(
        findings, "oversubscription", &cost,
        g_strdup(timeline_name(diagnosis->timeline, crowd.kind)),
        "Run about as many working threads as there are cores, and queue the work instead of the "
        "threads. Look for pools that are nested, or sized for the whole machine.");
    finding->gain = NO_GAIN;
    finding->report = "threads";
    gint64 runnable = crowd.sum.ns[STATE_EXECUTION] + crowd.sum.ns[STATE_PREEMPTION];
    finding_say(finding,
                "On average %.1f threads were runnable on %s. %s stood in the queue for %s each",
                percent_of(runnable, diagnosis->judged) / 100, say_count(diagnosis->cores, "core"),
                say_count(crowd.threads, "thread"), say_time(each));
    if (!diagnosis->timeline->facts->is_sampled)
        finding_say(finding, ", with %s", say_count(crowd.sum.preemptions, "preemption"));
    finding_say(finding, ". The cores are busy, so this costs latency, switches and cold caches.");
    if (percent_of(spinning.total, cost.total) > ASIDE_PERCENT)
        finding_say(finding, " For %s, threads spun while waiting for one that had no core.",
                    say_time(spinning.total));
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
    finding->report = "utilization";
    finding_say(finding, "Runnable threads were held back for %s of core time.",
                say_time(cost.total));
    if (manifest && manifest->cpu_quota > 0)
        finding_say(finding, " The quota is %.2f cores, and the program has work for %d.",
                    manifest->cpu_quota, diagnosis->width);
    finding_name_phase(finding, diagnosis, &cost);
}

/* While one thread is kept from its core, all the others can be left waiting for it. */
static void add_knock_on(const Diagnosis *diagnosis, Account *cost)
{
    Account waiting = ledger_sum(&diagnosis->ledger, USE_DELAYED),
            spinning = ledger_sum(&diagnosis->ledger, USE_LATE_SPIN);
    if (!is_oversubscribed(diagnosis))
        account_add(&waiting, &spinning);
    account_transfer(&waiting, cost, cost->total * (diagnosis->width - 1));
}

/*
 * Adds what other processes took to `cost`. Returns it by their names, the largest first. An
 * entry counts the processes of that name, and its example is a thread of one of them.
 */
static Tally *find_rivals(const Diagnosis *diagnosis, Account *cost)
{
    const GPtrArray *accounts = diagnosis->ledger.accounts;
    Tally *rivals = tally_new();
    g_autoptr(Tally) processes = tally_new();
    for (guint i = 0; i < accounts->len; i++) {
        const Account *account = accounts->pdata[i];
        const Thread *thread = account->use == USE_OTHERS
                                   ? timeline_thread(diagnosis->timeline, account->subject)
                                   : NULL;
        /* The program's own threads are no rivals, though they may be hidden. */
        if (!thread || thread->role == ROLE_TARGET)
            continue;
        TallyKey name = {{thread->process_name ? thread->process_name : thread->name}};
        account_add(cost, account);
        TallyEntry *rival = tally_get(rivals, name);
        rival->total += account->total;
        rival->count +=
            tally_get(processes, (TallyKey){{name.parts[0], thread->process}})->count++ == 0;
        rival->longest.thread = account->subject;
    }
    tally_sort(rivals);
    return rivals;
}

static void say_rivals(Finding *finding, const Timeline *timeline, const Tally *rivals,
                       gint64 unnamed, gint64 stolen)
{
    enum { MOST_NAMED = 3 };
    for (guint i = 0; i < MIN(rivals->entries->len, MOST_NAMED); i++) {
        const TallyEntry *rival = tally_entry(rivals, i);
        finding_say(finding, "%s %s", i ? "," : "", timeline_text(timeline, rival->key.parts[0]));
        /* It is unknown for a process outside the recorder's PID namespace. */
        int pid = timeline_thread(timeline, rival->longest.thread)->pid;
        if (rival->count > 1)
            finding_say(finding, " (%" G_GINT64_FORMAT " processes)", rival->count);
        else if (pid)
            finding_say(finding, " (pid %d)", pid);
        finding_say(finding, " %s", say_time(rival->total));
    }
    if (unnamed > 0)
        finding_say(finding, " processes that this capture level cannot name %s",
                    say_time(unnamed));
    if (stolen > 0)
        finding_say(finding, "%s the hypervisor %s", rivals->entries->len || unnamed ? "," : "",
                    say_time(stolen));
    finding_say(finding, ".");
}

static void find_competition(Findings *findings)
{
    const Diagnosis *diagnosis = findings->diagnosis;
    const Timeline *timeline = diagnosis->timeline;
    Account cost = ledger_sum(&diagnosis->ledger, USE_STOLEN);
    gint64 stolen = cost.total;
    g_autoptr(Tally) rivals = find_rivals(diagnosis, &cost);
    const Account *unseen = ledger_find(&diagnosis->ledger, USE_OTHERS, 0);
    gint64 unnamed = unseen ? unseen->total : 0;
    if (unseen)
        account_add(&cost, unseen);
    gint64 taken = cost.total;
    add_knock_on(diagnosis, &cost);
    if (!findings_matter(findings, cost.total) ||
        percent_of(cost.total, diagnosis->width * diagnosis->judged) < FINDING_PERCENT)
        return;
    gboolean is_host = rivals->entries->len == 0 || stolen > tally_entry(rivals, 0)->total;
    Finding *finding = findings_add(
        findings, "cpu-competition", &cost,
        g_strdup(unnamed > stolen ? "other processes"
                 : is_host        ? "the hypervisor"
                                  : timeline_text(timeline, tally_entry(rivals, 0)->key.parts[0])),
        "This is the machine's doing, and not the program's. Measure on a quiet machine, or keep "
        "the two apart with nice, taskset or cgroups.");
    finding->report = "preemption";
    finding_say(finding, "While the program had runnable threads, others had its cores for %s:",
                say_time(taken));
    say_rivals(finding, timeline, rivals, unnamed, stolen);
    if (percent_of(cost.total - taken, cost.total) > ASIDE_PERCENT)
        finding_say(finding, " Waiting for the threads that were held up cost %s more.",
                    say_time(cost.total - taken));
    finding_name_phase(finding, diagnosis, &cost);
}

void find_crowding(Findings *findings)
{
    if (is_oversubscribed(findings->diagnosis))
        find_oversubscription(findings);
    find_throttling(findings);
    find_competition(findings);
}
