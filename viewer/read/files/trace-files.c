#include "trace-files.h"

#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"

#define SCHEDULER_PREFIX RECORDING_KERNEL "/scheduler_"

TraceFiles trace_files_open(const char *recording, GPtrArray *warnings)
{
    return (TraceFiles){recording, warnings,
                        manifest_exists(recording) ? manifest_load(recording, NULL) : NULL, NULL};
}

void trace_files_clear(TraceFiles *files)
{
    g_clear_pointer(&files->manifest, manifest_free);
}

const char *trace_files_show(const TraceFiles *files, const char *path)
{
    path += strlen(files->recording);
    return *path ? path + strspn(path, "/") : "the trace";
}

gboolean trace_files_load_metadata(const TraceFiles *files, const char *trace, Metadata **metadata,
                                   GError **error)
{
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL);
    g_autofree char *data = NULL;
    gsize size;
    if (!g_file_get_contents(path, &data, &size, error))
        return FALSE;
    g_autoptr(GError) damage = NULL;
    *metadata = metadata_parse((guint8 *)data, size, &damage);
    if (!*metadata)
        g_ptr_array_add(files->warnings,
                        g_strdup_printf("All of %s is left out: %s.",
                                        trace_files_show(files, trace), damage->message));
    else if ((*metadata)->was_cut)
        g_ptr_array_add(
            files->warnings,
            g_strdup_printf("%s is cut or damaged: it is read up to its last whole declaration.",
                            trace_files_show(files, path)));
    return TRUE;
}

GPtrArray *trace_files_list_streams(const char *trace)
{
    g_autoptr(GPtrArray) paths = directory_list(trace);
    GPtrArray *streams = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++) {
        const char *name = path_last_part(paths->pdata[i]);
        if (name[0] != '.' && !g_str_has_prefix(name, TRACE_METADATA) &&
            g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(streams, g_steal_pointer(&paths->pdata[i]));
    }
    return streams;
}

static gboolean is_named(const void *file, const void *name)
{
    return g_str_equal(((const StreamFile *)file)->name, name);
}

/* The manifest has each file's size. A file that is shorter now, or has gone, gives a loss. */
static void lose_missing_parts(const TraceFiles *files, const char *trace, GPtrArray *streams)
{
    const Manifest *manifest = files->manifest;
    gboolean is_kernel = g_str_equal(trace_files_show(files, trace), RECORDING_KERNEL);
    for (guint i = 0, place; manifest && i < manifest->files->len; i++) {
        const ManifestFile *listed = &g_array_index(manifest->files, ManifestFile, i);
        if (!g_ptr_array_find_with_equal_func(streams, listed->name, is_named, &place)) {
            if (is_kernel && g_str_has_prefix(listed->name, SCHEDULER_PREFIX))
                g_ptr_array_add(streams, stream_file_new(listed->name));
        } else if (((StreamFile *)streams->pdata[place])->size < listed->size) {
            stream_file_lose_end(streams->pdata[place]);
        }
    }
}

static gint64 find_start(const GPtrArray *streams)
{
    gint64 start = END_OF_TIME;
    for (guint i = 0; i < streams->len; i++) {
        const GArray *packets = ((StreamFile *)streams->pdata[i])->packets;
        start = packets->len ? MIN(start, g_array_index(packets, Packet, 0).begin) : start;
    }
    return start;
}

/*
 * Any thread could have run on a core whose first events have gone. The losses begin just after the
 * trace does, since its first event says what kind of recording it is.
 */
static void lose_schedulers_starts(GPtrArray *streams, const TraceLayout *layout)
{
    const StreamLayout *scheduler = trace_layout_find_stream(layout, STREAM_SCHEDULER);
    gint64 start = find_start(streams);
    for (guint i = 0; scheduler && start < END_OF_TIME && i < streams->len; i++) {
        StreamFile *file = streams->pdata[i];
        gboolean lacks_start = !file->mapping || (file->cause && file->damaged_at == 0);
        if (!lacks_start || !g_str_has_prefix(file->name, SCHEDULER_PREFIX))
            continue;
        if (!file->layout) {
            file->layout = scheduler;
            file->instance = G_MAXUINT64 - i;
        }
        guint64 cpu = g_ascii_strtoull(file->name + strlen(SCHEDULER_PREFIX), NULL, 10);
        stream_file_lose_start(file, start + 1, (int)MIN(cpu, G_MAXINT16));
    }
}

static const Packet *find_last_packet(const StreamFile *file)
{
    const GArray *packets = file->packets;
    return packets->len ? &g_array_index(packets, Packet, packets->len - 1) : NULL;
}

/* The recorder's last event is cvviz_end: an id, a time and a pid. */
static gboolean has_end_event(const StreamFile *file)
{
    enum { SIZE = 1 + sizeof(gint64) + sizeof(gint32) };
    const Packet *last = find_last_packet(file);
    if (!last || !last->events || last->events_end - last->events < SIZE)
        return FALSE;
    const guint8 *event = last->events_end - SIZE;
    const EventLayout *kind = file->layout->events[*event];
    return kind && kind->is_known && kind->prototype.type == EVENT_END &&
           memcmp(event + 1, &last->end, sizeof last->end) == 0;
}

