/*
 * A hole holds zeros or the buffer's previous lap, under as much of an event as its writer got to.
 * LTTng counts the bytes in holes, but marks only the first. So we look for all that reads as an
 * event of this lap, by its id, its time and its length, and the count must agree with the rest.
 *
 * If that rest is one hole of the counted size, every event is committed. Otherwise a hole may read
 * as an event, such as a new header on an old body. Then an event is kept only if its thread went
 * on to write the next one, and so had committed it. A tid can be old too, so the next must also
 * come too soon for a switch of threads, unless the count is used up by a first hole whose thread
 * is not seen again.
 *
 * A batch needs none of this. It is whole if it ends in the id that it begins with, committed or
 * not. If it does not, its thread never sent it, and the recorder has it from the thread's buffer.
 */
#include "packet-repair.h"

#include <string.h>

/* In ns. To interrupt a thread and run another, or a signal handler, takes longer. */
enum { SWITCH_TIME = 1000 };

typedef enum { HOLE_IS_PLAIN, HOLE_READS_AS_EVENT, HOLES_ARE_ANYWHERE } Finding;

typedef struct {
    TornPacket torn;
    const EventSizes *sizes;
    guint64 time_before; /* of the last event before the first hole */
    GArray *records;     /* what reads as an event from there on */
    gsize unread;        /* the bytes from there on that are in none of them */
} Survey;

static const PacketHeader *header_of(const Survey *survey)
{
    return (const PacketHeader *)survey->torn.bytes;
}

/* `since` is the time of an earlier event. */
static gboolean read_record(const Survey *survey, gsize start, guint64 since, EventRecord *record)
{
    const TornPacket *torn = &survey->torn;
    return event_record_read(record, survey->sizes, torn->bytes, torn->size, start, since) &&
           record->time <= torn->until;
}

/* Commits out of order can carry LTTng's mark past a hole, so it may have to move back. */
static void read_up_to_hole(Survey *survey)
{
    gsize at = sizeof(PacketHeader);
    survey->time_before = header_of(survey)->timestamp_begin;
    for (EventRecord record;
         read_record(survey, at, survey->time_before, &record) && record.end <= survey->torn.whole;
         at = record.end)
        survey->time_before = record.time;
    survey->torn.whole = MIN(survey->torn.whole, at);
}

/* A record that no other follows may be torn. Then neither its length nor its time holds. */
static void read_from_hole(Survey *survey)
{
    guint64 time = survey->time_before;
    gsize covered = survey->torn.whole, size = survey->torn.size;
    for (gsize at = MAX(covered, sizeof(PacketHeader)); at < size;) {
        EventRecord record, next;
        if (!read_record(survey, at++, time, &record))
            continue;
        g_array_append_val(survey->records, record);
        survey->unread += record.start - MIN(covered, record.start);
        covered = MAX(covered, record.end);
        if (record.end == size || read_record(survey, record.end, record.time, &next)) {
            at = record.end;
            time = record.time;
        }
    }
    survey->unread += size - covered;
}

/*
 * The padding in a header reads as an id too, so a search would find events that were never
 * written. Events are read only from the place that the count gives, which needs a single hole.
 * Returns FALSE if the bytes do not fit a single hole.
 */
static gboolean read_around_padded_hole(Survey *survey)
{
    const gsize margin = 2 * sizeof(guint32), after = survey->torn.whole + survey->torn.missing;
    guint64 time = survey->time_before;
    EventRecord record;
    for (gsize at = MAX(survey->torn.whole + margin, sizeof(PacketHeader)); at + margin < after;
         at++)
        if (read_record(survey, at, time, &record))
            return FALSE;
    if (survey->torn.whole > 0 && read_record(survey, survey->torn.whole, time, &record))
        g_array_append_val(survey->records, record);
    for (gsize at = after; at < survey->torn.size; at = record.end, time = record.time) {
        if (!read_record(survey, at, time, &record))
            return FALSE;
        g_array_append_val(survey->records, record);
    }
    return TRUE;
}

static const EventRecord *record_at(const Survey *survey, guint i)
{
    return &g_array_index(survey->records, EventRecord, i);
}

