#include "spans.h"

#include <string.h>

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

struct Spans {
    Merge *merge;
    GHashTable *channel_numbers; /* by Channel, of which the first four members count */
    GArray *last_channels;       /* by thread: the number of its latest, plus one */
    IdMap pending;
    Pending *spares;
    GHashTable *providers;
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
    g_free(spans);
}

static Channel provider_key(Spans *spans, const MarkerEvent *event)
{
    StringPool *strings = &spans->merge->strings;
    return (Channel){.guid = string_pool_add(strings, event->guid),
                     .provider = string_pool_add(strings, event->provider)};
}

void spans_note_provider(Spans *spans, const MarkerEvent *event)
{
    Channel key = provider_key(spans, event);
    if (g_hash_table_add(spans->providers, g_memdup2(&key, sizeof key)))
        g_array_append_vals(spans->merge->providers, &(Provider){key.guid, key.provider}, 1);
}

static guint32 look_up_channel(Spans *spans, const Task *task, const MarkerEvent *event)
{
    Merge *merge = spans->merge;
    Channel key = provider_key(spans, event);
    key.thread = task->number;
    key.series = string_pool_add(&merge->strings, event->series);
    void *number;
    if (g_hash_table_lookup_extended(spans->channel_numbers, &key, NULL, &number))
        return GPOINTER_TO_UINT(number);

    spans_note_provider(spans, event);
    g_hash_table_insert(spans->channel_numbers, g_memdup2(&key, sizeof key),
                        GUINT_TO_POINTER(merge->channels->len));
    g_array_append_val(merge->channels, key);
    return merge->channels->len - 1;
}

static gboolean is_in_channel(const Merge *merge, guint32 number, const MarkerEvent *event)
{
    const Channel *channel = &g_array_index(merge->channels, Channel, number);
    return g_str_equal(string_pool_get(&merge->strings, channel->series), event->series) &&
           g_str_equal(string_pool_get(&merge->strings, channel->guid), event->guid) &&
           g_str_equal(string_pool_get(&merge->strings, channel->provider), event->provider);
}

/* Most markers are in the same channel as their thread's last. */
static guint32 find_channel(Spans *spans, const Task *task, const MarkerEvent *event)
{
    if (spans->last_channels->len <= task->number)
        g_array_set_size(spans->last_channels, task->number + 1);
    guint32 *last = &g_array_index(spans->last_channels, guint32, task->number);
    if (!*last || !is_in_channel(spans->merge, *last - 1, event))
        *last = look_up_channel(spans, task, event) + 1;
    return *last - 1;
}

static void put_out(const Spans *spans, Pending *span, gint64 end, gboolean is_open)
{
    span->marker.duration = MAX(end - span->marker.start, 0);
    span->marker.is_open = is_open;
    if (span->marker.type == MARKER_FLOW && !is_open) {
        Facts *facts = &spans->merge->facts;
        span->marker.receiver = task_reference(span->leaver);
        facts->longest_flow = MAX(facts->longest_flow, span->marker.duration);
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

static void keep_pending(Spans *spans, const Pending *span)
{
    Pending *copy = spans->spares ? spans->spares : g_new0(Pending, 1);
    spans->spares = copy->next_spare;
    *copy = *span;
    id_map_set(&spans->pending, span->id, copy);
}

static void drop_pending(Spans *spans, Pending *span)
{
    id_map_remove(&spans->pending, span->id);
    span->next_spare = spans->spares;
    spans->spares = span;
}

static void add(Spans *spans, const MarkerEvent *event, gint64 time, gboolean is_cut)
{
    Merge *merge = spans->merge;
    /* Setting each member is much faster than the block fill that an initializer becomes. */
    Pending span;
    span.id = event->span_id;
    span.left = -1;
    span.leaver = NULL;
    span.next_spare = NULL;
    span.task = tasks_get_for_marker(&merge->tasks, (gint32)event->pid, (gint32)event->tid, time);
    span.marker = (Marker){.start = time,
                           .channel = find_channel(spans, span.task, event),
                           .text = string_pool_add(&merge->strings, event->text),
                           .category = (gint32)event->category,
                           .type = event->type,
                           .importance = event->importance,
                           .is_cut = is_cut,
                           .value = event->value};
    span.marker.format =
        *event->format ? string_pool_add(&merge->strings, event->format) : span.marker.text;
    span.ordinal = g_array_index(merge->channels, Channel, span.marker.channel).marker_count++;
    if (!marker_has_duration(&span.marker) && event->type != MARKER_FLOW) {
        put_out(spans, &span, time, FALSE);
        return;
    }

    Pending *earlier = id_map_get(&spans->pending, span.id);
    if (earlier && !earlier->task) {
        span.leaver = earlier->leaver;
        put_out(spans, &span, earlier->left, FALSE);
        drop_pending(spans, earlier);
        return;
    }
    if (earlier) {
        put_out_unfinished(spans, earlier);
        drop_pending(spans, earlier);
    }
    keep_pending(spans, &span);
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
    const Task *task =
        tasks_get_for_marker(&spans->merge->tasks, (gint32)event->pid, (gint32)event->tid, time);
    Pending *span = id_map_get(&spans->pending, event->span_id);
    if (!span) {
        keep_pending(spans,
                     &(Pending){.id = event->span_id,
                                .marker = {.type = event->type, .importance = event->importance},
                                .left = time,
                                .leaver = task});
    } else if (span->task &&
               (span->task->process->pid == event->pid || span->marker.type == MARKER_FLOW)) {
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
    MarkerEvent nameless = {.guid = "", .provider = "", .series = ""};
    span->marker.start = spans->merge->facts.markers_from;
    span->marker.channel = find_channel(spans, span->leaver, &nameless);
    span->marker.importance = MAX(span->marker.importance, CV_IMPORTANCE_LOW);
    span->marker.is_cut = TRUE;
    span->ordinal =
        g_array_index(spans->merge->channels, Channel, span->marker.channel).marker_count++;
    put_out(spans, span, span->left, FALSE);
}

/* Of those that have no start, the last to be left is the outermost. */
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
