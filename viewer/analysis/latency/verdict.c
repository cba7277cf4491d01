#include "verdict.h"

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/finding.h"

const char *const delay_kind_names[DELAY_KINDS] = {"execution",  "lock",    "io",     "input",
                                                   "preemption", "paging",  "sleep",  "wait",
                                                   "collector",  "stopped", "tracer", "unknown"};

const Delay *delay_find_deed(const Delay *delay)
{
    for (const Delay *deed; (deed = delays_find_heaviest(delay->behind));)
        delay = deed;
    return delay;
}

static const char *name_call(const Timeline *timeline, TallyKey place)
{
    Text api = timeline->sites[place.parts[PLACE_SITE]].api;
    return timeline_name(timeline,
                         api ? api : frames_api(timeline, place.parts[PLACE_STACK])->function);
}

static const char *name_object(const Timeline *timeline, TallyKey place)
{
    return timeline_name(timeline,
                         timeline->objects[timeline->sites[place.parts[PLACE_SITE]].object].name);
}

static const char *name_function(const DelayContext *context, guint32 stack)
{
    return frame_name(context->timeline, delay_context_name(context, stack));
}

char *delay_subject(const DelayContext *context, const Delay *delay)
{
    static const char *const rivals[] = {[RIVAL_QUOTA] = "CPU quota", [RIVAL_NONE] = "wake-up"};
    const Timeline *timeline = context->timeline;
    TallyKey place = delay_find_place(delay);
    guint32 stack = place.parts[PLACE_STACK];
    gboolean is_sole;
    switch ((DelayKind)delay->key.kind) {
    case DELAY_EXECUTION:
    case DELAY_PAGING:
        return stack ? g_strdup(name_function(context, stack)) : NULL;
    case DELAY_LOCK:
        return lock_subject(timeline,
                            lock_table_get(&context->hand_overs->waits->locks, delay->lock)->object,
                            stack);
    case DELAY_PREEMPTION:
        if (delay->key.subject == RIVAL_OWN)
            return g_strdup(
                timeline_text(timeline, delay_find_thread(timeline, delay, &is_sole)->name));
        return g_strdup(delay->key.subject == RIVAL_PROCESS
                            ? timeline_text(timeline, delay->key.detail)
                            : rivals[delay->key.subject]);
    case DELAY_FILE:
    case DELAY_INPUT:
    case DELAY_SLEEP:
    case DELAY_WAIT:
        if (timeline->objects[timeline->sites[place.parts[PLACE_SITE]].object].traits & TRAIT_PATH)
            return g_strdup(name_object(timeline, place));
        return stack ? g_strdup_printf("%s in %s", name_call(timeline, place),
                                       frame_name(timeline, frames_place(timeline, stack)))
                     : g_strdup(*name_call(timeline, place) ? name_call(timeline, place) : NULL);
    case DELAY_COLLECTOR:
        return g_strdup("garbage collector");
    default:
        return NULL;
    }
}

/* As ", called from F". */
static void say_caller(GString *text, const Timeline *timeline, guint32 stack, const Frame *callee)
{
    Path path;
    path_of(&path, timeline, stack);
    int level = 0;
    while (level < path.count && path.frames[level]->function != callee->function)
        level++;
    if (level > 0 && level < path.count && frame_is_named(path.frames[level - 1]))
        g_string_append_printf(text, ", called from %s",
                               frame_name(timeline, path.frames[level - 1]));
}

static void say_call(GString *text, const Timeline *timeline, TallyKey place, gboolean names_object)
{
    guint32 stack = place.parts[PLACE_STACK];
    if (*name_call(timeline, place))
        g_string_append_printf(text, " in %s", name_call(timeline, place));
    if (names_object && *name_object(timeline, place))
        g_string_append_printf(text, " on %s", name_object(timeline, place));
    if (stack)
        g_string_append_printf(text, ", at %s", say_place(timeline, stack));
}

static void say_cause(GString *text, const DelayContext *context, const Delay *delay);

