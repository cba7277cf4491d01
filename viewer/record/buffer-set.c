#include "buffer-set.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "trace-append.h"
#include "viewer/format/directory.h"
#include "viewer/format/kernel-trace.h"

/* For a thread that has lost its core inside a marker call to get it back. */
#define SETTLING_TIME (100 * MILLISECOND)

/* A name is a path below the root. The consumer writes to the same one below its output. */
typedef struct {
    char *name;
    int metadata; /* the text that the daemon keeps beside the buffers */
} Trace;

typedef struct {
    char *name;
    const Trace *trace;
    LttngBuffer *buffer;
    gulong seen; /* its position when we last looked */
    gulong obstacle;
    gint64 obstructed_since;
} Stream;

struct BufferSet {
    char *root;
    GHashTable *known; /* each trace and stream, by name */
    GPtrArray *traces, *markers, *alerts;
};

static void trace_free(void *data)
{
    Trace *trace = data;
    close(trace->metadata);
    g_free(trace->name);
    g_free(trace);
}

static void stream_free(void *data)
{
    Stream *stream = data;
    lttng_buffer_free(stream->buffer);
    g_free(stream->name);
    g_free(stream);
}

BufferSet *buffer_set_new(const char *root)
{
    BufferSet *set = g_new0(BufferSet, 1);
    set->root = g_strdup(root);
    set->known = g_hash_table_new(g_str_hash, g_str_equal);
    set->traces = g_ptr_array_new_with_free_func(trace_free);
    set->markers = g_ptr_array_new_with_free_func(stream_free);
    set->alerts = g_ptr_array_new_with_free_func(stream_free);
    return set;
}

void buffer_set_free(BufferSet *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->known);
    g_ptr_array_unref(set->traces);
    g_ptr_array_unref(set->markers);
    g_ptr_array_unref(set->alerts);
    g_free(set->root);
    g_free(set);
}

static const Trace *add_trace(BufferSet *set, const char *path)
{
    Trace *trace = g_hash_table_lookup(set->known, path + strlen(set->root));
    if (trace)
        return trace;
    g_autofree char *metadata = g_build_filename(path, TRACE_METADATA, NULL);
    trace = g_new0(Trace, 1);
    trace->name = g_strdup(path + strlen(set->root));
    trace->metadata = open(metadata, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_hash_table_insert(set->known, trace->name, trace);
    g_ptr_array_add(set->traces, trace);
    return trace;
}

static void add_stream(BufferSet *set, const Trace *trace, const char *path)
{
    const char *file = path_last_part(path), *name = path + strlen(set->root);
    GPtrArray *channel = g_str_has_prefix(file, MARKER_CHANNEL)  ? set->markers
                         : g_str_has_prefix(file, ALERT_CHANNEL) ? set->alerts
                                                                 : NULL;
    LttngBuffer *buffer =
        channel && !g_hash_table_contains(set->known, name) ? lttng_buffer_open(path) : NULL;
    if (!buffer)
        return;
    Stream *stream = g_new0(Stream, 1);
    stream->name = g_strdup(name);
    stream->buffer = buffer;
    stream->trace = trace;
    g_hash_table_insert(set->known, stream->name, stream);
    g_ptr_array_add(channel, stream);
}

gboolean buffer_set_update(BufferSet *set)
{
    g_autoptr(GPtrArray) traces = directory_find_traces(set->root);
    for (guint i = 0; i < traces->len; i++) {
        const Trace *trace = add_trace(set, traces->pdata[i]);
        g_autoptr(GPtrArray) files = directory_list(traces->pdata[i]);
        for (guint j = 0; j < files->len; j++)
            add_stream(set, trace, files->pdata[j]);
    }
    return set->markers->len > 0;
}

gboolean buffer_set_take_alert(BufferSet *set)
{
    gboolean has_moved = FALSE;
    for (guint i = 0; i < set->alerts->len; i++) {
        Stream *stream = set->alerts->pdata[i];
        gulong position = lttng_buffer_position(stream->buffer);
        has_moved |=
            position != stream->seen && lttng_buffer_ends_with_event(stream->buffer, position);
        stream->seen = position;
    }
    return has_moved;
}

static gint64 earliest_obstruction(const GPtrArray *channel)
{
    gint64 earliest = G_MAXINT64;
    for (guint i = 0; i < channel->len; i++) {
        Stream *stream = channel->pdata[i];
        gulong obstacle;
        if (!lttng_buffer_find_obstacle(stream->buffer, &obstacle)) {
            stream->obstructed_since = 0;
            continue;
        }
        if (!stream->obstructed_since || obstacle != stream->obstacle)
            stream->obstructed_since = clock_now();
        stream->obstacle = obstacle;
        earliest = MIN(earliest, stream->obstructed_since);
    }
    return earliest;
}

gint64 buffer_set_obstructed_since(BufferSet *set)
{
    gint64 markers = earliest_obstruction(set->markers), alerts = earliest_obstruction(set->alerts);
    return MIN(markers, alerts) == G_MAXINT64 ? 0 : MIN(markers, alerts);
}

gboolean buffer_set_is_blocked(const BufferSet *set)
{
    for (guint i = 0; i < set->markers->len; i++)
        if (lttng_buffer_is_blocked(((Stream *)set->markers->pdata[i])->buffer))
            return TRUE;
    return FALSE;
}

gboolean buffer_set_has_consumer_failed(const BufferSet *set, const char *directory)
{
    for (guint i = 0; i < set->markers->len; i++) {
        const Stream *stream = set->markers->pdata[i];
        g_autofree char *path = g_build_filename(directory, stream->name, NULL);
        if (lttng_buffer_has_finished_more(stream->buffer, trace_count_packets(path)))
            return TRUE;
    }
    return FALSE;
}

static gboolean save_metadata(const Trace *trace, const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, trace->name, NULL);
    return trace_save_metadata(path, trace->metadata, error);
}

