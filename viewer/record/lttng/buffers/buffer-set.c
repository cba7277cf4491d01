#include "buffer-set.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "trace-append.h"
#include "viewer/format/directory.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"
#include "viewer/record/clock.h"
#include "viewer/record/lttng/shared-memory.h"
#include "viewer/record/lttng/version.h"

/* For a thread that has lost its core inside a marker call to get it back. */
#define SETTLING_TIME (100 * MILLISECOND)

/* A name is a path below the root. The consumer writes to the same one below its output. */
typedef struct {
    char *name;
    int metadata;     /* the text that the daemon keeps beside the buffers */
    off_t saved_size; /* of that text */
    LttngVersion version;
    gboolean has_foreign_buffers;
    gboolean has_events; /* remembered, so that the metadata is not parsed for every stream */
} Trace;

typedef struct {
    char *name;
    Trace *trace;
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

static Trace *add_trace(BufferSet *set, const char *path)
{
    Trace *trace = g_hash_table_lookup(set->known, path + strlen(set->root));
    if (trace)
        return trace;
    g_autofree char *metadata = g_build_filename(path, TRACE_METADATA, NULL);
    trace = g_new0(Trace, 1);
    trace->name = g_strdup(path + strlen(set->root));
    trace->metadata = open(metadata, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    /* An event that the daemon has no room to declare is not recorded. */
    fallocate(trace->metadata, FALLOC_FL_KEEP_SIZE, 0, METADATA_ROOM);
    g_hash_table_insert(set->known, trace->name, trace);
    g_ptr_array_add(set->traces, trace);
    return trace;
}

/* The daemon has written the version before it makes a buffer's file. */
static LttngBuffer *open_buffer(Trace *trace, const char *path)
{
    g_autofree char *text =
        trace->version.major ? NULL : trace_read_metadata(trace->metadata, NULL);
    if (text)
        trace->version = lttng_version_in_metadata(text);
    gboolean is_foreign;
    LttngBuffer *buffer =
        lttng_buffer_open(path, lttng_version_is_known(trace->version), &is_foreign);
    trace->has_foreign_buffers |= is_foreign;
    return buffer;
}

static void add_stream(BufferSet *set, Trace *trace, const char *path)
{
    const char *file = path_last_part(path), *name = path + strlen(set->root);
    GPtrArray *channel = g_str_has_prefix(file, MARKER_CHANNEL)  ? set->markers
                         : g_str_has_prefix(file, ALERT_CHANNEL) ? set->alerts
                                                                 : NULL;
    LttngBuffer *buffer =
        channel && !g_hash_table_contains(set->known, name) ? open_buffer(trace, path) : NULL;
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
        Trace *trace = add_trace(set, traces->pdata[i]);
        g_autoptr(GPtrArray) files = directory_list(traces->pdata[i]);
        for (guint j = 0; j < files->len; j++)
            add_stream(set, trace, files->pdata[j]);
    }
    return set->markers->len > 0 || buffer_set_is_foreign(set);
}

gboolean buffer_set_is_foreign(const BufferSet *set)
{
    for (guint i = 0; i < set->traces->len; i++)
        if (((const Trace *)set->traces->pdata[i])->has_foreign_buffers)
            return TRUE;
    return FALSE;
}

void buffer_set_describe_doubts(const BufferSet *set, GString *warnings)
{
    for (guint i = 0; i < set->traces->len; i++) {
        const Trace *trace = set->traces->pdata[i];
        if (trace->version.major && !lttng_version_is_known(trace->version))
            g_string_append_printf(warnings,
                                   "This is LTTng %u.%u, and cvviz knows " LTTNG_KNOWN_VERSIONS,
                                   trace->version.major, trace->version.minor);
        else if (trace->has_foreign_buffers)
            g_string_append(warnings, "cvviz cannot read some of LTTng's buffers, such as those of "
                                      "a 32-bit program");
        else
            continue;
        g_string_append(warnings, ". Markers may be missing from a ring, or if a program was "
                                  "killed inside a marker call.\n");
        return;
    }
}

guint64 buffer_set_count_discarded(const BufferSet *set)
{
    guint64 count = 0;
    for (guint i = 0; i < set->markers->len; i++)
        count += lttng_buffer_count_discarded(((Stream *)set->markers->pdata[i])->buffer);
    return count;
}

gboolean buffer_set_set_closed(BufferSet *set, gboolean is_closed)
{
    gboolean is_done = set->markers->len > 0 && !buffer_set_is_foreign(set);
    for (guint i = 0; i < set->markers->len; i++)
        is_done &= lttng_buffer_set_closed(((Stream *)set->markers->pdata[i])->buffer, is_closed);
    return is_done;
}

/* The session enables markers alone, and LTTng declares an event when a program registers it. */
static gboolean declares_events(Trace *trace)
{
    if (trace->has_events)
        return TRUE;
    g_autofree char *text = trace_read_metadata(trace->metadata, NULL);
    g_autoptr(Schema) schema = text ? schema_parse(text, NULL) : NULL;
    for (guint i = 0; schema && i < schema->blocks->len; i++)
        trace->has_events |=
            g_str_equal(g_array_index(schema->blocks, TsdlMember, i).name, "event");
    /* A trace whose metadata we cannot read may have markers, so it is kept. */
    return !schema || trace->has_events;
}

gboolean buffer_set_is_unused(const BufferSet *set)
{
    for (guint i = 0; i < set->traces->len; i++)
        if (declares_events(set->traces->pdata[i]))
            return FALSE;
    return set->traces->len > 0;
}

void buffer_set_remove_unused(const BufferSet *set, const char *directory)
{
    for (guint i = 0; i < set->traces->len; i++) {
        Trace *trace = set->traces->pdata[i];
        if (declares_events(trace))
            continue;
        g_autofree char *path = g_build_filename(directory, trace->name, NULL);
        directory_remove(path);
        for (char *slash; (slash = strrchr(path + strlen(directory) + 1, '/'));) {
            *slash = '\0';
            rmdir(path);
        }
    }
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

void buffer_set_save_new_metadata(BufferSet *set, const char *directory)
{
    for (guint i = 0; i < set->traces->len; i++) {
        Trace *trace = set->traces->pdata[i];
        off_t size = lseek(trace->metadata, 0, SEEK_END);
        if (size > trace->saved_size && save_metadata(trace, directory, NULL))
            trace->saved_size = size;
    }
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
    guint64 discarded = lttng_buffer_count_discarded(stream->buffer);
    if (packets->len == 0)
        return discarded == 0 || trace_count_packets(path) == 0 ||
               trace_append(path, packets, discarded, error);
    /* Nothing counts what the consumer took and could not write, so the stream ends before it. */
    if (!contents.costs.cut && trace_would_skip(path, packets))
        g_ptr_array_set_size(packets, 0);
    return !declares_events(stream->trace) || (save_metadata(stream->trace, directory, error) &&
                                               trace_append(path, packets, discarded, error));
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
