#include "lttng-buffer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "packet-repair.h"
#include "viewer/record/clock.h"

/* Versions 0.0 and 1.0 of the description. Each `_at` is the offset of a word or of an array. */
typedef struct __attribute__((packed)) {
    guint8 magic[16];
    guint64 length;
    guint16 byte_order, major, minor;
    guint8 word_size, tracer;
    guint32 reserved_at, consumed_at;
    guint32 commits_at, whole_at; /* a record for each sub-buffer, and a word in it */
    guint32 slots_at, storage_number_at;
    guint32 storages_at, pages_at, data_at;
    guint32 content_size_at, packet_size_at;
    guint8 widths[8];
    guint32 commit_stride, slot_stride, storage_stride;
    guint64 size, sub_buffer_size, sub_buffers;
    guint32 discards;
} Layout;

/*
 * Words that the description leaves out. They are used only with a release that we know
 * (version.h): all that is committed in a sub-buffer, and the size of its contents.
 */
enum { COMMITTED_AT = 0, WHOLE_AT = sizeof(gulong) };
enum { DATA_SIZE_AT = 3 * sizeof(gulong), DATA_AT = 5 * sizeof(gulong) };

/* These are in words after the consumer's position. LTTng counts three causes of a discard. */
enum { DISABLED_WORD = 1, SLOTS_WORD = 4, DISCARD_CAUSES = 3 };

/* What differs between the major versions of the description. */
typedef struct {
    guint discarded_word;
    gboolean has_one_writer; /* in a sub-buffer at a time, so that nothing follows a hole */
    gboolean has_spare;      /* the consumer swaps it for the sub-buffer that it reads */
} Version;

static const Version versions[] = {
    {.discarded_word = 30},                                            /* LTTng 2.13 and 2.14 */
    {.discarded_word = 28, .has_one_writer = TRUE, .has_spare = TRUE}, /* LTTng 2.15 */
};

/* The program can write to all of the memory, so the layout is a copy and offsets are checked. */
struct LttngBuffer {
    Layout layout;
    guint8 *memory;
    const Version *version;
    gboolean knows_internals;
};

/* LTTng writes it when the buffer has its memory, and the rest of the description just after. */
static gboolean is_described(const Layout *layout)
{
    static const guint8 magic[] = {0x17, 0x7b, 0xf1, 0x77, 0xbf};
    for (gsize i = 0; i < sizeof layout->magic; i++)
        if (layout->magic[i] != magic[i % sizeof magic])
            return FALSE;
    return layout->word_size != 0;
}

static gboolean is_of_known_version(const Layout *layout)
{
    return layout->byte_order == 0x1234 && layout->major < G_N_ELEMENTS(versions) &&
           layout->minor == 0 && layout->word_size == sizeof(gulong);
}

static gboolean is_consistent(const Layout *layout, guint64 file_size)
{
    return layout->length <= file_size &&
           layout->content_size_at == offsetof(PacketHeader, content_size) &&
           layout->consumed_at + 2 * sizeof(gulong) <= layout->length &&
           layout->sub_buffer_size > sizeof(PacketHeader) && layout->sub_buffers > 1 &&
           layout->size <= layout->length &&
           layout->size / layout->sub_buffers == layout->sub_buffer_size;
}

/* It acquires the bytes that a commit has released. */
static gulong word_at(const LttngBuffer *buffer, guint64 offset)
{
    if (offset % sizeof(gulong) || offset > buffer->layout.length - sizeof(gulong))
        return 0;
    return __atomic_load_n((gulong *)(void *)(buffer->memory + offset), __ATOMIC_ACQUIRE);
}

static gulong word_after_consumed(const LttngBuffer *buffer, guint index)
{
    return word_at(buffer, buffer->layout.consumed_at + index * sizeof(gulong));
}

/* Whether the described words are where they would be beside those that are not described. */
static gboolean has_usual_internals(const LttngBuffer *buffer)
{
    const Layout *layout = &buffer->layout;
    return layout->whole_at == WHOLE_AT && layout->data_at == DATA_AT &&
           word_after_consumed(buffer, SLOTS_WORD) == layout->slots_at;
}

