/*
 * A marker call writes to the earlier session first, and reads the clock for each. So from a
 * thread's first event in the later session on, all that it has in the earlier one are copies. So
 * is the event just before that time, if it has the same fields. A marker without an id can also
 * have the same fields because the thread repeated it, which is why such a removal is counted.
 */
#include "overlap.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer-set.h"
#include "event-record.h"
#include "trace-append.h"
#include "viewer/format/directory.h"
#include "viewer/record/clock.h"
#include "viewer/record/ctf/ctf-metadata.h"

/* For so long a thread may be kept from its core between the two copies. */
#define LONGEST_CALL ((guint64)SECOND)

typedef struct {
    guint32 pid;
    guint64 first_time; /* these two are of its first event in the later session */
    GBytes *first_fields;
    guint64 time_before; /* these three are of its last event up to then in the earlier one */
    gboolean is_alike, has_id;
    gboolean goes_on; /* in the earlier one, after `first_time` */
} Thread;

typedef struct {
    const EventSizes *sizes;
    GHashTable *threads; /* by tid */
    guint64 begin;       /* the time of the later session's first event */
    guint64 from, until; /* only the packets that reach into this time are visited */
    GByteArray *kept;
    gboolean has_failed;
} Walk;

typedef void (*Visitor)(Walk *walk, const guint8 *packet, const EventRecord *record);

static void thread_free(void *thread)
{
    g_clear_pointer(&((Thread *)thread)->first_fields, g_bytes_unref);
    g_free(thread);
}

static Thread *find_thread(const Walk *walk, const EventRecord *record)
{
    return g_hash_table_lookup(walk->threads, GUINT_TO_POINTER(record->tid));
}

static void note_first(Walk *walk, const guint8 *packet, const EventRecord *record)
{
    walk->begin = MIN(walk->begin, record->time);
    walk->until = walk->begin + LONGEST_CALL;
    const Thread *known = find_thread(walk, record);
    if (known && known->first_time <= record->time)
        return;
    Thread thread = {record->pid, record->time,
                     .first_fields =
                         g_bytes_new(packet + record->fields, record->end - record->fields)};
    g_hash_table_insert(walk->threads, GUINT_TO_POINTER(record->tid),
                        g_memdup2(&thread, sizeof thread));
}

/* Padding holds what an earlier lap left there, so span ids are compared where there are any. */
static gboolean has_fields_of(const guint8 *packet, const EventRecord *record, GBytes *other)
{
    gsize size;
    const guint8 *theirs = g_bytes_get_data(other, &size);
    gsize at = record->shape->id_at;
    return size == record->end - record->fields &&
           memcmp(packet + record->fields + at, theirs + at, at ? sizeof(guint64) : size) == 0;
}

static void note_last(Walk *walk, const guint8 *packet, const EventRecord *record)
{
    Thread *thread = find_thread(walk, record);
    if (!thread || thread->pid != record->pid || record->time < thread->time_before)
        return;
    if (record->time > thread->first_time) {
        thread->goes_on = TRUE;
        return;
    }
    thread->time_before = record->time;
    thread->is_alike = has_fields_of(packet, record, thread->first_fields);
    thread->has_id = record->shape->id_at != 0;
}

static void keep_unless_copy(Walk *walk, const guint8 *packet, const EventRecord *record)
{
    const Thread *thread = find_thread(walk, record);
    gboolean is_copy = thread && thread->pid == record->pid &&
                       (record->time > thread->first_time ||
                        (record->time == thread->time_before && thread->is_alike));
    if (!is_copy)
        event_record_append(record, walk->sizes, packet, walk->kept);
}

/* With `walk->kept`, that becomes the packet's content. The packet keeps its size in the file. */
static void visit_packet(Walk *walk, guint8 *packet, Visitor visit)
{
    PacketHeader *header = (PacketHeader *)packet;
    gsize size = header->content_size / 8;
    if (walk->kept)
        g_byte_array_append(g_byte_array_set_size(walk->kept, 0), packet, sizeof *header);
    EventRecord record = {.end = sizeof *header, .time = header->timestamp_begin};
    while (record.end < size) {
        if (!event_record_read(&record, walk->sizes, packet, size, record.end, record.time)) {
            walk->has_failed = TRUE;
            return;
        }
        visit(walk, packet, &record);
    }
    if (walk->kept && walk->kept->len < size) {
        memcpy(packet, walk->kept->data, walk->kept->len);
        header->content_size = (guint64)walk->kept->len * 8;
    }
}

static void visit_stream(Walk *walk, const char *path, Visitor visit)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        walk->has_failed = TRUE;
        return;
    }
    gsize size = lseek(fd, 0, SEEK_END);
    guint8 *data = size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    if (data == MAP_FAILED) {
        walk->has_failed |= size > 0;
        return;
    }
    for (gsize at = 0; size - at >= sizeof(PacketHeader);) {
        const PacketHeader *header = (const PacketHeader *)(data + at);
        if (header->magic != PACKET_MAGIC || header->content_size / 8 < sizeof *header ||
            header->content_size > header->packet_size || header->packet_size / 8 > size - at ||
            header->timestamp_begin > walk->until)
            break;
        if (header->timestamp_end >= walk->from)
            visit_packet(walk, data + at, visit);
        at += header->packet_size / 8;
    }
    munmap(data, size);
}

static void visit_trace(Walk *walk, const char *trace, Visitor visit)
{
    g_autofree char *metadata = ctf_metadata_load(trace);
    g_autoptr(EventSizes) sizes = metadata ? event_sizes_parse(metadata) : NULL;
    g_autoptr(GPtrArray) files = directory_list(trace);
    walk->sizes = sizes;
    walk->has_failed |= !sizes;
    for (guint i = 0; sizes && i < files->len; i++) {
        if (!g_str_has_prefix(path_last_part(files->pdata[i]), MARKER_CHANNEL))
            continue;
        if (walk->kept)
            trace_remove_index(files->pdata[i]);
        visit_stream(walk, files->pdata[i], visit);
    }
}

static void count_doubts(const Walk *walk, OverlapCosts *costs)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, walk->threads);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const Thread *thread = value;
        if (thread->is_alike && !thread->has_id && !thread->goes_on) {
            costs->doubted++;
            costs->doubted_pid = thread->pid;
        }
    }
}

static void remove_from_trace(const char *earlier, const char *later, OverlapCosts *costs)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    g_autoptr(GByteArray) kept = g_byte_array_new();
    Walk walk = {.threads = threads, .begin = G_MAXUINT64, .until = G_MAXUINT64};
    visit_trace(&walk, later, note_first);
    if (g_hash_table_size(threads) > 0) {
        walk.from = walk.begin - MIN(walk.begin, LONGEST_CALL);
        walk.until = G_MAXUINT64;
        visit_trace(&walk, earlier, note_last);
        walk.kept = kept;
        visit_trace(&walk, earlier, keep_unless_copy);
        count_doubts(&walk, costs);
    }
    costs->has_failed |= walk.has_failed;
}

void overlap_remove(const char *earlier, const char *later, OverlapCosts *costs)
{
    g_autoptr(GPtrArray) traces = directory_find_traces(later);
    for (guint i = 0; i < traces->len; i++) {
        const char *trace = traces->pdata[i];
        g_autofree char *counterpart = g_build_filename(earlier, trace + strlen(later), NULL);
        if (g_file_test(counterpart, G_FILE_TEST_IS_DIR))
            remove_from_trace(counterpart, trace, costs);
    }
}
