#include "perf-buffer.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bpf-records.h"
#include "viewer/format/error.h"
#include "viewer/symbols/arch.h"

enum { READ_AHEAD = 1024, CACHE_LINE = 64 };

typedef struct {
    int fd;
    guint64 id;
    EventInfo info;
} BufferEvent;

/* What ends every record but a sample, by the events' sample_type. */
typedef struct {
    gint32 pid, tid;
    guint64 time, id;
} Trailer;

struct PerfBuffer {
    int cpu;
    gsize size;
    struct perf_event_mmap_page *control;
    guint8 *data;
    volatile RingControl *ring; /* the same page, of a ring */
    gboolean has_ring_records;
    const PerfBuffer *origin; /* of a backlog, whose positions are offsets in `data` */
    guint64 head, tail, released;
    GArray *events;       /* in the order of their ids, which is that of their opening */
    guint64 crowded_head; /* the head when the buffer was last seen over half full */
    guint64 accounted;    /* samples read */
    guint64 reported;     /* records that the kernel has said it lost */
    const struct perf_event_header *header;
    Record record;
    gsize record_size; /* 0: `record` is not decoded yet */
    guint64 unwrapped[(G_MAXUINT16 + 1) / sizeof(guint64)];
};

PerfBuffer *perf_buffer_new(int cpu, gsize size)
{
    PerfBuffer *buffer = g_new0(PerfBuffer, 1);
    buffer->cpu = cpu;
    buffer->size = size;
    buffer->events = g_array_new(FALSE, FALSE, sizeof(BufferEvent));
    return buffer;
}

static BufferEvent *event_at(const PerfBuffer *buffer, guint index)
{
    return &g_array_index(buffer->events, BufferEvent, index);
}

void perf_buffer_free(PerfBuffer *buffer)
{
    if (!buffer)
        return;
    if (buffer->control && !buffer->ring)
        munmap(buffer->control, buffer->size + getpagesize());
    for (guint i = 0; i < buffer->events->len; i++)
        close(event_at(buffer, i)->fd);
    if (buffer->origin)
        g_free(buffer->data);
    g_array_unref(buffer->events);
    g_free(buffer);
}

PerfBuffer *perf_buffer_new_ring(int cpu, gsize size, RingControl *control)
{
    PerfBuffer *buffer = perf_buffer_new(cpu, size);
    buffer->ring = control;
    buffer->has_ring_records = TRUE;
    buffer->control = (void *)control;
    buffer->data = (guint8 *)(control + 1);
    return buffer;
}

gboolean perf_buffer_is_ring(const PerfBuffer *buffer)
{
    return buffer->ring != NULL;
}

PerfBuffer *perf_buffer_new_backlog(const PerfBuffer *origin)
{
    PerfBuffer *backlog = perf_buffer_new(origin->cpu, 0);
    backlog->origin = origin;
    backlog->has_ring_records = origin->has_ring_records;
    return backlog;
}

gboolean perf_buffer_hold(PerfBuffer *backlog, gsize most)
{
    gsize size = backlog->origin->record_size, held = backlog->head - backlog->tail;
    if (held >= most)
        return FALSE;
    backlog->record_size = 0;
    if (backlog->tail >= held && backlog->tail > 0) {
        memcpy(backlog->data, backlog->data + backlog->tail, held);
        backlog->tail = 0;
        backlog->head = held;
    }
    if (backlog->head + size > backlog->size)
        backlog->data = g_realloc(backlog->data, backlog->size = 2 * (backlog->head + size));
    memcpy(backlog->data + backlog->head, backlog->origin->header, size);
    backlog->head += size;
    return TRUE;
}

gsize perf_buffer_size(const PerfBuffer *buffer)
{
    return buffer->size;
}