LttngBuffer *lttng_buffer_open(const char *path, gboolean is_known_release, gboolean *is_foreign)
{
    *is_foreign = FALSE;
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    g_autofree LttngBuffer *buffer = g_new(LttngBuffer, 1);
    Layout *layout = &buffer->layout;
    struct stat file;
    buffer->memory = MAP_FAILED;
    if (read(fd, layout, sizeof *layout) == sizeof *layout && is_described(layout)) {
        *is_foreign = !is_of_known_version(layout);
        if (!*is_foreign && fstat(fd, &file) == 0 && is_consistent(layout, file.st_size))
            buffer->memory = mmap(NULL, layout->length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    close(fd);
    if (buffer->memory == MAP_FAILED)
        return NULL;
    buffer->version = &versions[layout->major];
    buffer->knows_internals = is_known_release && has_usual_internals(buffer);
    return g_steal_pointer(&buffer);
}

void lttng_buffer_free(LttngBuffer *buffer)
{
    if (buffer)
        munmap(buffer->memory, buffer->layout.length);
    g_free(buffer);
}

gulong lttng_buffer_position(const LttngBuffer *buffer)
{
    return word_at(buffer, buffer->layout.reserved_at);
}

gboolean lttng_buffer_ends_with_event(const LttngBuffer *buffer, gulong position)
{
    return position % buffer->layout.sub_buffer_size > sizeof(PacketHeader);
}

/* Positions wrap. */
static gboolean is_before(gulong position, gulong other)
{
    return (glong)(other - position) > 0;
}

static gulong start_of(const LttngBuffer *buffer, gulong position)
{
    return position - position % buffer->layout.sub_buffer_size;
}

/* The first sub-buffer that is still there when the writers are at `position`. */
static gulong oldest(const LttngBuffer *buffer, gulong position)
{
    const Layout *layout = &buffer->layout;
    gulong consumed = start_of(buffer, word_at(buffer, layout->consumed_at));
    gulong kept = start_of(buffer, position - 1) + layout->sub_buffer_size - layout->size;
    return is_before(consumed, kept) ? kept : consumed;
}

static gulong index_of(const LttngBuffer *buffer, gulong start)
{
    return start / buffer->layout.sub_buffer_size % buffer->layout.sub_buffers;
}

/* One of a sub-buffer's two counters, less its earlier laps. */
static gsize count_of(const LttngBuffer *buffer, gulong start, guint32 counter_at)
{
    const Layout *layout = &buffer->layout;
    gulong of_all_laps = word_at(buffer, layout->commits_at + counter_at +
                                             index_of(buffer, start) * layout->commit_stride);
    gulong count = (of_all_laps - start / layout->size * layout->sub_buffer_size) &
                   G_MAXULONG / layout->sub_buffers;
    return count <= layout->sub_buffer_size ? count : 0;
}

/* The bytes at the start of a sub-buffer that are committed without a hole. */
static gsize count_whole(const LttngBuffer *buffer, gulong start)
{
    return count_of(buffer, start, buffer->layout.whole_at);
}

static guint64 pages_of_storage(const LttngBuffer *buffer, gulong number)
{
    const Layout *layout = &buffer->layout;
    return word_at(buffer,
                   layout->storages_at + layout->pages_at + number * layout->storage_stride);
}

static guint64 find_pages(const LttngBuffer *buffer, gulong start)
{
    const Layout *layout = &buffer->layout;
    /* The upper half of the word is for a reader's own use. */
    gulong number = word_at(buffer, layout->slots_at + layout->storage_number_at +
                                        index_of(buffer, start) * layout->slot_stride) &
                    G_MAXULONG >> sizeof(gulong) * 4;
    return pages_of_storage(buffer, number);
}

static const guint8 *data_of_pages(const LttngBuffer *buffer, guint64 pages)
{
    const Layout *layout = &buffer->layout;
    gulong data = word_at(buffer, pages + layout->data_at);
    return data <= layout->length - layout->sub_buffer_size ? buffer->memory + data : NULL;
}

static gboolean is_packet_at(const LttngBuffer *buffer, const guint8 *data, gulong start)
{
    const PacketHeader *header = (const PacketHeader *)data;
    return header && header->magic == PACKET_MAGIC &&
           header->packet_seq_num == start / buffer->layout.sub_buffer_size;
}

/* A consumer that died as it read a sub-buffer has left its spare one in that place. */
static const guint8 *find_data(const LttngBuffer *buffer, gulong start)
{
    const guint8 *in_place = data_of_pages(buffer, find_pages(buffer, start));
    if (!buffer->version->has_spare || is_packet_at(buffer, in_place, start))
        return in_place;
    for (gulong number = 0; number <= buffer->layout.sub_buffers; number++) {
        const guint8 *data = data_of_pages(buffer, pages_of_storage(buffer, number));
        if (is_packet_at(buffer, data, start))
            return data;
    }
    return NULL;
}

static gboolean is_whole(const LttngBuffer *buffer, gulong start, gulong position)
{
    return count_whole(buffer, start) >= MIN(buffer->layout.sub_buffer_size, position - start);
}

/* The first sub-buffer with a hole before `position`, or one that is not before it. */
static gulong find_hole(const LttngBuffer *buffer, gulong position)
{
    gulong start = oldest(buffer, lttng_buffer_position(buffer));
    for (guint64 i = 0; i < buffer->layout.sub_buffers && is_before(start, position) &&
                        is_whole(buffer, start, position);
         i++)
        start += buffer->layout.sub_buffer_size;
    return start;
}

gboolean lttng_buffer_is_settled(const LttngBuffer *buffer, gulong position)
{
    return !is_before(find_hole(buffer, position), position);
}

gboolean lttng_buffer_find_obstacle(const LttngBuffer *buffer, gulong *position)
{
    gulong writers = lttng_buffer_position(buffer);
    *position = find_hole(buffer, writers);
    return is_before(*position + buffer->layout.size / 2, writers);
}

gboolean lttng_buffer_is_blocked(const LttngBuffer *buffer)
{
    gulong writers = lttng_buffer_position(buffer);
    gulong limit = find_hole(buffer, writers) + buffer->layout.size;
    return !is_before(writers, limit - buffer->layout.sub_buffer_size);
}

gboolean lttng_buffer_has_finished_more(const LttngBuffer *buffer, guint64 packets)
{
    gulong next = (gulong)(packets * buffer->layout.sub_buffer_size);
    return is_before(next, word_at(buffer, buffer->layout.consumed_at)) ||
           count_whole(buffer, next) == buffer->layout.sub_buffer_size;
}

/* LTTng completes a header when its sub-buffer is finished. Until then its end is 0. */
static PacketHeader *copy_packet(const LttngBuffer *buffer, gulong start, gsize size,
                                 gint64 end_time)
{
    const guint8 *data = find_data(buffer, start);
    if (!data || size < sizeof(PacketHeader))
        return NULL;
    PacketHeader header;
    memcpy(&header, data, sizeof header);
    if (header.timestamp_end && header.content_size / 8 <= buffer->layout.sub_buffer_size)
        size = MAX(header.content_size / 8, sizeof header);
    else
        header.timestamp_end = end_time ? end_time : clock_now();
    header.content_size = header.packet_size = size * 8;
    return memcpy(g_memdup2(data, size), &header, sizeof header);
}

/* The counts are read before the position, so a living writer can only add to what is missing. */
static gboolean measure_holes(const LttngBuffer *buffer, gulong start, TornPacket *torn)
{
    const Layout *layout = &buffer->layout;
    torn->whole = count_whole(buffer, start);
    gsize committed = count_of(buffer, start, COMMITTED_AT);
    gsize reserved = MIN(lttng_buffer_position(buffer) - start, layout->sub_buffer_size);
    /* The writer that closes a sub-buffer notes where its events end, and commits the padding. */
    torn->size = reserved < layout->sub_buffer_size
                     ? reserved
                     : word_at(buffer, find_pages(buffer, start) + DATA_SIZE_AT);
    torn->missing = reserved - committed;
    return buffer->knows_internals && torn->whole <= committed && committed <= reserved &&
           torn->size <= reserved;
}

/* A writer that dies as it opens a sub-buffer leaves no header. That of the one before will do. */
static gboolean borrow_header(const LttngBuffer *buffer, gulong start, PacketHeader *header)
{
    gulong before = start - buffer->layout.sub_buffer_size;
    const guint8 *data = find_data(buffer, before);
    if (!data || count_whole(buffer, before) < sizeof *header)
        return FALSE;
    memcpy(header, data, sizeof *header);
    header->timestamp_begin = MAX(header->timestamp_begin, header->timestamp_end);
    header->packet_seq_num++;
    return TRUE;
}

static PacketHeader *copy_repaired(const LttngBuffer *buffer, gulong start, TornPacket torn,
                                   const EventSizes *sizes, guint *doubted)
{
    const guint8 *data = find_data(buffer, start);
    if (!sizes || !data || torn.size < MAX(torn.whole, sizeof(PacketHeader)))
        return NULL;
    g_autofree void *copy = g_memdup2(data, torn.size);
    torn.bytes = copy;
    if (torn.whole < sizeof(PacketHeader) && !borrow_header(buffer, start, copy))
        return NULL;
    GByteArray *packet = packet_repair(&torn, sizes, doubted);
    if (!packet)
        return NULL;
    PacketHeader *header = (PacketHeader *)packet->data;
    header->timestamp_end = torn.until;
    header->content_size = header->packet_size = (guint64)packet->len * 8;
    return (PacketHeader *)g_byte_array_free(packet, FALSE);
}

static PacketHeader *copy_unfinished(const LttngBuffer *buffer, gulong start, gint64 end_time,
                                     const EventSizes *sizes, HoleCosts *costs)
{
    TornPacket torn;
    gboolean is_measured = measure_holes(buffer, start, &torn);
    torn.until = end_time ? end_time : clock_now();
    costs->unfinished++;
    if (buffer->version->has_one_writer)
        return copy_packet(buffer, start, torn.whole, end_time);
    if (is_measured && torn.missing == 0)
        return copy_packet(buffer, start, torn.size, end_time);
    PacketHeader *packet =
        is_measured ? copy_repaired(buffer, start, torn, sizes, &costs->doubted) : NULL;
    if (packet)
        return packet;
    costs->cut += !is_measured || torn.whole + torn.missing < torn.size;
    return copy_packet(buffer, start, torn.whole, end_time);
}

guint64 lttng_buffer_count_discarded(const LttngBuffer *buffer)
{
    guint64 count = 0;
    for (guint i = 0; buffer->knows_internals && i < DISCARD_CAUSES; i++)
        count += word_after_consumed(buffer, buffer->version->discarded_word + i);
    return count;
}

/* It goes from the newest sub-buffer to the oldest, and stops at one that was overwritten. */
void lttng_buffer_copy(const LttngBuffer *buffer, gulong position, const EventSizes *sizes,
                       BufferContents *contents)
{
    gsize step = buffer->layout.sub_buffer_size;
    *contents = (BufferContents){.packets = g_ptr_array_new_with_free_func(g_free),
                                 .sub_buffer_size = step};
    gulong start = start_of(buffer, lttng_buffer_position(buffer) - 1);
    gint64 next_begin = 0;
    for (guint64 i = 0; i < buffer->layout.sub_buffers; i++, start -= step) {
        gboolean has_hole = is_before(start, position) && !is_whole(buffer, start, position);
        HoleCosts costs = contents->costs;
        g_autofree PacketHeader *packet =
            has_hole ? copy_unfinished(buffer, start, next_begin, sizes, &costs)
                     : copy_packet(buffer, start, count_whole(buffer, start), next_begin);
        /* The copy must be made before we read the position that shows it was not overwritten. */
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (is_before(start, oldest(buffer, lttng_buffer_position(buffer))))
            break;
        costs.uncounted +=
            i == 0 && !buffer->knows_internals && has_hole && lttng_buffer_is_blocked(buffer);
        contents->costs = costs;
        if (packet && packet->magic == PACKET_MAGIC) {
            next_begin = (gint64)packet->timestamp_begin;
            g_ptr_array_insert(contents->packets, 0, g_steal_pointer(&packet));
        }
    }
    if (start + step != 0)
        contents->complete_since = next_begin ? next_begin : clock_now();
}

gboolean lttng_buffer_set_closed(LttngBuffer *buffer, gboolean is_closed)
{
    guint8 *word = buffer->memory + buffer->layout.consumed_at + DISABLED_WORD * sizeof(gulong);
    if (buffer->knows_internals)
        __atomic_store_n((int *)(void *)word, is_closed, __ATOMIC_SEQ_CST);
    return buffer->knows_internals;
}

void lttng_buffer_mark_consumed(LttngBuffer *buffer)
{
    gulong end = start_of(buffer, lttng_buffer_position(buffer));
    memcpy(buffer->memory + buffer->layout.consumed_at, &end, sizeof end);
}
