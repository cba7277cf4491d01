#include "cursor.h"

#include <string.h>

#include "cache-line.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"

#define PAST_PACKET "an event goes past the end of its packet"

/* In bytes. The processor does not prefetch past the end of a page by itself. */
enum { READ_AHEAD = 1024 };

enum { HASHED_BYTES = 32 };

void cursor_add_file(Cursor *cursor, const StreamFile *file)
{
    if (!cursor->packets)
        cursor->packets = g_array_new(FALSE, FALSE, sizeof(Packet));
    cursor->layout = file->layout;

    /* Snapshots of one ring may have packets in common. */
    const Packet *packet = (Packet *)file->packets->data, *end = packet + file->packets->len;
    const Packet *last = cursor->packets->len
                             ? &g_array_index(cursor->packets, Packet, cursor->packets->len - 1)
                             : NULL;
    while (last && packet < end && packet->sequence_number <= last->sequence_number &&
           packet->begin <= last->begin)
        packet++;
    g_array_append_vals(cursor->packets, packet, end - packet);
}

void cursor_clear(Cursor *cursor)
{
    g_clear_pointer(&cursor->packets, g_array_unref);
}

/*
 * The loss begins at the cursor's time. A loss from damage has a count of 0, since a warning
 * reports it.
 */
static void add_loss(Cursor *cursor, gint64 until, guint64 count)
{
    cursor->losses[cursor->loss_count++] =
        (LossEvent){cursor->layout->loss_kind, MAX(until, cursor->time), .count = count};
}

static void add_missing_packets(Cursor *cursor, gint64 until)
{
    add_loss(cursor, until, 1);
    cursor->losses[cursor->loss_count - 1].is_uncounted = TRUE;
}

/* The losses have the times and counts that babeltrace2 gives them. The last added comes first. */
static void add_losses_between(Cursor *cursor, const Packet *last, const Packet *next)
{
    if (!last->is_cut && last->end != END_OF_TIME)
        cursor->time = MAX(cursor->time, next ? MIN(last->end, next->begin) : last->end);
    if (last->precedes_damage)
        add_loss(cursor, next ? next->begin : END_OF_TIME, 0);
    else if (next && next->sequence_number - last->sequence_number > 1)
        add_missing_packets(cursor, next->begin);
    /*
     * LTTng stores its count of discarded events when it finishes a packet. Racing threads can
     * store a lower count than the last packet's. The difference then wraps, and so does the sum.
     */
    if (next && next->end != END_OF_TIME && next->discarded != last->discarded)
        add_loss(cursor, next->end, next->discarded - last->discarded);
}

G_GNUC_NO_INLINE static gboolean enter_next_packet(Cursor *cursor)
{
    const Packet *last = cursor->packet;
    Packet *next = NULL;
    if (cursor->next_packet > cursor->packets->len)
        return FALSE;
    if (cursor->next_packet++ < cursor->packets->len)
        next = &g_array_index(cursor->packets, Packet, cursor->next_packet - 1);
    if (last) {
        add_losses_between(cursor, last, next);
    } else if (next) {
        cursor->time = next->begin;
        if (next->discarded)
            add_missing_packets(cursor, next->end);
    }
    if (next) {
        packet_end_at_zeros(next);
        cursor->packet = next;
        cursor->packet_end = next->end;
        cursor->cpu = next->cpu;
        cursor->at = next->events;
        cursor->end = next->events_end;
        cursor->clock = next->begin;
    }
    return TRUE;
}

/* Nothing marks where the next event begins, so the rest of the packet is lost. */
__attribute__((cold)) static gboolean abandon_packet(Cursor *cursor, const char *cause)
{
    const Packet *packet = cursor->packet;
    cursor->at = cursor->end;
    if (packet->is_cut && g_str_equal(cause, PAST_PACKET))
        return FALSE;
    stream_file_leave_out(packet->file, cursor->header, cursor->end, cause);
    add_loss(cursor, packet->end, 0);
    return FALSE;
}

/* The `size` bytes before `end`. */
static guint64 read_before(const guint8 *end, gsize size)
{
    guint64 word;
    memcpy(&word, end - sizeof word, sizeof word);
    return word >> (64 - 8 * size);
}

/* The time has only its low bits, and may have wrapped once. */
static guint64 complete_time(guint64 clock, guint64 low, guint bits)
{
    return clock + ((low - clock) & (G_MAXUINT64 >> (64 - bits)));
}

/* These return what is wrong with the event's header, or NULL. */
static inline const char *check_header(const Cursor *cursor, guint64 id, guint64 time)
{
    if (id >= LAYOUT_MAX_IDS || !cursor->layout->events[id])
        return "an event is of a kind that the metadata does not declare";
    if (time < (guint64)cursor->time || time > (guint64)cursor->packet_end)
        return "an event's time is out of order";
    return NULL;
}

