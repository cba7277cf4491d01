#include "spans.h"

#include <string.h>

#include "adapters/adapters.h"
#include "inner-ids.h"
#include "places.h"

/* An enter that waits for its leave, or a leave that arrived before its enter. */
typedef struct Pending {
    gint64 id;
    const Task *task; /* that entered it; NULL until then */
    Marker marker;
    guint32 ordinal;
    gint64 left; /* -1 until some process has left it */
    const Task *leaver;
    struct Pending *next_spare;
} Pending;

/* A marker's texts, in the pool. */
typedef struct {
    const void *wording;
    Text guid, provider, series, text, format;
} Texts;

enum { RECENT_BITS = 10 };

struct Spans {
    Merge *merge;
    GHashTable *channel_numbers; /* by Channel, of which the first four members count */
    GArray *last_channels;       /* by thread: the number of its latest, plus one */
    IdMap pending;
    Pending *spares;
    GHashTable *providers;
    Places *places;                 /* NULL until one is defined */
    Texts recent[1 << RECENT_BITS]; /* by a hash of the wording */
    Texts last;                     /* that were interned */
};

#define CHANNEL_KEY_SIZE offsetof(Channel, first_marker)

static guint hash_channel(const void *key)
{
    const Channel *channel = key;
    return ((channel->thread * 31 + channel->guid) * 31 + channel->provider) * 31 + channel->series;
}

static gboolean equal_channels(const void *a, const void *b)
{
    return memcmp(a, b, CHANNEL_KEY_SIZE) == 0;
}

Spans *spans_new(Merge *merge)
{
    Spans *spans = g_new0(Spans, 1);
    spans->merge = merge;
    spans->channel_numbers = g_hash_table_new_full(hash_channel, equal_channels, g_free, NULL);
    spans->last_channels = g_array_new(FALSE, TRUE, sizeof(guint32));
    id_map_init(&spans->pending);
    spans->providers = g_hash_table_new_full(hash_channel, equal_channels, g_free, NULL);
    return spans;
}

void spans_free(Spans *spans)
{
    g_hash_table_unref(spans->channel_numbers);
    g_array_unref(spans->last_channels);
    g_list_free_full(id_map_list(&spans->pending), g_free);
    id_map_clear(&spans->pending);
    for (Pending *spare; (spare = spans->spares); g_free(spare))
        spans->spares = spare->next_spare;
    g_hash_table_unref(spans->providers);
    places_free(spans->places);
    g_free(spans);
}

static void note_provider(Spans *spans, Text guid, Text name)
{
    Channel key = {.guid = guid, .provider = name};
    if (g_hash_table_add(spans->providers, g_memdup2(&key, sizeof key)))
        g_array_append_vals(spans->merge->providers, &(Provider){guid, name}, 1);
}

void spans_note_provider(Spans *spans, const MarkerEvent *event)
{
    StringPool *strings = &spans->merge->strings;
    Text guid = string_pool_add(strings, event->guid);
    note_provider(spans, guid, string_pool_add(strings, event->provider));
}

void spans_define_place(Spans *spans, const DefinitionEvent *event)
{
    spans->places = spans->places ? spans->places : places_new(&spans->merge->stacks);
    places_define(spans->places, event);
}

/* `likely` is compared first, which is cheaper than a search. */
static Text intern(StringPool *strings, const char *text, Text likely)
{
    return g_str_equal(string_pool_get(strings, likely), text) ? likely
                                                               : string_pool_add(strings, text);
}

G_GNUC_NO_INLINE static const Texts *intern_texts(Spans *spans, const MarkerEvent *event)
{
    StringPool *strings = &spans->merge->strings;
    Texts *texts = &spans->last;
    texts->wording = event->wording;
    texts->guid = intern(strings, event->guid, texts->guid);
    texts->provider = intern(strings, event->provider, texts->provider);
    texts->series = intern(strings, event->series, texts->series);
    texts->text = string_pool_add(strings, event->text);
    if (spans->places && g_str_equal(event->guid, OPENMP_GUID))
        texts->text = places_spell_out(spans->places, texts->text);
    texts->format = *event->format ? string_pool_add(strings, event->format) : texts->text;
    return texts;
}

