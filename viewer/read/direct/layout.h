/*
 * Where a trace has each value that the dialect asks for, worked out from its metadata. It covers
 * little-endian traces, packed or with the padding that LTTng adds on most processors, and refuses
 * the others.
 */
#pragma once

#include "viewer/read/dialect.h"

enum { LAYOUT_MAX_TEXT = 255, LAYOUT_MAX_IDS = 1 << 12, UUID_SIZE = 16 };

/* An integer of whole bytes, or a double. */
typedef struct {
    guint32 end;   /* the offset that follows it */
    guint16 shift; /* 64, less its bits */
    guint16 target;
    guint64 mask; /* clears the sign extension of an unsigned number */
} Number;

/* An array of characters, which may lack a terminator. */
typedef struct {
    guint32 start;
    guint16 length, target;
} Characters;

typedef enum { TAIL_NONE, TAIL_STRING, TAIL_SEQUENCE, TAIL_PADDING } Tail;

/* Fields of fixed size, and then one that is not. A target is an offset in Event, or 0 for none. */
typedef struct {
    guint32 size;
    guint8 number_count, text_count;
    guint16 tail_target;
    Tail tail;
    guint32 alignment;    /* to which TAIL_PADDING pads */
    guint32 element_size; /* these two are a sequence's */
    Number length;
    Number numbers[DIALECT_MAX_FIELDS];
    Characters texts[DIALECT_MAX_FIELDS];
} Part;

typedef struct {
    gboolean is_known;  /* to the dialect */
    gboolean is_simple; /* known, and of one part that has only numbers and threads' names */
    gssize wording;     /* the offset from which all of a marker's texts follow, or -1 */
    gsize alignment;    /* of its first field, from the packet's start */
    Event prototype;
    Part parts[]; /* the last has no tail */
} EventLayout;

/* An event begins with its id and the low bits of its time, or with `escape` and both in full. */
typedef struct {
    guint64 id;
    guint id_bits, time_bits;
    guint64 escape; /* G_MAXUINT64 if there is none */
    gsize header_size;
    gboolean is_padded; /* each number of the header, to a multiple of its size */
    Number event_id;
    Number begin, end, content_size, packet_size, sequence_number, discarded, cpu;
    gsize packet_header_size;
    LossKind loss_kind;
    EventLayout *events[LAYOUT_MAX_IDS]; /* by id, with NULL for one that is not declared */
} StreamLayout;

typedef struct {
    guint8 signature[4 + UUID_SIZE]; /* each packet begins with the magic and the trace's UUID */
    Number stream_id, instance;
    gsize header_size;
    GPtrArray *streams;
} TraceLayout;

/* The error says what the direct reader does not know. */
TraceLayout *trace_layout_new(const char *metadata, GError **error);
void trace_layout_free(TraceLayout *layout);

const StreamLayout *trace_layout_find_stream(const TraceLayout *layout, guint64 id);

/*
 * It loads the 8 bytes that end with the number. No number ends within 8 bytes of a packet's start,
 * so the load stays in the packet.
 */
static inline gint64 number_read(const Number *number, const guint8 *base)
{
    gint64 word;
    __builtin_memcpy(&word, base + number->end - sizeof word, sizeof word);
    return (gint64)((guint64)(word >> number->shift) & number->mask);
}