/* What the holder or the rival did, perhaps by way of a helper. */
static void say_deed(GString *text, const DelayContext *context, const Delay *delay,
                     const Thread *doer)
{
    const Delay *deed = delays_find_heaviest(delay->behind);
    if (!deed || deed->key.kind == DELAY_UNKNOWN ||
        (deed->key.kind == DELAY_EXECUTION && deed->samples == 0))
        return;
    const Thread *thread =
        timeline_thread(context->timeline, delay_find_place(deed).parts[PLACE_THREAD]);
    g_string_append(text, " during ");
    if (thread && thread != doer)
        g_string_append_printf(text, "%s's part: ", say_thread(context->timeline, thread));
    say_cause(text, context, deed);
}

static void say_lock(GString *text, const DelayContext *context, const Delay *delay)
{
    const Timeline *timeline = context->timeline;
    g_autofree char *lock = delay_subject(context, delay);
    TallyKey place = delay_find_place(delay);
    g_string_append_printf(text, "a wait for %s", lock);
    g_autofree char *taker =
        frame_describe(timeline, lock_place(timeline, place.parts[PLACE_STACK]));
    if (place.parts[PLACE_STACK])
        g_string_append_printf(text, " (%s, at %s)", name_call(timeline, place), taker);
    gboolean is_sole;
    const Thread *holder = delay_find_thread(timeline, delay, &is_sole);
    if (!holder) {
        g_string_append(text, ", whose holder was not seen");
        return;
    }
    g_string_append_printf(text, ", which %s%s held", is_sole ? "" : "mostly ",
                           say_thread(timeline, holder));
    say_deed(text, context, delay, holder);
}

static void say_preemption(GString *text, const DelayContext *context, const Delay *delay)
{
    const Timeline *timeline = context->timeline;
    gboolean is_sole;
    const Thread *rival = delay_find_thread(timeline, delay, &is_sole);
    g_string_append(text, delay->key.subject == RIVAL_NONE ? "the time to wake on an idle core"
                                                           : "a wait for a core");
    if (delay->key.subject == RIVAL_QUOTA) {
        g_string_append(text, ", which the CPU quota withheld");
    } else if (delay->key.subject == RIVAL_PROCESS && rival) {
        g_string_append_printf(text, ", which the process %s (pid %d%s) had",
                               timeline_text(timeline, delay->key.detail),
                               rival->pid ? rival->pid : rival->tid, is_sole ? "" : " and others");
    } else if (rival) {
        g_string_append_printf(text, ", which %sthe program's own %s had", is_sole ? "" : "mostly ",
                               say_thread(timeline, rival));
        say_deed(text, context, delay, rival);
    }
}

static void say_cause(GString *text, const DelayContext *context, const Delay *delay)
{
    static const char *const nouns[DELAY_KINDS] = {
        [DELAY_EXECUTION] = "execution",
        [DELAY_FILE] = "a wait for the disk",
        [DELAY_INPUT] = "a wait for input or a peer",
        [DELAY_PAGING] = "paging",
        [DELAY_SLEEP] = "a sleep",
        [DELAY_WAIT] = "a wait",
        [DELAY_COLLECTOR] = "a pause of the garbage collector",
        [DELAY_STOPPED] = "a stop from outside",
        [DELAY_TRACER] = "the recording's own work",
        [DELAY_UNKNOWN] = "time that was not seen",
    };
    const Timeline *timeline = context->timeline;
    DelayKind kind = delay->key.kind;
    TallyKey place = delay_find_place(delay);
    guint32 stack = place.parts[PLACE_STACK];
    if (kind == DELAY_LOCK || kind == DELAY_PREEMPTION) {
        (kind == DELAY_LOCK ? say_lock : say_preemption)(text, context, delay);
        return;
    }
    g_string_append(text, nouns[kind]);
    if ((kind == DELAY_EXECUTION || kind == DELAY_PAGING) && stack) {
        g_string_append_printf(text, " in %s", name_function(context, stack));
        say_caller(text, timeline, stack, delay_context_name(context, stack));
    } else if (kind == DELAY_FILE || kind == DELAY_INPUT || kind == DELAY_SLEEP ||
               kind == DELAY_WAIT) {
        say_call(text, timeline, place, TRUE);
    }
}

/* The thread that had the work, if it was nearly always the same. */
static const Thread *find_worker(const Timeline *timeline, const Delay *delay)
{
    Delay own = *delay;
    own.key.kind = DELAY_EXECUTION;
    gboolean is_sole;
    const Thread *thread = delay_find_thread(timeline, &own, &is_sole);
    return is_sole ? thread : NULL;
}

