/*
 * The events of a recording's kernel/ trace. Names and fields are LTTng's wherever LTTng has one.
 * Readers look fields up by name, so a field may be added; none may change or go.
 */
#pragma once

#include <glib.h>

/* Each is a CTF stream class, so that a reader can tell which kind of event was lost. */
typedef enum {
    STREAM_SCHEDULER,
    STREAM_SESSION,
    STREAM_STACKS,
    STREAM_SYMBOLS,
    STREAM_MARKERS,
    STREAM_CLASSES
} StreamClass;

typedef enum {
    KERNEL_SWITCH,
    KERNEL_WAKEUP,
    KERNEL_WAKEUP_NEW,
    KERNEL_FORK,
    KERNEL_EXEC,
    KERNEL_TASK,
    KERNEL_RESUME,
    KERNEL_START,
    KERNEL_TRACER,
    KERNEL_END,
    KERNEL_WINDOW,
    KERNEL_COUNTERS,
    KERNEL_WAKING,
    KERNEL_BIO_QUEUE,
    KERNEL_REQUEST_ISSUE,
    KERNEL_REQUEST_COMPLETE,
    KERNEL_WAIT,
    KERNEL_WAKER,
    KERNEL_SAMPLE,
    KERNEL_TRANSFER,
    KERNEL_MODULE,
    KERNEL_LOCATION,
    KERNEL_SYMBOL,
    KERNEL_STACK,
    KERNEL_OBJECT,
    KERNEL_OBJECT_NAME,
    KERNEL_SITE,
    KERNEL_DEVICE,
    KERNEL_OWNER,
    KERNEL_MEMBER,
    KERNEL_LOOK,
    KERNEL_ARRIVE,
    KERNEL_DEPART,
    KERNEL_ESTIMATE,
    KERNEL_BATCH,
    KERNEL_NAMESPACE,
    KERNEL_NESTED,
    KERNEL_COMMAND,
    KERNEL_PEER,
    KERNEL_SOCKETS,
    KERNEL_USAGE,
    KERNEL_KILLED,
    KERNEL_SPAN_ENTER,
    KERNEL_SPAN_LEAVE,
    KERNEL_FLAG,
    KERNEL_PLACE,
    KERNEL_LEADER_EXIT,
    KERNEL_EVENTS
} KernelEvent;

typedef enum {
    FIELD_INT32,
    FIELD_INT64,
    FIELD_ADDRESS,
    FIELD_COMM,
    FIELD_STRING,
    FIELD_WORDS
} FieldType;

enum { COMM_SIZE = 16, KERNEL_EVENT_MAX_FIELDS = 12 };

/* LTTng-UST names the threads that it starts in a program after it, with this ending. */
#define TRACER_THREAD_ENDING "-ust"

/* sched_switch's prev_state, as kernels report it from 4.14 on. 0 is runnable too. */
enum {
    TASK_STATE_INTERRUPTIBLE = 1,
    TASK_STATE_UNINTERRUPTIBLE = 2,
    TASK_STATE_DEAD = 16,
    TASK_STATE_ZOMBIE = 32,
    TASK_STATE_PREEMPTED = 256
};

/*
 * The state field of cvviz_look and cvviz_estimate. A poll of /proc, which is what cvviz_look
 * records, cannot tell running from queued.
 */
typedef enum { SEEN_RUNNING, SEEN_QUEUED, SEEN_BLOCKED, SEEN_ENDED } SeenState;

/* sched_waking's source. The last is an interrupt of which no more is known. */
typedef enum { WAKE_BY_THREAD, WAKE_BY_TIMER, WAKE_BY_DEVICE, WAKE_BY_INTERRUPT } WakeSource;

/* cvviz_object's kind. */
typedef enum { OBJECT_FUTEX = 1, OBJECT_DESCRIPTOR } ObjectKind;

/* The block events' rwbs, with LTTng's values. */
enum { RWBS_WRITE = 1, RWBS_READ = 4 };

/*
 * Pseudo-frames: the innermost of a sample in kernel code, and the outermost of a stack that was
 * cut short.
 */
#define FRAME_KERNEL "[kernel]"
#define FRAME_FAULT "[page fault]"
#define FRAME_CUT "[stack cut]"

/* Why a stack was cut, as the `line` of that frame's symbol. 0 is not known. */
enum { CUT_AT_END_OF_COPY = 1, CUT_WITHOUT_RULES, CUT_AT_ABSENT_PAGE };

/* The modules of code without a file: a JIT's functions, its own stubs, and what has no name. */
#define MODULE_JIT "[jit]"
#define MODULE_JIT_STUB "[jit stub]"
#define MODULE_ANONYMOUS "[anonymous]"

/* In place of a system call, for a wait of which only this is known. */
#define CALL_FAULT "page fault"

/* Added to the id of a task outside the recorder's PID namespace. No real id is as large. */
enum { FOREIGN_ID_BASE = 100000000 };

typedef struct {
    const char *name;
    FieldType type;
    guint8 short_size; /* in bytes, in the event's short form; a name has none there */
} KernelField;

typedef struct {
    const char *name;
    StreamClass stream;
    KernelField fields[KERNEL_EVENT_MAX_FIELDS + 1]; /* up to the first without a name */
    gboolean
        has_short_form; /* of the same name and fields, for small numbers; its texts are empty */
} KernelEventClass;

extern const KernelEventClass kernel_event_classes[KERNEL_EVENTS];

/* These begin each event as LTTng's compact header does: 5 bits of id and 27 of time. */
static inline gboolean stream_is_compact(StreamClass stream)
{
    return stream == STREAM_SCHEDULER || stream == STREAM_STACKS;
}

enum { COMPACT_ID_BITS = 5, COMPACT_TIME_BITS = 27, COMPACT_ESCAPE = 31 };

/* The event's id in its stream. A short form has the next. */
guint kernel_event_id(KernelEvent event);

/* Begins each packet. It has the layout of LTTng's own, in the recorder's byte order. */
typedef struct __attribute__((packed)) {
    guint32 magic;
    guint8 uuid[16];
    guint32 stream_id;
    guint64 stream_instance_id;
    guint64 timestamp_begin, timestamp_end;
    guint64 content_size, packet_size; /* in bits */
    guint64 packet_seq_num, events_discarded;
    guint32 cpu_id;
} PacketHeader;

G_STATIC_ASSERT(sizeof(PacketHeader) == 84);

#define PACKET_MAGIC 0xc1fc1fc1U
