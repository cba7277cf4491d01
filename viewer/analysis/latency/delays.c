#include "delays.h"

#include <string.h>

#include "viewer/analysis/diagnosis/code-kinds.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/phrases.h"
#include "viewer/analysis/diagnosis/thresholds.h"
#include "viewer/analysis/waits/holders.h"
#include "viewer/format/units.h"
#include "viewer/timeline/runs.h"

#define SEVERAL_CALLERS GUINT_TO_POINTER(G_MAXUINT32)

static void note_callers(DelayContext *context, guint32 stack)
{
    Path path;
    path_of(&path, context->timeline, stack);
    for (int i = 1; i < path.count; i++) {
        void *function = GUINT_TO_POINTER(path.frames[i]->function),
             *caller = GUINT_TO_POINTER(path.frames[i - 1]->function);
        void *known = g_hash_table_lookup(context->callers, function);
        if (function != caller && known != caller)
            g_hash_table_insert(context->callers, function, known ? SEVERAL_CALLERS : caller);
    }
}

const Frame *delay_context_name(const DelayContext *context, guint32 stack)
{
    Path path;
    path_of(&path, context->timeline, stack);
    for (int i = path.count - 1; path.count < PATH_MOST && i >= MAX(path.count - HELPER_FRAMES, 0);
         i--)
        if (frame_is_named(path.frames[i]) &&
            g_hash_table_lookup(context->callers, GUINT_TO_POINTER(path.frames[i]->function)) !=
                SEVERAL_CALLERS)
            return path.frames[i];
    return frames_place(context->timeline, stack);
}

static DelayKey key_of_call(const Timeline *timeline, DelayKind kind, guint32 stack, guint32 object)
{
    guint32 frame = stack ? frames_place(timeline, stack) - timeline->frames : 0;
    return (DelayKey){kind, FALSE, frame, frame ? 0 : object};
}

static DelayKey key_of_sample(const DelayContext *context, guint32 stack)
{
    CodeKind code = code_classify(context->hand_overs->waits, stack).kind;
    if (code == CODE_TRACER || code == CODE_FAULT)
        return (DelayKey){.kind = code == CODE_TRACER ? DELAY_TRACER : DELAY_PAGING};
    if (code == CODE_SYNC)
        return key_of_call(context->timeline, DELAY_FILE, stack, 0);
    const Frame *frame = delay_context_name(context, stack);
    return (DelayKey){DELAY_EXECUTION, FALSE, frame_is_named(frame) ? frame->function : 0,
                      frame->module};
}

DelayContext *delay_context_new(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    DelayContext *context = g_new(DelayContext, 1);
    *context =
        (DelayContext){selection, timeline, hand_overs_get(selection), g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; i < timeline->sample_count && !selection_is_cancelled(selection); i++)
        if (g_hash_table_add(seen, GUINT_TO_POINTER(timeline->samples[i].stack)))
            note_callers(context, timeline->samples[i].stack);
    return context;
}

void delay_context_free(DelayContext *context)
{
    hand_overs_unref(context->hand_overs);
    g_hash_table_unref(context->callers);
    g_hash_table_unref(context->by_sample);
    g_free(context);
}

static guint hash_key(const void *data)
{
    const DelayKey *key = data;
    return ((key->subject * 8191 + key->detail) * 31 + key->kind) * 2 + key->is_queued;
}

static gboolean equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(DelayKey)) == 0;
}

static void delay_free(void *data)
{
    Delay *delay = data;
    tally_free(delay->places);
    tally_free(delay->threads);
    delays_free(delay->behind);
    g_free(delay);
}

static Delays *delays_new(void)
{
    Delays *delays = g_new0(Delays, 1);
    delays->list = g_ptr_array_new_with_free_func(delay_free);
    delays->by_key = g_hash_table_new(hash_key, equal_keys);
    return delays;
}