static Finding find_holes(const Survey *survey)
{
    const TornPacket *torn = &survey->torn;
    const EventRecord *in_hole = survey->records->len && record_at(survey, 0)->start == torn->whole
                                     ? record_at(survey, 0)
                                     : NULL;
    gsize at = torn->whole + torn->missing;
    for (guint i = in_hole ? 1 : 0; i < survey->records->len; i++) {
        const EventRecord *record = record_at(survey, i);
        if (record->start != at || (in_hole && record->tid == in_hole->tid))
            return HOLES_ARE_ANYWHERE;
        at = record->end;
    }
    if (at != torn->size)
        return HOLES_ARE_ANYWHERE;
    return in_hole ? HOLE_READS_AS_EVENT : HOLE_IS_PLAIN;
}

static gboolean is_continued(const Survey *survey, guint i)
{
    return i + 1 < survey->records->len &&
           record_at(survey, i + 1)->start == record_at(survey, i)->end &&
           record_at(survey, i + 1)->tid == record_at(survey, i)->tid;
}

static gboolean is_committed(const Survey *survey, Finding finding, guint i)
{
    if (finding == HOLE_IS_PLAIN)
        return TRUE;
    if (record_at(survey, i)->start == survey->torn.whole || !is_continued(survey, i))
        return FALSE;
    return record_at(survey, i + 1)->time - record_at(survey, i)->time < SWITCH_TIME ||
           (finding == HOLE_READS_AS_EVENT && is_continued(survey, i - 1));
}

static gboolean is_whole_batch(const Survey *survey, const EventRecord *record)
{
    const guint8 *first_id = survey->torn.bytes + record->fields + record->shape->id_at;
    const guint8 *end_id = survey->torn.bytes + record->end - sizeof(guint64);
    return memcmp(first_id, end_id, sizeof(guint64)) == 0;
}

static void append_record(GByteArray *packet, const Survey *survey, const EventRecord *record)
{
    /* Without a header of its own, the packet has only a bound for its beginning. */
    if (survey->torn.whole == 0 && packet->len == sizeof(PacketHeader))
        ((PacketHeader *)packet->data)->timestamp_begin = record->time;
    event_record_append(record, survey->sizes, survey->torn.bytes, packet);
}

GByteArray *packet_repair(const TornPacket *torn, const EventSizes *sizes, guint *doubted)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(EventRecord));
    Survey survey = {.torn = *torn, .sizes = sizes, .records = records};
    read_up_to_hole(&survey);
    /* Over a longer time, a hole could hide that the short times have wrapped. */
    if (torn->until - survey.time_before > G_MAXUINT32)
        return NULL;
    if (!event_sizes_are_padded(sizes))
        read_from_hole(&survey);
    else if (survey.torn.whole < torn->whole || !read_around_padded_hole(&survey))
        return NULL;
    /* What made the mark move need not be a hole. */
    Finding finding = survey.torn.whole < torn->whole ? HOLES_ARE_ANYWHERE : find_holes(&survey);

    g_autoptr(GByteArray) packet = g_byte_array_new();
    g_byte_array_append(packet, torn->bytes, MAX(survey.torn.whole, sizeof(PacketHeader)));
    gsize left_out = torn->size - survey.torn.whole;
    guint dropped = 0;
    const EventRecord *last = NULL;
    for (guint i = 0; i < records->len; i++) {
        const EventRecord *record = record_at(&survey, i);
        gboolean is_kept = record->shape->is_batch ? is_whole_batch(&survey, record)
                                                   : is_committed(&survey, finding, i);
        /* A batch of an earlier lap is whole too, and its short time can seem to fit. */
        if (!is_kept || (last && (record->start < last->end || record->time < last->time))) {
            dropped += is_kept || !record->shape->is_batch;
            continue;
        }
        append_record(packet, &survey, record);
        left_out -= record->shape->is_batch ? 0 : record->end - record->start;
        last = record;
    }
    /* With no event, nothing says when a packet with a borrowed header begins. */
    if (torn->whole == 0 && !last)
        return NULL;
    if (survey.unread > torn->missing || torn->missing > left_out)
        return NULL;
    *doubted += left_out > torn->missing ? dropped : 0;
    return g_steal_pointer(&packet);
}