static const Texts *find_texts(Spans *spans, const MarkerEvent *event)
{
    if (!event->wording)
        return intern_texts(spans, event);
    guint32 hash = (guint32)(guintptr)event->wording * 0x9e3779b1U;
    Texts *known = &spans->recent[hash >> (32 - RECENT_BITS)];
    if (known->wording != event->wording)
        *known = *intern_texts(spans, event);
    return known;
}

G_GNUC_NO_INLINE static guint32 look_up_channel(Spans *spans, const Task *task, const Texts *texts)
{
    GArray *channels = spans->merge->channels;
    Channel key = {task->number, texts->guid, texts->provider, texts->series, 0, 0};
    void *number;
    if (g_hash_table_lookup_extended(spans->channel_numbers, &key, NULL, &number))
        return GPOINTER_TO_UINT(number);

    note_provider(spans, key.guid, key.provider);
    g_hash_table_insert(spans->channel_numbers, g_memdup2(&key, sizeof key),
                        GUINT_TO_POINTER(channels->len));
    return g_array_append_val(channels, key)->len - 1;
}

static gboolean is_in_channel(const Merge *merge, guint32 number, const Texts *texts)
{
    const Channel *channel = &g_array_index(merge->channels, Channel, number);
    return channel->series == texts->series && channel->guid == texts->guid &&
           channel->provider == texts->provider;
}

/* Most markers are in the same channel as their thread's last. */
static inline guint32 find_channel(Spans *spans, const Task *task, const Texts *texts)
{
    if (spans->last_channels->len <= task->number)
        g_array_set_size(spans->last_channels, task->number + 1);
    guint32 *last = &g_array_index(spans->last_channels, guint32, task->number);
    if (!*last || !is_in_channel(spans->merge, *last - 1, texts))
        *last = look_up_channel(spans, task, texts) + 1;
    return *last - 1;
}

static inline void put_out(const Spans *spans, Pending *span, gint64 end, gboolean is_open)
{
    span->marker.duration = MAX(end - span->marker.start, 0);
    span->marker.is_open = is_open;
    if (span->marker.type == MARKER_FLOW && !is_open) {
        Facts *facts = &spans->merge->facts;
        span->marker.receiver = task_reference(span->leaver);
        facts->longest_flow = MAX(facts->longest_flow, span->marker.duration);
    } else if (span->marker.type == MARKER_SPAN && span->leaver != span->task && span->task) {
        span->marker.receiver = span->leaver ? task_reference(span->leaver) : 0;
    }
    spans->merge->output.marker(spans->merge->output.data, &span->marker, span->ordinal);
}

static void put_out_unfinished(const Spans *spans, Pending *span)
{
    const Process *process = span->task->process;
    if (span->left >= 0)
        put_out(spans, span, span->left, FALSE);
    else
        put_out(spans, span, process->living_threads == 0 ? process->end : spans->merge->now, TRUE);
}

/* Its members are not set. */
static Pending *take_spare(Spans *spans)
{
    Pending *span = spans->spares ? spans->spares : g_new0(Pending, 1);
    spans->spares = span->next_spare;
    return span;
}

static void make_spare(Spans *spans, Pending *span)
{
    span->next_spare = spans->spares;
    spans->spares = span;
}

static void drop_pending(Spans *spans, Pending *span)
{
    id_map_remove(&spans->pending, span->id);
    make_spare(spans, span);
}

static Pending *begin(Spans *spans, const MarkerEvent *event, gint64 time, gboolean is_cut)
{
    Merge *merge = spans->merge;
    /* Setting each member is much faster than the block fill that an initializer becomes. */
    Pending *span = take_spare(spans);
    span->id = event->span_id;
    span->left = -1;
    merge->has_late_markers |= time < merge->now || is_cut;
    span->leaver = NULL;
    span->task = inner_ids_get_writer(&merge->tasks, event, time);
    const Texts *texts = find_texts(spans, event);
    span->marker = (Marker){.start = time,
                            .channel = find_channel(spans, span->task, texts),
                            .text = texts->text,
                            .format = texts->format,
                            .category = (gint32)event->category,
                            .type = event->type,
                            .importance = event->importance,
                            .is_cut = is_cut,
                            .value = event->value};
    span->ordinal = g_array_index(merge->channels, Channel, span->marker.channel).marker_count++;
    return span;
}