void delays_free(Delays *delays)
{
    if (!delays)
        return;
    g_hash_table_unref(delays->by_key);
    g_ptr_array_unref(delays->list);
    g_free(delays);
}

/* Adds stretches to one sum. */
typedef struct {
    const DelayContext *context;
    Delays *delays;
    const Marker *span; /* one of those that are delayed */
    gint64 weight;      /* how many are */
    guint32 held_lock;  /* of a holder's sum: it does not wait for this one */
    int depth;
} Booking;

static Delay *book(const Booking *booking, DelayKey key, const Stretch *stretch, gint64 length,
                   guint32 stack)
{
    key.is_queued = stretch->is_queued;
    Delay *delay = g_hash_table_lookup(booking->delays->by_key, &key);
    if (!delay) {
        delay = g_new(Delay, 1);
        *delay = (Delay){key, .time = stretch->time, .places = tally_new(), .threads = tally_new()};
        g_ptr_array_add(booking->delays->list, delay);
        g_hash_table_insert(booking->delays->by_key, &delay->key, delay);
    }
    booking->delays->work++;
    delay->length += length;
    if (stretch->time.to - stretch->time.from > delay->longest.time.to - delay->longest.time.from)
        delay->longest = *stretch;
    delay->time = (Interval){MIN(delay->time.from, stretch->time.from),
                             MAX(delay->time.to, stretch->time.to)};
    guint32 thread =
        stretch->thread ? timeline_reference(booking->context->timeline, stretch->thread) : 0;
    tally_add(delay->places,
              (TallyKey){{thread, stack, stretch->segment ? stretch->segment->site : 0}},
              length * booking->weight);
    delay->latest = length + (delay->last == booking->span ? delay->latest : 0);
    delay->last = booking->span;
    if (delay->latest > delay->most) {
        delay->most = delay->latest;
        delay->example = booking->span;
    }
    return delay;
}

static Delay *book_wait(const Booking *booking, DelayKey key, const Stretch *stretch)
{
    gint64 length = stretch->time.to - stretch->time.from;
    Delay *delay =
        book(booking, key, stretch, length, stretch->segment ? stretch->segment->stack : 0);
    delay->waited += length * booking->weight;
    return delay;
}

static void book_execution(const Booking *booking, const Stretch *stretch)
{
    const DelayContext *context = booking->context;
    const Waits *waits = context->hand_overs->waits;
    gint64 length = stretch->time.to - stretch->time.from;
    booking->delays->execution[stretch->is_queued] += length * booking->weight;
    book(booking, (DelayKey){DELAY_EXECUTION}, stretch, length, 0);
    gsize end;
    for (gsize i = waits_find_samples(waits, stretch->thread, stretch->time, &end); i < end; i++) {
        guint32 stack = context->timeline->samples[waits->samples[i]].stack;
        DelayKey *key = g_hash_table_lookup(context->by_sample, GUINT_TO_POINTER(stack));
        if (!key) {
            *(key = g_new(DelayKey, 1)) = key_of_sample(context, stack);
            g_hash_table_insert(context->by_sample, GUINT_TO_POINTER(stack), key);
        }
        book(booking, *key, stretch, waits->sample_period, stack)->samples += booking->weight;
        booking->delays->samples[stretch->is_queued] += booking->weight;
    }
}

static void book_stretch(const Stretch *stretch, void *data);

/* Adds what a thread that was in the way did. */
static void book_behind(const Booking *booking, Delay *delay, const Thread *thread, Interval time,
                        guint32 lock)
{
    tally_add(delay->threads, (TallyKey){{timeline_reference(booking->context->timeline, thread)}},
              (time.to - time.from) * booking->weight);
    if (thread->role != ROLE_TARGET || booking->depth == FOLLOWED_HOLDERS)
        return;
    delay->behind = delay->behind ? delay->behind : delays_new();
    Booking inner = {booking->context, delay->behind, booking->span,
                     booking->weight,  lock,          booking->depth + 1};
    follow_thread(booking->context->hand_overs, (Stretch){.time = time, thread}, book_stretch,
                  &inner);
}