static inline void enter_event(Cursor *cursor, guint64 id, guint64 time, const guint8 *payload)
{
    cursor->event = cursor->layout->events[id];
    cursor->header = cursor->at;
    cursor->at = payload;
    cursor->clock = time;
    cursor->time = (gint64)time;
}

/* Padding counts from the packet's start, which can be anywhere in its file. */
G_GNUC_NO_INLINE static const char *read_padded_header(Cursor *cursor)
{
    const StreamLayout *layout = cursor->layout;
    const guint8 *packet = cursor->packet->events - layout->packet_header_size;
    gsize size = cursor->end - packet;
    gsize id_end = tsdl_align(cursor->at - packet, sizeof(guint16)) + sizeof(guint16);
    gsize end = tsdl_align(id_end, sizeof(guint32)) + sizeof(guint32);
    if (end > size)
        return PAST_PACKET;
    guint64 id = read_before(packet + id_end, sizeof(guint16));
    guint64 time = complete_time(cursor->clock, read_before(packet + end, sizeof(guint32)), 32);
    if (id == layout->escape) {
        id_end = tsdl_align(id_end, sizeof time) + sizeof(guint32);
        if ((end = tsdl_align(id_end, sizeof time) + sizeof time) > size)
            return PAST_PACKET;
        id = read_before(packet + id_end, sizeof(guint32));
        time = read_before(packet + end, sizeof time);
    }
    const char *cause = check_header(cursor, id, time);
    if (cause)
        return cause;
    if ((end = tsdl_align(end, layout->events[id]->alignment)) > size)
        return PAST_PACKET;
    enter_event(cursor, id, time, packet + end);
    return NULL;
}

__attribute__((always_inline)) static inline const char *read_header(Cursor *cursor)
{
    const StreamLayout *layout = cursor->layout;
    if (layout->is_padded)
        return read_padded_header(cursor);
    const guint8 *at = cursor->at;
    gsize room = cursor->end - at, size = layout->header_size;
    if (room < size)
        return PAST_PACKET;
    guint64 id = number_read(&layout->event_id, at);
    guint64 time = read_before(at + size, sizeof time) >> (64 - layout->time_bits);
    if (id != layout->escape) {
        time = complete_time(cursor->clock, time, layout->time_bits);
    } else if (room < (size = layout->event_id.end + sizeof(guint32) + sizeof time)) {
        return PAST_PACKET;
    } else {
        id = read_before(at + size - sizeof time, sizeof(guint32));
        time = read_before(at + size, sizeof time);
    }
    const char *cause = check_header(cursor, id, time);
    if (!cause)
        enter_event(cursor, id, time, at + size);
    return cause;
}

G_GNUC_NO_INLINE gboolean cursor_advance(Cursor *cursor)
{
    cursor->event = NULL;
    while (cursor->loss_count == 0) {
        if (cursor->at != cursor->end) {
            const char *cause = read_header(cursor);
            if (!cause)
                break;
            cursor->header = cursor->at;
            abandon_packet(cursor, cause);
        } else if (!enter_next_packet(cursor)) {
            return FALSE;
        }
    }
    return TRUE;
}

/* The merge finds a copy beside the events faster than the original in the file. */
static inline char *read_characters(const Characters *field, gsize length, const guint8 *base,
                                    Event *event, char *copy)
{
    G_STRUCT_MEMBER(const char *, event, field->target) = memcpy(copy, base + field->start, length);
    copy[length] = '\0';
    return copy + length + 1;
}

static inline void read_numbers(const Part *part, const guint8 *base, Event *event)
{
    for (const Number *number = part->numbers, *last = number + part->number_count; number < last;
         number++)
        memcpy(G_STRUCT_MEMBER_P(event, number->target), &(gint64){number_read(number, base)},
               sizeof(gint64));
}

/* Most strings are so short that a call to memchr() would take longer than the search. */
static const guint8 *find_terminator(const guint8 *at, const guint8 *end)
{
    const guint64 ones = G_MAXUINT64 / 0xff;
    for (int i = 0; i < 3 && (gsize)(end - at) >= sizeof ones; i++, at += sizeof ones) {
        guint64 word = read_before(at + sizeof word, sizeof word);
        guint64 zeros = (word - ones) & ~word & ones << 7;
        if (zeros)
            return at + __builtin_ctzll(zeros) / 8;
    }
    return memchr(at, '\0', end - at);
}

/* These return what follows, or NULL if that would be past `end`. */
static const guint8 *read_string(const Part *part, const guint8 *at, const guint8 *end,
                                 Event *event)
{
    const guint8 *terminator = find_terminator(at, end);
    if (part->tail_target)
        G_STRUCT_MEMBER(const guint8 *, event, part->tail_target) = at;
    return terminator ? terminator + 1 : NULL;
}

