/* The pattern tail-latency. It is about the spans, so it does not ask whether cores were idle. */
#include "finding.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/latency/verdict.h"
#include "viewer/format/units.h"

static gboolean has_real_tail(const Kind *kind)
{
    guint count = kind->sorted->len;
    if (count < FEWEST_FOR_TAIL || kind->first->type == MARKER_SCENARIO)
        return FALSE;
    return reaches_percent(kind_at(kind, count - 1)->duration, kind_percentile(kind, 50),
                           TAIL_SLOWER_PERCENT);
}

/* The time that all of the slow spans lost to the cause. */
static gint64 sum_explained(const Tail *tail)
{
    return tail->explained * tail->slow->spans;
}

/* A time slice or a first use delays a few spans in any run, so those must cost more. */
static gboolean matters(const Tail *tail)
{
    const Delay *delay = tail->lead->delay;
    DelayKey root = delay_root(delay);
    const Timeline *timeline = tail->context->timeline;
    gboolean is_common = root.kind == DELAY_PREEMPTION || root.kind == DELAY_PAGING ||
                         reaches_percent(delay->most, sum_explained(tail), SOLE_CULPRIT_PERCENT);
    gboolean is_slow = reaches_percent(tail->slow_mean, tail->typical_mean, TAIL_SLOWER_PERCENT) ||
                       tail->slowest->duration >= STALL_FACTOR * tail->typical_mean;
    /* Time that the hypervisor or interrupts took looks like execution, but has no samples. */
    gboolean is_sampled =
        delay->key.kind != DELAY_EXECUTION ||
        reaches_percent(tail->slow->samples[delay->key.is_queued] *
                            tail->context->hand_overs->waits->sample_period,
                        tail->slow->execution[delay->key.is_queued], SAMPLED_PERCENT);
    gboolean has_culprit = root.kind != DELAY_TRACER && root.kind != DELAY_UNKNOWN &&
                           root.kind != DELAY_STOPPED && root.kind != DELAY_WAIT &&
                           (root.kind != DELAY_PREEMPTION ||
                            (root.subject != RIVAL_NONE && root.subject != RIVAL_UNSEEN));
    return is_slow && is_sampled && has_culprit &&
           sum_explained(tail) >= (is_common ? FINDING_NS : TAIL_TOTAL_NS) &&
           tail->explained >= (timeline->facts->is_sampled ? FINDING_NS : TAIL_NS);
}

static const char *find_advice(const Tail *tail)
{
    static const char *const advice[DELAY_KINDS] = {
        [DELAY_EXECUTION] = "Make that work cheaper, limit it for each request, or move it to a "
                            "thread that nothing waits for.",
        [DELAY_LOCK] = "Do the holder's long work outside the lock, or in steps that let go of it.",
        [DELAY_FILE] = "Take this call off the path of a request: give it to a thread that nothing "
                       "waits for, and hold no lock over it.",
        [DELAY_INPUT] = "Do not let one slow peer hold up the work: give the call a timeout, or "
                        "make it without blocking.",
        [DELAY_PREEMPTION] = "Keep cores free for this work: lower the other's priority, or keep "
                             "the two apart with taskset or a cgroup.",
        [DELAY_PAGING] = "Touch this memory beforehand, and use it again.",
        [DELAY_SLEEP] = "Wait for the event itself in place of sleeping, or shorten the sleep.",
        [DELAY_COLLECTOR] = "Allocate less, or choose a collector with shorter pauses.",
    };
    DelayKey key = tail->lead->key;
    if (tail->lead->is_backlog ||
        (key.is_queued && (key.kind == DELAY_EXECUTION || key.kind == DELAY_SLEEP)))
        return "Work comes faster than it is done. Add consumers, make each item cheaper, or bound "
               "the queue so that its senders slow down.";
    if (key.kind == DELAY_PREEMPTION && key.subject == RIVAL_QUOTA)
        return "Raise the CPU quota, or run fewer threads at once.";
    return advice[key.kind] ? advice[key.kind] : advice[DELAY_LOCK];
}

