#include "direct.h"

#include <string.h>

#include "cache-line.h"
#include "cursor.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/heap.h"
#include "viewer/read/files/trace-files.h"

typedef struct {
    const TraceLayout *trace;
    guint trace_number;
    StreamFile *file;
} Source;

/* A cursor's place in the heap. */
typedef struct {
    gint64 time;
    Cursor *cursor;
} Entry;

struct DirectReader {
    GPtrArray *layouts, *files, *warnings;
    Cursor *cursors; /* in the order that settles a tie */
    guint cursor_count;
    Entry *heap;
    guint heap_size;
    Wording wordings[1 << WORDING_BITS];
};

static gboolean refuse(const TraceFiles *files, const char *trace, const GError *cause,
                       GError **error)
{
    g_set_error(error, CV_ERROR, CV_ERROR_REFUSED,
                "the direct reader cannot read %s: %s. Use --reader babeltrace.",
                trace_files_show(files, trace), cause->message);
    return FALSE;
}

static gboolean add_trace(DirectReader *reader, const TraceFiles *files, const char *trace,
                          GArray *sources, GError **error)
{
    g_autoptr(Metadata) metadata = NULL;
    if (!trace_files_load_metadata(files, trace, &metadata, error))
        return FALSE;
    if (!metadata)
        return TRUE;
    g_autoptr(GError) cause = NULL;
    TraceLayout *layout = trace_layout_new(metadata->text, &cause);
    if (!layout)
        return refuse(files, trace, cause, error);
    g_ptr_array_add(reader->layouts, layout);

    GPtrArray *streams = trace_files_open_streams(files, trace, layout, error);
    if (!streams)
        return FALSE;
    for (guint i = 0; i < streams->len; i++) {
        StreamFile *file = streams->pdata[i];
        if (file->layout)
            g_array_append_vals(sources, &(Source){layout, reader->layouts->len, file}, 1);
    }
    g_ptr_array_extend_and_steal(reader->files, streams);
    return TRUE;
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Of events at one instant, babeltrace2 puts first the lower UUID, stream class and stream. */
static int compare_streams(const Source *left, const Source *right)
{
    int order =
        memcmp(left->trace->signature, right->trace->signature, sizeof left->trace->signature);
    order = order ? order : COMPARE(left->file->layout->id, right->file->layout->id);
    order = order ? order : COMPARE(left->file->instance, right->file->instance);
    return order ? order : COMPARE(left->trace_number, right->trace_number);
}

static int compare_sources(const void *a, const void *b)
{
    const Source *left = a, *right = b;
    const Packet *one = (Packet *)left->file->packets->data,
                 *other = (Packet *)right->file->packets->data;
    int order = compare_streams(left, right);
    order = order ? order : COMPARE(one->begin, other->begin);
    return order ? order : COMPARE(one->sequence_number, other->sequence_number);
}

static gboolean comes_before(Entry one, Entry other)
{
    return one.time < other.time || (one.time == other.time && one.cursor < other.cursor);
}

DEFINE_HEAP(heap, Entry, comes_before)

static void start_cursors(DirectReader *reader, GArray *sources)
{
    g_array_sort(sources, compare_sources);
    reader->cursors = cache_lines_new(sources->len * sizeof(Cursor));
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        reader->cursor_count += i == 0 || compare_streams(source - 1, source) != 0;
        cursor_add_file(&reader->cursors[reader->cursor_count - 1], source->file);
    }
    reader->heap = cache_lines_new(reader->cursor_count * sizeof(Entry));
    for (Cursor *cursor = reader->cursors; cursor < reader->cursors + reader->cursor_count;
         cursor++) {
        cursor->wordings = reader->wordings;
        if (cursor_advance(cursor))
            reader->heap[reader->heap_size++] = (Entry){cursor->time, cursor};
    }
    heap_build(reader->heap, reader->heap_size);
}

DirectReader *direct_reader_open(const char *recording, GError **error)
{
    return direct_reader_resume(recording, NULL, error);
}

DirectReader *direct_reader_resume(const char *recording, Bookmarks *bookmarks, GError **error)
{
    g_autoptr(DirectReader) reader = cache_lines_new(sizeof *reader);
    reader->layouts = g_ptr_array_new_with_free_func((GDestroyNotify)trace_layout_free);
    reader->files = g_ptr_array_new_with_free_func((GDestroyNotify)stream_file_free);
    reader->warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(Source));
    g_auto(TraceFiles) files = trace_files_open(recording, reader->warnings);
    files.bookmarks = bookmarks;
    g_autoptr(GPtrArray) traces = directory_find_traces(recording);
    for (guint i = 0; i < traces->len; i++)
        if (!add_trace(reader, &files, traces->pdata[i], sources, error))
            return NULL;
    if (sources->len == 0) {
        g_autoptr(GPtrArray) warnings = direct_reader_list_warnings(reader);
        trace_files_fail_as_empty(&(TraceFiles){.recording = recording, .warnings = warnings},
                                  error);
        return NULL;
    }
    start_cursors(reader, sources);
    return g_steal_pointer(&reader);
}

void direct_reader_free(DirectReader *reader)
{
    if (!reader)
        return;
    for (guint i = 0; i < reader->cursor_count; i++)
        cursor_clear(&reader->cursors[i]);
    g_free(reader->cursors);
    g_free(reader->heap);
    g_ptr_array_unref(reader->warnings);
    g_ptr_array_unref(reader->files);
    g_ptr_array_unref(reader->layouts);
    g_free(reader);
}

gboolean direct_reader_fill(DirectReader *reader, EventBlock *block)
{
    Entry *heap = reader->heap;
    Event *event = block->events;
    char *texts = block->texts;
    while (reader->heap_size > 0 && event < block->events + EVENT_BLOCK_SIZE &&
           texts + CURSOR_TEXT_ROOM <= block->texts + sizeof block->texts) {
        Cursor *cursor = heap->cursor;
        Entry next = cursor_take(cursor, &event, &texts) ? (Entry){cursor->time, cursor}
                                                         : heap[--reader->heap_size];
        heap_replace_first(heap, reader->heap_size, next);
    }
    block->count = event - block->events;
    block->text_size = texts - block->texts;
    return block->count > 0;
}

GPtrArray *direct_reader_list_warnings(const DirectReader *reader)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < reader->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(reader->warnings->pdata[i]));
    for (guint i = 0; i < reader->files->len; i++)
        stream_file_warn(reader->files->pdata[i], warnings);
    return warnings;
}