gboolean perf_buffer_add_event(PerfBuffer *buffer, int fd, const EventInfo *info, GError **error)
{
    g_array_append_vals(buffer->events, &(BufferEvent){.fd = fd, .info = *info}, 1);
    if (ioctl(fd, PERF_EVENT_IOC_ID, &event_at(buffer, buffer->events->len - 1)->id) < 0)
        return fail_errno(error, "cannot identify a perf event");
    if (buffer->control)
        return TRUE;

    void *mapping =
        mmap(NULL, buffer->size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return fail_errno(error, "cannot map the kernel's buffers (try a smaller --buffer-size)");
    buffer->control = mapping;
    buffer->data = (guint8 *)mapping + getpagesize();
    return TRUE;
}

int perf_buffer_fd(const PerfBuffer *buffer)
{
    return event_at(buffer, 0)->fd;
}

int perf_buffer_cpu(const PerfBuffer *buffer)
{
    return buffer->cpu;
}

void perf_buffer_enable(PerfBuffer *buffer)
{
    if (buffer->ring)
        buffer->ring->is_on = TRUE;
    for (guint i = 1; i < buffer->events->len; i++)
        if (!event_at(buffer, i)->info.enables_itself)
            ioctl(event_at(buffer, i)->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_buffer_disable(PerfBuffer *buffer)
{
    if (buffer->ring)
        buffer->ring->is_on = FALSE;
    for (guint i = 1; i < buffer->events->len; i++)
        ioctl(event_at(buffer, i)->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void perf_buffer_enable_source(PerfBuffer *buffer, SourceId source, gboolean enable)
{
    for (guint i = 1; i < buffer->events->len; i++)
        if (event_at(buffer, i)->info.source == source)
            ioctl(event_at(buffer, i)->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                  0);
}

void perf_buffer_set_period(PerfBuffer *buffer, SourceId source, guint64 nanoseconds)
{
    for (guint i = 1; i < buffer->events->len; i++)
        if (event_at(buffer, i)->info.source == source)
            ioctl(event_at(buffer, i)->fd, PERF_EVENT_IOC_PERIOD, &nanoseconds);
}

static const BufferEvent *find_event(const PerfBuffer *buffer, guint64 id)
{
    static const BufferEvent of_ring = {.info.source = SOURCE_BPF_STATES};
    if (buffer->has_ring_records)
        return &of_ring;
    buffer = buffer->origin ? buffer->origin : buffer;
    guint low = 0, high = buffer->events->len - 1;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (event_at(buffer, middle)->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return event_at(buffer, low);
}

static void decode_user_state(Record *record, const guint64 *word, guint64 sample_type)
{
    guint64 abi = *word++;
    if (abi == PERF_SAMPLE_REGS_ABI_64)
        record->registers = word;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        word += arch.register_count;
    if (!(sample_type & PERF_SAMPLE_STACK_USER))
        return;
    /* The room for the copy, the copy, and how much of it the kernel could fill. */
    guint64 room = record->stack_room = *word++;
    record->stack = (const guint8 *)word;
    record->stack_size = room ? word[room / sizeof *word] : 0;
}

/* After the mark of user code comes the program counter, and then the return addresses. */
static const guint64 *decode_chain(Record *record, const guint64 *word)
{
    guint64 length = *word++;
    record->chain = word;
    while (record->chain_length < length && word[record->chain_length] != PERF_CONTEXT_USER)
        record->chain_length++;
    record->callers = word + MIN(record->chain_length + 2, length);
    record->caller_count = word + length - record->callers;
    return word + length;
}

static void decode_sample(PerfBuffer *buffer, Record *record)
{
    const guint64 *word = record->body;
    const EventInfo *info = &find_event(buffer, *word++)->info;
    record->source = info->source;
    record->pid = ((const gint32 *)word)[0];
    record->tid = ((const gint32 *)word)[1];
    word++;
    record->time = (gint64)*word++;
    if (info->source == SOURCE_BPF_STATES || info->source == SOURCE_BPF_STACKS) {
        bpf_record_decode(record, (const TracedHead *)word);
        return;
    }
    if (info->sample_type & PERF_SAMPLE_CALLCHAIN)
        word = decode_chain(record, word);
    if (info->sample_type & PERF_SAMPLE_RAW) {
        record->raw = (const guint8 *)word + sizeof(guint32);
        word = (const guint64 *)(record->raw + *(const guint32 *)word);
    }
    if (info->sample_type & PERF_SAMPLE_REGS_USER)
        decode_user_state(record, word, info->sample_type);
}

static const struct perf_event_header *header_at_tail(PerfBuffer *buffer)
{
    if (buffer->origin)
        return (const void *)(buffer->data + buffer->tail);
    gsize offset = buffer->tail & (buffer->size - 1), room = buffer->size - offset;
    /* The records are in another core's cache. */
    for (gsize ahead = READ_AHEAD; ahead < READ_AHEAD + 4 * CACHE_LINE; ahead += CACHE_LINE)
        __builtin_prefetch(buffer->data + ((offset + ahead) & (buffer->size - 1)));
    const struct perf_event_header *header = (const void *)(buffer->data + offset);
    if (header->size <= room)
        return header;
    memcpy(mempcpy(buffer->unwrapped, header, room), buffer->data, header->size - room);
    return (const void *)buffer->unwrapped;
}

/* Each visit takes the control page's cache line from the program's core, so they are few. */
static void exchange_positions(PerfBuffer *buffer)
{
    /* Acquire: the kernel wrote the records before it moved the head. */
    buffer->head = __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
    if (buffer->head - buffer->released > buffer->size / 2)
        buffer->crowded_head = buffer->head;
    buffer->released = buffer->tail;
    /* Release: we have read the records before the kernel may reuse their bytes. */
    __atomic_store_n(&buffer->control->data_tail, buffer->tail, __ATOMIC_RELEASE);
}

const Record *perf_buffer_peek(PerfBuffer *buffer)
{
    if (buffer->record_size)
        return &buffer->record;
    if (!buffer->origin &&
        (buffer->tail == buffer->head || buffer->tail - buffer->released >= buffer->size / 32))
        exchange_positions(buffer);
    if (buffer->tail == buffer->head)
        return NULL;

    const struct perf_event_header *header = buffer->header = header_at_tail(buffer);
    Record *record = &buffer->record;
    *record = (Record){
        .type = header->type, .misc = header->misc, .cpu = buffer->cpu, .body = header + 1};
    buffer->record_size = header->size;
    if (header->type == PERF_RECORD_SAMPLE) {
        decode_sample(buffer, record);
        return record;
    }
    const Trailer *trailer = (const Trailer *)((const guint8 *)header + header->size) - 1;
    record->source = find_event(buffer, trailer->id)->info.source;
    record->pid = trailer->pid;
    record->tid = trailer->tid;
    record->time = (gint64)trailer->time;
    return record;
}

guint64 record_lost_count(const Record *record)
{
    return ((const guint64 *)record->body)[1];
}

void perf_buffer_pop(PerfBuffer *buffer)
{
    if (buffer->record.type == PERF_RECORD_SAMPLE)
        buffer->accounted += buffer->record.source != SOURCE_CLOCK;
    else if (buffer->record.type == PERF_RECORD_LOST)
        buffer->reported += record_lost_count(&buffer->record);
    buffer->tail += buffer->record_size;
    buffer->record_size = 0;
}

guint64 perf_buffer_unreported_loss(const PerfBuffer *buffer)
{
    if (buffer->ring)
        return buffer->ring->lost;
    guint64 hits = 0, lost = 0;
    gboolean has_lost_counts = FALSE;
    for (guint i = 0; i < buffer->events->len; i++) {
        guint64 counts[2] = {0};
        has_lost_counts |= read(event_at(buffer, i)->fd, counts, sizeof counts) == sizeof counts;
        /* The clock counts nanoseconds. */
        hits += event_at(buffer, i)->info.source != SOURCE_CLOCK ? counts[0] : 0;
        lost += counts[1];
    }
    if (has_lost_counts)
        return lost - MIN(buffer->reported, lost);
    /* An event that is being disabled can count a hit that it does not record. And any record that
     * came after the buffer was last crowded has reported the loss before it. */
    guint64 known = buffer->accounted + buffer->reported;
    return buffer->crowded_head && buffer->crowded_head == buffer->head && hits > known
               ? hits - known
               : 0;
}