char *delay_describe(const DelayContext *context, const Delay *delay)
{
    const Timeline *timeline = context->timeline;
    GString *text = g_string_new(NULL);
    const Thread *worker = find_worker(timeline, delay);
    DelayKind kind = delay->key.kind;
    if (delay->key.is_queued && kind == DELAY_UNKNOWN)
        return g_string_free(g_string_append(text, "the queue, where what held it up was not seen"),
                             FALSE);
    if (delay->key.is_queued)
        g_string_append_printf(text, "the queue, while %s %s %s ",
                               worker ? say_thread(timeline, worker) : "its consumers",
                               worker ? "was" : "were",
                               kind == DELAY_EXECUTION ? "busy with" : "held up by");
    say_cause(text, context, delay);
    if (worker && !delay->key.is_queued && kind != DELAY_LOCK && kind != DELAY_PREEMPTION &&
        kind != DELAY_UNKNOWN && kind != DELAY_TRACER)
        g_string_append_printf(text, ", on %s", say_thread(timeline, worker));
    return g_string_free(text, FALSE);
}

static void say_opening(GString *text, const Tail *tail, GroupKind group)
{
    const Marker *span = tail->slowest;
    gint64 count = tail->slow->spans;
    if (tail->shape == TAIL_UNFINISHED) {
        g_string_append_printf(
            text,
            span->is_cut ? "Its start was overwritten, so its duration is not known: %s are left."
            : span->type == MARKER_FLOW
                ? "It was never picked up, and had waited for %s when its process or the recording "
                  "ended."
                : "It was never left, so it has no duration: it had been open for %s when its "
                  "process or the recording ended.",
            say_time(span->duration));
        return;
    }
    if (group == GROUP_ONE)
        g_string_append(text, span->type == MARKER_FLOW ? "It waited" : "It took");
    else
        g_string_append_printf(text, "The %s %" G_GINT64_FORMAT " of %u took",
                               group == GROUP_SLOWEST ? "slowest" : "chosen", count,
                               tail->kind->sorted->len);
    g_string_append_printf(text, " %s%s", say_time(tail->slow_mean),
                           count > 1 ? " on average" : "");
    if (tail->shape != TAIL_ALONE)
        g_string_append_printf(text, ", against %s around the median",
                               say_time(tail->typical_mean));
    if (tail->shape != TAIL_ALONE && group == GROUP_ONE)
        g_string_append_printf(text, " of its kind's %u", tail->kind->sorted->len);
    g_string_append_c(text, '.');
}

char *tail_verdict(const Tail *tail, GroupKind group)
{
    const Timeline *timeline = tail->context->timeline;
    GString *text = g_string_new(NULL);
    say_opening(text, tail, group);
    if (!tail->lead)
        return g_string_free(text, FALSE);
    g_autofree char *cause = tail->function ? g_strdup_printf("execution in %s and what it calls",
                                                              frame_name(timeline, tail->function))
                                            : delay_describe(tail->context, tail->lead->delay);
    gboolean is_slow = tail->shape >= TAIL_ONE_CAUSE;
    double percent =
        MIN(percent_of(tail->explained, tail->slow_mean - (is_slow ? tail->typical_mean : 0)), 100);
    if (tail->shape == TAIL_ORDINARY)
        g_string_append(text, group == GROUP_SLOWEST ? " There is no tail." : " That is not slow.");
    if (tail->shape == TAIL_VARIES)
        g_string_append(text, " The work simply varies: it is the same code, for longer.");
    if (tail->shape == TAIL_MIXED)
        g_string_append(text, " No one cause explains most of that.");
    g_string_append_printf(
        text, " Of the %stime, %.0f%% is %s%s.", is_slow ? "extra " : "", percent,
        tail->is_backlog ? "a backlog of the usual work, above all " : "", cause);
    if (tail->has_followers && !tail->is_backlog)
        g_string_append(text, " That includes the time in the queue behind it.");
    if (tail->slow->inferred > 0)
        g_string_append(text, " No flow marks the hand-over between threads, so it is inferred.");
    return g_string_free(text, FALSE);
}