/* By CPU. A ring that was not finished has a file for each chunk. */
static GHashTable *find_last_scheduler_files(const GPtrArray *streams)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < streams->len; i++) {
        StreamFile *file = streams->pdata[i];
        const Packet *last = find_last_packet(file);
        if (!last || !g_str_has_prefix(file->name, SCHEDULER_PREFIX))
            continue;
        const StreamFile *other = g_hash_table_lookup(files, GINT_TO_POINTER(last->cpu));
        if (!other || find_last_packet(other)->end < last->end)
            g_hash_table_insert(files, GINT_TO_POINTER(last->cpu), file);
    }
    return files;
}

/*
 * If the recorder was killed or the disk filled, each stream stops at its own time, and markers may
 * go on. A quiet CPU's stream is complete for longer than it shows, since all are flushed together.
 */
static void lose_unfinished_ends(GPtrArray *streams, const TraceLayout *layout)
{
    const gint64 longest_unflushed = 1000000000;
    gint64 end = -1;
    for (guint i = 0; i < streams->len; i++) {
        const Packet *last = find_last_packet(streams->pdata[i]);
        if (has_end_event(streams->pdata[i]))
            return;
        end = last && last->end < END_OF_TIME ? MAX(end, last->end) : end;
    }
    g_autoptr(GHashTable) by_cpu = find_last_scheduler_files(streams);
    g_autoptr(GList) files = g_hash_table_get_values(by_cpu);
    for (GList *link = files; link; link = link->next)
        stream_file_lose_after(link->data, end - longest_unflushed);
    const StreamLayout *scheduler = trace_layout_find_stream(layout, STREAM_SCHEDULER);
    if (!scheduler || end < 0)
        return;
    StreamFile *all_cpus = stream_file_new(SCHEDULER_PREFIX);
    all_cpus->layout = scheduler;
    all_cpus->instance = G_MAXUINT64 - streams->len;
    stream_file_lose_start(all_cpus, end + 1, -1);
    g_ptr_array_add(streams, all_cpus);
}

gboolean trace_files_is_recorders(const TraceFiles *files, const char *trace,
                                  const Metadata *metadata)
{
    return g_str_equal(trace_files_show(files, trace), RECORDING_KERNEL) &&
           strstr(metadata->text, "tracer_name = \"cvviz\"");
}

/* Definitions are dated back to the recording's start, and any later event may use them. */
static gboolean is_dated_back(const char *name)
{
    return g_str_has_prefix(name, RECORDING_KERNEL "/symbols_") ||
           g_str_has_prefix(name, RECORDING_KERNEL "/namespaces_");
}

static StreamFile *open_stream(const TraceFiles *files, const char *path, const TraceLayout *layout,
                               GError **error)
{
    const char *name = trace_files_show(files, path);
    Bookmarks *bookmarks = is_dated_back(name) ? NULL : files->bookmarks;
    gsize offset = bookmarks ? GPOINTER_TO_SIZE(g_hash_table_lookup(bookmarks->offsets, name)) : 0;
    StreamFile *file = stream_file_open(path, name, layout, offset, error);
    if (!file || !bookmarks || !find_last_packet(file))
        return file;
    g_hash_table_insert(bookmarks->offsets, g_strdup(name),
                        GSIZE_TO_POINTER(stream_file_skip_to(file, bookmarks->wanted_from)));
    if (g_str_has_prefix(name, RECORDING_KERNEL "/session_"))
        bookmarks->written_until = find_last_packet(file)->end;
    return file;
}

GPtrArray *trace_files_open_streams(const TraceFiles *files, const char *trace,
                                    const TraceLayout *layout, GError **error)
{
    g_autoptr(GPtrArray) paths = trace_files_list_streams(trace);
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_file_free);
    for (guint i = 0; i < paths->len; i++) {
        StreamFile *file = open_stream(files, paths->pdata[i], layout, error);
        if (!file)
            return NULL;
        if (file->size > 0)
            g_ptr_array_add(streams, file);
        else
            stream_file_free(file);
    }
    lose_missing_parts(files, trace, streams);
    lose_schedulers_starts(streams, layout);
    if (!files->bookmarks && manifest_exists(files->recording) &&
        g_str_equal(trace_files_show(files, trace), RECORDING_KERNEL))
        lose_unfinished_ends(streams, layout);
    return g_steal_pointer(&streams);
}

gboolean trace_files_fail_as_empty(const TraceFiles *files, GError **error)
{
    return fail(error,
                "%s holds no readable trace. %s%sGive a whole directory that cvviz record "
                "or LTTng wrote.",
                files->recording, files->warnings->len ? (char *)files->warnings->pdata[0] : "",
                files->warnings->len ? " " : "");
}