/* Locks without a name are summed by where they are taken, as are the shards of one table. */
static void book_lock(const Booking *booking, const Stretch *stretch, guint32 number)
{
    const Waits *waits = booking->context->hand_overs->waits;
    const Timeline *timeline = booking->context->timeline;
    guint32 object = lock_table_get(&waits->locks, number)->object;
    Text taker = lock_place(timeline, stretch->segment->stack)->function;
    gboolean goes_by_place =
        taker && (!object || (timeline->objects[object].traits & TRAIT_UNNAMED));
    Delay *delay = book_wait(
        booking,
        (DelayKey){DELAY_LOCK, FALSE, goes_by_place ? taker : 0, goes_by_place ? 0 : number},
        stretch);
    delay->lock = number;
    for (Hold hold = hold_first(waits, number, stretch->time); hold_next(&hold);) {
        const Thread *holder = timeline_thread(timeline, hold.release->thread);
        if (holder != stretch->thread)
            book_behind(booking, delay, holder, hold.time, number);
    }
}

/* The core that a runnable thread waits for: the one that it lost, or else the one that it gets. */
static int find_core(const Timeline *timeline, const Stretch *stretch)
{
    const Segment *first = &timeline->segments[stretch->thread->first_segment],
                  *segment = stretch->segment;
    int before = segment > first ? segment[-1].core : -1,
        after = segment + 1 < first + stretch->thread->segment_count ? segment[1].core : -1;
    return !timeline->facts->sees_others ? -1 : before >= 0 ? before : after;
}

typedef void (*RunVisitor)(const Stretch *part, const Thread *rival, void *data);

/* `rival` is NULL for the time in which no thread had the core. */
static void visit_runs(const Timeline *timeline, const Stretch *stretch, int core, RunVisitor visit,
                       void *data)
{
    Stretch part = *stretch;
    part.time.to = part.time.from;
    for (guint64 i = runs_find(timeline, core, stretch->time.from);
         i < timeline->first_runs[core + 1] && timeline->runs[i].start < stretch->time.to; i++) {
        const Run *run = &timeline->runs[i];
        part.time = (Interval){part.time.to, MAX(run->start, part.time.to)};
        visit(&part, NULL, data);
        part.time = (Interval){part.time.to, MIN(run->end, stretch->time.to)};
        visit(&part, &timeline->threads[run->thread], data);
    }
    part.time = (Interval){part.time.to, stretch->time.to};
    visit(&part, NULL, data);
}

static void book_run(const Stretch *part, const Thread *rival, void *data)
{
    const Booking *booking = data;
    if (part->time.from >= part->time.to)
        return;
    if (!rival) {
        gboolean is_throttled =
            timeline_counters_between(booking->context->timeline, part->time).throttled_ns > 0;
        book_wait(
            booking,
            (DelayKey){.kind = DELAY_PREEMPTION, FALSE, is_throttled ? RIVAL_QUOTA : RIVAL_NONE},
            part);
    } else if (rival->role == ROLE_TRACER) {
        book_wait(booking, (DelayKey){.kind = DELAY_TRACER}, part);
    } else {
        DelayKey key = {DELAY_PREEMPTION, FALSE,
                        rival->role == ROLE_TARGET ? RIVAL_OWN : RIVAL_PROCESS,
                        rival->process_name ? rival->process_name : rival->name};
        book_behind(booking, book_wait(booking, key, part), rival, part->time, 0);
    }
}

static void add_rival_run(const Stretch *part, const Thread *rival, void *data)
{
    if (rival && rival->role != ROLE_TARGET && rival->role != ROLE_TRACER)
        *(gint64 *)data += part->time.to - part->time.from;
}