void buffer_set_save_metadata(const BufferSet *set, const char *directory)
{
    for (guint i = 0; i < set->traces->len; i++)
        save_metadata(set->traces->pdata[i], directory, NULL);
}

static EventSizes *read_event_sizes(const Trace *trace)
{
    g_autofree char *text = trace_read_metadata(trace->metadata, NULL);
    return text ? event_sizes_parse(text) : NULL;
}

static gboolean save_stream(const Stream *stream, const char *directory, gint64 deadline,
                            Saved *saved, GError **error)
{
    while (!lttng_buffer_is_settled(stream->buffer, stream->seen) && clock_now() < deadline)
        g_usleep(200);
    g_autoptr(EventSizes) sizes = lttng_buffer_is_settled(stream->buffer, stream->seen)
                                      ? NULL
                                      : read_event_sizes(stream->trace);
    BufferContents contents;
    lttng_buffer_copy(stream->buffer, stream->seen, sizes, &contents);
    g_autoptr(GPtrArray) packets = contents.packets;
    saved->complete_since = MAX(saved->complete_since, contents.complete_since);
    saved->costs.unfinished += contents.costs.unfinished;
    saved->costs.cut += contents.costs.cut;
    saved->costs.doubted += contents.costs.doubted;
    saved->costs.uncounted += contents.costs.uncounted;
    saved->sub_buffer_size = contents.sub_buffer_size;
    g_autofree char *path = g_build_filename(directory, stream->name, NULL);
    return packets->len == 0 ||
           (save_metadata(stream->trace, directory, error) && trace_append(path, packets, error));
}

gboolean buffer_set_save(BufferSet *set, const char *directory, Saved *saved, GError **error)
{
    buffer_set_update(set);
    for (guint i = 0; i < set->markers->len; i++) {
        Stream *stream = set->markers->pdata[i];
        stream->seen = lttng_buffer_position(stream->buffer);
    }
    gint64 deadline = clock_now() + SETTLING_TIME;
    for (guint i = 0; i < set->markers->len; i++)
        if (!save_stream(set->markers->pdata[i], directory, deadline, saved, error))
            return FALSE;
    return TRUE;
}

void buffer_set_mark_consumed(BufferSet *set)
{
    const GPtrArray *channels[] = {set->markers, set->alerts};
    for (gsize i = 0; i < G_N_ELEMENTS(channels); i++)
        for (guint j = 0; j < channels[i]->len; j++)
            lttng_buffer_mark_consumed(((Stream *)channels[i]->pdata[j])->buffer);
}