static void name_thread(Merge *merge, const Pending *message)
{
    const Process *process = message->task->process;
    Task *task = tasks_find(&merge->tasks, inner_ids_outer_tid(merge->tasks.inner_ids, process->pid,
                                                               message->marker.category));
    if (task && task->process == process)
        task->given_name = message->marker.text;
}

static void add(Spans *spans, const MarkerEvent *event, gint64 time, gboolean is_cut)
{
    Pending *span = begin(spans, event, time, is_cut);
    if (event->type == MARKER_MESSAGE && g_str_equal(event->guid, NVTX_GUID) &&
        g_str_equal(event->series, NVTX_THREAD_NAMES))
        name_thread(spans->merge, span);
    if (!marker_type_has_duration(event->type) && event->type != MARKER_FLOW) {
        put_out(spans, span, time, FALSE);
        make_spare(spans, span);
        return;
    }

    Pending *earlier = id_map_set(&spans->pending, span->id, span);
    if (!earlier)
        return;
    if (earlier->task) {
        put_out_unfinished(spans, earlier);
    } else {
        span->leaver = earlier->leaver;
        put_out(spans, span, earlier->left, FALSE);
        drop_pending(spans, span);
    }
    make_spare(spans, earlier);
}

void spans_add(Spans *spans, const MarkerEvent *event, gint64 time)
{
    add(spans, event, time, FALSE);
}

void spans_add_cut(Spans *spans, const MarkerEvent *event)
{
    add(spans, event, MIN(spans->merge->facts.markers_from, spans->merge->now), TRUE);
}

gboolean spans_has_leave(const Spans *spans, gint64 id)
{
    const Pending *span = id_map_get(&spans->pending, id);
    return span && !span->task;
}

void spans_leave(Spans *spans, const MarkerEvent *event, gint64 time)
{
    const Task *task = inner_ids_get_writer(&spans->merge->tasks, event, time);
    Pending *span = id_map_get(&spans->pending, event->span_id);
    if (!span) {
        span = take_spare(spans);
        *span = (Pending){.id = event->span_id,
                          .marker = {.type = event->type, .importance = event->importance},
                          .left = time,
                          .leaver = task};
        id_map_set(&spans->pending, span->id, span);
    } else if (span->task &&
               (span->task->process == task->process || span->marker.type == MARKER_FLOW)) {
        span->leaver = task;
        put_out(spans, span, time, FALSE);
        drop_pending(spans, span);
    } else if (span->left < 0) {
        /* A forked child's leave counts only if the parent never makes its own, as in daemon(). */
        span->left = time;
    }
}

/* A leave has only its ids, so such a span has no provider, series or text. */
static void put_out_nameless(Spans *spans, Pending *span)
{
    span->marker.start = spans->merge->facts.markers_from;
    span->marker.channel = find_channel(spans, span->leaver, &(Texts){0});
    span->marker.importance = MAX(span->marker.importance, CV_IMPORTANCE_LOW);
    span->marker.is_cut = spans->merge->has_late_markers = TRUE;
    span->ordinal =
        g_array_index(spans->merge->channels, Channel, span->marker.channel).marker_count++;
    put_out(spans, span, span->left, FALSE);
}

/* Among spans without a start, the last to be left is the outermost. */
static int compare_starts(const void *a, const void *b)
{
    const Pending *left = a, *right = b;
    if (left->marker.start == right->marker.start)
        return (left->left < right->left) - (left->left > right->left);
    return (left->marker.start > right->marker.start) - (left->marker.start < right->marker.start);
}

void spans_finish(Spans *spans)
{
    g_autoptr(GList) pending = g_list_sort(id_map_list(&spans->pending), compare_starts);
    for (GList *link = pending; link; link = link->next) {
        Pending *span = link->data;
        if (span->task)
            put_out_unfinished(spans, span);
        else if (span->marker.type == MARKER_FLOW && spans->merge->window)
            continue;
        else if (spans->merge->facts.has_overwritten_markers)
            put_out_nameless(spans, span);
        else
            spans->merge->facts.stray_leaves++;
    }
}