static char *find_subject(const Tail *tail)
{
    const Delay *delay = tail->lead->delay;
    if (tail->lead->is_backlog && delay->key.kind == DELAY_PREEMPTION) {
        g_autofree char *work = delay_subject(tail->context, delay_find_deed(delay));
        return g_strconcat("queue behind ", work ? work : "other requests", NULL);
    }
    g_autofree char *subject = tail->function
                                   ? g_strdup(frame_name(tail->context->timeline, tail->function))
                                   : delay_subject(tail->context, delay);
    const Delay *deed = delay_find_deed(delay);
    g_autofree char *file =
        deed != delay && deed->key.kind == DELAY_FILE ? delay_subject(tail->context, deed) : NULL;
    return g_strconcat(delay->key.is_queued ? "queue behind " : "",
                       subject ? subject : delay_kind_names[delay->key.kind],
                       file ? ", held over " : "", file, NULL);
}

/* Execution is placed in the function that the evidence names, and not in a helper of many. */
static guint32 find_stack(const Tail *tail, const Delay *deed)
{
    const Timeline *timeline = tail->context->timeline;
    guint32 stack = delay_find_place(deed).parts[PLACE_STACK], node = stack;
    const Frame *named = delay_context_name(tail->context, stack);
    while (deed->key.kind == DELAY_EXECUTION && node && timeline_frame(timeline, node) != named)
        node = timeline->nodes[node].caller;
    return node ? node : stack;
}

static void add_finding(Findings *findings, const Tail *tail)
{
    const Timeline *timeline = tail->context->timeline;
    const Delay *delay = tail->lead->delay, *deed = delay_find_deed(delay);
    Finding *finding = findings_add(findings, "tail-latency", &(Account){0}, find_subject(tail),
                                    find_advice(tail));
    /* Spans overlap in a queue, and a cost is thread time. */
    finding->lost = MIN(sum_explained(tail), delay->length);
    finding->gain = NO_GAIN;
    finding->time = delay->time;
    finding->report = "latency";
    finding->format = g_strdup(kind_name(timeline, tail->kind));
    gboolean is_sole;
    const Thread *thread = delay_find_thread(timeline, delay, &is_sole);
    finding->thread = thread ? timeline_reference(timeline, thread) : 0;
    finding->stack = find_stack(tail, deed);
    finding->stack = finding->stack ? finding->stack : delay_find_place(delay).parts[PLACE_STACK];
    g_autofree char *verdict = tail_verdict(tail, GROUP_SLOWEST);
    finding_say(finding, "\"%s\" has a median of %s and a p99 of %s. %s An example is \"%s\".",
                kind_name(timeline, tail->kind), say_time(kind_percentile(tail->kind, 50)),
                say_time(kind_percentile(tail->kind, 99)), verdict,
                timeline_text(timeline, delay->example->text));
}

/* Nested kinds share their cause, which is said for the outermost. */
void find_tail_latency(Findings *findings)
{
    const Selection *selection = findings->diagnosis->selection;
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    g_autoptr(DelayContext) context = NULL;
    g_autoptr(Tally) roots = tally_new();
    for (guint i = 0; i < kinds->len && !selection_is_cancelled(selection); i++) {
        const Kind *kind = kinds->pdata[i];
        /* Nobody waits for one share or barrier. What they cost is in the other findings. */
        if (marker_is_from(selection->timeline, kind->first, OPENMP_GUID) || !has_real_tail(kind))
            continue;
        context = context ? context : delay_context_new(selection);
        g_autoptr(Tail) tail = tail_of_kind(context, kinds->pdata[i], 0);
        gboolean has_cause =
            tail->shape == TAIL_ONE_CAUSE || (tail->shape == TAIL_VARIES && tail->is_detached);
        if (!has_cause || !matters(tail))
            continue;
        DelayKey root = delay_root(tail->lead->delay);
        if (tally_get(roots, (TallyKey){{root.kind, root.subject, root.detail}})->count++ == 0)
            add_finding(findings, tail);
    }
}