static const guint8 *read_sequence(const Part *part, const guint8 *at, const guint8 *end,
                                   Event *event)
{
    guint64 count = number_read(&part->length, at - part->size);
    if (count > (gsize)(end - at) / part->element_size)
        return NULL;
    if (part->tail_target)
        G_STRUCT_MEMBER(Words, event, part->tail_target) = (Words){at, count};
    return at + count * part->element_size;
}

/* The payload's start has the largest alignment of its fields. */
static const guint8 *skip_padding(const Part *part, const guint8 *payload, const guint8 *at,
                                  const guint8 *end)
{
    gsize next = tsdl_align(at - payload, part->alignment);
    return next <= (gsize)(end - payload) ? payload + next : NULL;
}

static const guint8 *read_payload(const Part *part, const guint8 *at, const guint8 *end,
                                  Event *event, char **texts)
{
    for (const guint8 *payload = at; at && (gsize)(end - at) >= part->size; part++) {
        read_numbers(part, at, event);
        for (const Characters *text = part->texts, *last = text + part->text_count; text < last;
             text++)
            *texts = read_characters(text, text->length, at, event, *texts);
        at += part->size;
        if (part->tail == TAIL_NONE)
            return at;
        if (part->tail == TAIL_STRING)
            at = read_string(part, at, end, event);
        else if (part->tail == TAIL_SEQUENCE)
            at = read_sequence(part, at, end, event);
        else
            at = skip_padding(part, payload, at, end);
    }
    return NULL;
}

/* Hashes the last bytes, which have the text and the format. A collision costs only time. */
static gsize hash_wording(const guint8 *end, guint64 size)
{
    guint64 sum = size;
#pragma GCC unroll 4
    for (gsize back = 0; back < HASHED_BYTES; back += sizeof sum)
        sum = sum * 9 + read_before(end - back, sizeof sum);
    return (sum ^ sum >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> (64 - WORDING_BITS);
}

/* Returns the token for the marker whose texts lie from `bytes` to the cursor. */
static const void *recall_wording(const Cursor *cursor, const guint8 *bytes)
{
    gsize size = cursor->at - bytes;
    if (size < HASHED_BYTES)
        return NULL;
    Wording *known = &cursor->wordings[hash_wording(cursor->at, size)];
    if (known->layout != cursor->event || known->size != size ||
        memcmp(known->bytes, bytes, size) != 0)
        *known = (Wording){cursor->event, bytes, size};
    return known->bytes;
}

static inline void begin_event(const Cursor *cursor, Event *event)
{
    __builtin_prefetch(cursor->at + READ_AHEAD);
    *event = cursor->event->prototype;
    event->cpu = cursor->cpu;
    event->time = cursor->time;
}

static gboolean read_event(Cursor *cursor, Event *event, char **texts)
{
    const EventLayout *layout = cursor->event;
    const guint8 *payload = cursor->at;
    begin_event(cursor, event);
    __builtin_prefetch(payload + READ_AHEAD + CACHE_LINE);
    cursor->at = read_payload(layout->parts, payload, cursor->end, event, texts);
    if (!cursor->at)
        return abandon_packet(cursor, PAST_PACKET);
    if (layout->wording >= 0)
        event->marker.wording = recall_wording(cursor, payload + layout->wording);
    return layout->is_known;
}

G_GNUC_NO_INLINE static gboolean take_any(Cursor *cursor, Event **event, char **texts)
{
    char *unused = *texts;
    if (!cursor->event) {
        *(*event)++ = (Event){.type = EVENT_LOSS,
                              .cpu = cursor->cpu,
                              .time = cursor->time,
                              .loss = cursor->losses[--cursor->loss_count]};
    } else if (read_event(cursor, *event, &unused)) {
        ++*event;
        *texts = unused;
        if (!read_header(cursor))
            return TRUE;
    }
    return cursor_advance(cursor);
}

/*
 * Leaves and scheduler events have simple layouts. For those it calls no function, and so need not
 * save registers.
 */
gboolean cursor_take(Cursor *cursor, Event **event, char **texts)
{
    const EventLayout *layout = cursor->event;
    const guint8 *at = cursor->at;
    if (!layout || !layout->is_simple || (gsize)(cursor->end - at) < layout->parts->size)
        return take_any(cursor, event, texts);
    const Part *part = layout->parts;
    Event *taken = (*event)++;
    begin_event(cursor, taken);
    read_numbers(part, at, taken);
    for (const Characters *text = part->texts, *last = text + part->text_count; text < last; text++)
        *texts = read_characters(text, COMM_SIZE, at, taken, *texts);
    cursor->at = at + part->size;
    return read_header(cursor) ? cursor_advance(cursor) : TRUE;
}