gint64 delay_by_rivals(const Timeline *timeline, const Stretch *stretch)
{
    gint64 time = 0;
    int core = find_core(timeline, stretch);
    if (core >= 0)
        visit_runs(timeline, stretch, core, add_rival_run, &time);
    return time;
}

static void book_stretch(const Stretch *stretch, void *data)
{
    static const DelayKind of_waits[] = {
        [WAIT_NONE] = DELAY_SLEEP,          [WAIT_LOCK] = DELAY_LOCK,
        [WAIT_IDLE] = DELAY_WAIT,           [WAIT_DISK] = DELAY_FILE,
        [WAIT_PAGING] = DELAY_PAGING,       [WAIT_INPUT] = DELAY_INPUT,
        [WAIT_SLEEP] = DELAY_SLEEP,         [WAIT_UI] = DELAY_INPUT,
        [WAIT_TRACER] = DELAY_TRACER,       [WAIT_STOPPED] = DELAY_STOPPED,
        [WAIT_BLOCKING] = DELAY_INPUT,      [WAIT_UNKNOWN] = DELAY_UNKNOWN,
        [WAIT_COLLECTOR] = DELAY_COLLECTOR,
    };
    Booking *booking = data;
    const Timeline *timeline = booking->context->timeline;
    const Waits *waits = booking->context->hand_overs->waits;
    const Segment *segment = stretch->segment;
    if (!segment) {
        book_wait(booking, (DelayKey){.kind = DELAY_UNKNOWN}, stretch);
        return;
    }
    if (segment->state == STATE_EXECUTION) {
        book_execution(booking, stretch);
        return;
    }
    if (segment->state == STATE_PREEMPTION) {
        int core = find_core(timeline, stretch);
        if (core >= 0)
            visit_runs(timeline, stretch, core, book_run, booking);
        else
            book_wait(booking, (DelayKey){.kind = DELAY_PREEMPTION, FALSE, RIVAL_UNSEEN}, stretch);
        return;
    }
    DelayKind kind = of_waits[waits_kind(waits, stretch->thread, segment - timeline->segments)];
    guint32 lock = lock_table_find(&waits->locks, segment);
    if (kind == DELAY_INPUT && segment->state == STATE_SLEEP)
        kind = DELAY_SLEEP;
    if (lock && (kind == DELAY_LOCK || kind == DELAY_WAIT)) {
        if (lock != booking->held_lock)
            book_lock(booking, stretch, lock);
    } else if (kind == DELAY_FILE || kind == DELAY_INPUT || kind == DELAY_SLEEP ||
               kind == DELAY_WAIT) {
        book_wait(
            booking,
            key_of_call(timeline, kind, segment->stack, timeline->sites[segment->site].object),
            stretch);
    } else {
        book_wait(booking, (DelayKey){.kind = kind}, stretch);
    }
}

/* Where a leg begins or ends. */
typedef struct {
    guint64 lane; /* its thread, and whether it is a queue */
    gint64 time;
    gint64 end; /* of a leg that begins here; otherwise -1 */
    const Marker *span;
} Edge;

static int compare_edges(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    const Edge *left = a, *right = b;
    if (left->lane != right->lane)
        return left->lane < right->lane ? -1 : 1;
    return (left->time > right->time) - (left->time < right->time);
}

static void add_edges(GArray *edges, const DelayContext *context, const Marker *span,
                      Delays *delays)
{
    Route route;
    route_find(&route, context->hand_overs, span);
    gboolean is_inferred = FALSE;
    for (const Leg *leg = route.legs; leg < route.legs + route.count; leg++) {
        guint64 thread = leg->thread ? timeline_reference(context->timeline, leg->thread) : 0;
        guint64 lane = thread << 1 | (leg->sender != NULL);
        const Edge ends[] = {{lane, leg->time.from, leg->time.to, span},
                             {lane, leg->time.to, -1, NULL}};
        if (leg->time.from < leg->time.to)
            g_array_append_vals(edges, ends, G_N_ELEMENTS(ends));
        is_inferred |= leg->is_inferred;
    }
    delays->spans++;
    delays->total += span->duration;
    delays->inferred += is_inferred;
}

/* Spans that overlap on a thread or in its queue are walked once, with their number as a weight. */
Delays *delays_sum(const DelayContext *context, const Marker *const *spans, gsize count)
{
    const Selection *selection = context->selection;
    Booking booking = {context, delays_new(), .weight = 0};
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (gsize i = 0; i < count && !selection_is_cancelled(selection); i++)
        add_edges(edges, context, spans[i], booking.delays);
    cancellation_sort(selection->cancellation, edges, compare_edges, NULL);
    gint64 furthest = 0;
    for (guint i = 0; i + 1 < edges->len && !selection_is_cancelled(selection); i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        if (edge->end >= 0 && (booking.weight == 0 || edge->end > furthest)) {
            furthest = edge->end;
            booking.span = edge->span;
        }
        booking.weight += edge->end >= 0 ? 1 : -1;
        Stretch whole = {{edge->time, edge[1].time},
                         timeline_thread(context->timeline, edge->lane >> 1),
                         NULL,
                         (edge->lane & 1) != 0};
        if (booking.weight > 0)
            follow_thread(context->hand_overs, whole, book_stretch, &booking);
    }
    return booking.delays;
}

double delay_total(const Delays *delays, const Delay *delay)
{
    gint64 samples = delays->samples[delay->key.is_queued];
    gboolean is_unnamed =
        delay->key.kind == DELAY_EXECUTION && !delay->key.subject && !delay->key.detail;
    double share = samples > 0 ? (double)delay->samples / (double)samples : is_unnamed;
    return (double)delay->waited + share * (double)delays->execution[delay->key.is_queued];
}

const Delay *delays_find_heaviest(const Delays *delays)
{
    const Delay *heaviest = NULL;
    for (guint i = 0; delays && i < delays->list->len; i++)
        if (!heaviest ||
            delay_total(delays, delays->list->pdata[i]) > delay_total(delays, heaviest))
            heaviest = delays->list->pdata[i];
    return heaviest;
}

TallyKey delay_find_place(const Delay *delay)
{
    const TallyEntry *best = NULL;
    int best_rank = -1;
    for (guint i = 0; i < delay->places->entries->len; i++) {
        const TallyEntry *entry = tally_entry(delay->places, i);
        gboolean names_file = delay->key.kind == DELAY_FILE && entry->key.parts[PLACE_SITE];
        int rank = 2 * names_file + (entry->key.parts[PLACE_STACK] != 0);
        if (!best || rank > best_rank || (rank == best_rank && entry->total > best->total)) {
            best = entry;
            best_rank = rank;
        }
    }
    return best ? best->key : (TallyKey){0};
}

const Thread *delay_find_thread(const Timeline *timeline, const Delay *delay, gboolean *is_sole)
{
    gboolean is_by_another = delay->key.kind == DELAY_LOCK || delay->key.kind == DELAY_PREEMPTION;
    const Tally *source = is_by_another ? delay->threads : delay->places;
    /* The thread must be one that did what is said of it. */
    const Delay *deed =
        delay->key.kind == DELAY_PREEMPTION ? delays_find_heaviest(delay->behind) : NULL;
    source = deed ? deed->places : source;
    g_autoptr(Tally) threads = tally_new();
    gint64 all = 0;
    for (guint i = 0; i < source->entries->len; i++) {
        const TallyEntry *entry = tally_entry(source, i);
        tally_add(threads, (TallyKey){{entry->key.parts[0]}}, entry->total);
        all += entry->total;
    }
    tally_sort(threads);
    *is_sole =
        all > 0 && reaches_percent(tally_entry(threads, 0)->total, all, SOLE_CULPRIT_PERCENT);
    return all > 0 ? timeline_thread(timeline, tally_entry(threads, 0)->key.parts[0]) : NULL;
}
