/*
 * read: turns CTF traces of any dialect into one stream of Events, in time order.
 *
 * There are two readers. direct/ decodes the layouts of our recorder and of LTTng-UST from mapped
 * files, and babeltrace/ reads any trace through babeltrace2. Both take the meaning of each field
 * from the table in dialect.c, and check the files with files/. For another tool's trace,
 * translator.c adds what a table cannot express.
 *
 * - Events and fields are found by name, so a trace may have more of them than we know.
 * - Reading never changes a recording. Damage becomes a loss event or a warning.
 * - An Event owns nothing: its strings are valid until the next event.
 */
#pragma once

#include <glib.h>

typedef enum {
    EVENT_SWITCH,
    EVENT_RESUME,
    EVENT_WAKEUP,
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_LEADER_EXIT,
    EVENT_TASK,
    EVENT_START,
    EVENT_TRACER,
    EVENT_END,
    EVENT_WINDOW,
    EVENT_MARKER,
    EVENT_LEAVE,
    EVENT_PROVIDER,
    EVENT_BATCH,
    EVENT_LOSS,
    EVENT_COUNTERS,
    EVENT_WAKING,
    EVENT_WAIT,
    EVENT_WAKER_STACK,
    EVENT_SAMPLE,
    EVENT_BIO_QUEUE,
    EVENT_REQUEST_ISSUE,
    EVENT_REQUEST_COMPLETE,
    EVENT_TRANSFER,
    EVENT_DEVICE,
    EVENT_MODULE,
    EVENT_LOCATION,
    EVENT_SYMBOL,
    EVENT_STACK,
    EVENT_OBJECT,
    EVENT_OBJECT_NAME,
    EVENT_SITE,
    EVENT_OWNER,
    EVENT_MEMBER,
    EVENT_LOOK,
    EVENT_ARRIVE,
    EVENT_DEPART,
    EVENT_ESTIMATE,
    EVENT_CALL, /* a system call's entry, or without a name, its exit */
    EVENT_FAULT,
    EVENT_INTERRUPT,
    EVENT_INTERRUPT_END,
    EVENT_SWITCH_STACKS, /* another channel's copy of a switch, which has its call stacks */
    EVENT_DESCRIPTOR,
    EVENT_MAPPING,
    EVENT_INNER_ID,
    EVENT_OWN_NAMESPACE,
    EVENT_NESTED_THREAD,
    EVENT_COMMAND,
    EVENT_PEER,
    EVENT_SOCKETS,
    EVENT_USAGE,
    EVENT_KILLED,
    EVENT_PLACE,
} EventType;

typedef enum {
    MARKER_SPAN,
    MARKER_FLAG,
    MARKER_MESSAGE,
    MARKER_ALERT,
    MARKER_SCENARIO,
    MARKER_COUNTER,
    MARKER_FLOW,
    MARKER_TYPES
} MarkerType;

typedef enum { LOSS_SCHEDULER, LOSS_MARKERS, LOSS_STACKS, LOSS_OTHER, LOSS_KINDS } LossKind;

typedef struct CallStacks CallStacks;

typedef struct {
    gint64 prev_tid, prev_state, next_tid;
    const char *prev_name, *next_name;
    gint64 prev_pid;          /* if the trace has it here */
    const CallStacks *stacks; /* the same */
} SwitchEvent;

typedef struct {
    gint64 parent_tid, parent_pid, child_tid, child_pid;
    gint64 inner_tid; /* the child's id in its own PID namespace, if the trace has it */
} ForkEvent;

/* For a wake-up, an exec, a task's description, and the events of the recorder itself. */
typedef struct {
    gint64 pid, tid, old_tid, is_kernel_thread, flags;
    const char *name, *process_name;
    gint64 inner_tid, file_table; /* as LTTng's state dump has them */
} TaskEvent;

/* For a leave and a provider too, which have some of the fields. */
typedef struct {
    MarkerType type;
    int importance;
    gint64 pid, tid, span_id, category;
    const char *guid, *provider, *series, *text, *format;
    double value;        /* of a counter */
    const void *wording; /* NULL, or a token that only markers with the same five texts share */
    gint64 pid_ns;       /* the inode of the PID namespace that the ids are from; 0 if not known */
} MarkerEvent;

/* A sequence of guint64, which need not be aligned. */
typedef struct {
    const void *data;
    gsize count;
} Words;

/* Many markers of one thread, for batch_decode(). */
typedef struct {
    gint64 pid, tid, span_id, skip;
    Words words;
    gint64 pid_ns;
} BatchEvent;

/* A thread's ids in a PID namespace below the recorder's; or the recorder's own namespace. */
typedef struct {
    gint64 pid_ns, pid, tid, inner_pid, inner_tid;
} NamespaceEvent;

/* Both texts are empty after an exec whose arguments could not be read. */
typedef struct {
    gint64 pid, parent_pid;
    const char *command, *short_command;
} CommandEvent;

/*
 * Who has the other end of a process's pipe or socket, or how many sockets it has with an address.
 */
typedef struct {
    gint64 pid, peer_pid, count;
    const char *name;
} EndpointEvent;

/* What the kernel has counted for a thread since its last such event. */
typedef struct {
    gint64 tid, system_ns, blocks;
} UsageEvent;

/* For a waking, and for the stack of a wait, a waker or a sample. */
typedef struct {
    gint64 tid, waker_tid, source, site, stack, flags;
} StackEvent;

typedef struct {
    gint64 device, sector, sectors, rwbs, tid, object;
    const char *letters; /* perf's form of rwbs, or NULL */
} BlockEvent;

typedef struct {
    gint64 interrupt_ns, steal_ns, throttled_ns;
    gint64 busy_ns, recorder_ns; /* on the cores: all tasks, and the recorder alone */
} Counters;

/* For all that the symbols stream defines. Each kind has some of the fields. */
typedef struct {
    gint64 id, address;
    gint64 flag; /* a symbol is in a spinning loop; a site has a timeout; a place is a caller's */
    union {
        struct {
            gint64 module, line, caller, location;
        };
        struct {
            gint64 pid, kind, condition_words; /* of an object */
        };
        struct {
            gint64 stack, kernel_stack, object, operation, value; /* of a site */
        };
    };
    const char *name, *file, *callee;
} DefinitionEvent;

typedef struct {
    const char *name;                   /* it lasts as long as the process */
    gint64 pid, tid;                    /* 0 if the trace leaves it to the scheduler */
    gint64 fd, directory, fd_count;     /* -1 if it has none */
    gint64 address, operation, timeout; /* of a futex; the operation is fcntl's too */
    gint64 value;                       /* that a futex is to have, or the child to wait for */
    const char *path;
    gint64 result; /* at its exit */
} CallEvent;

/* A file that was open when the trace began. It has either its process or its table. */
typedef struct {
    gint64 pid, file_table, fd;
    const char *path;
} DescriptorEvent;

/* A binary was loaded; or without a path, its build id; or with neither, it was unloaded. */
typedef struct {
    gint64 pid, tid, base, size, is_relocated;
    const char *path, *build_id;
} MappingEvent;

/*
 * The holder of the lock that a thread waits for, read both as a mutex and as a read-write lock; 0
 * for nobody.
 */
typedef struct {
    gint64 tid, mutex_owner, rwlock_writer;
} OwnerEvent;

/* For what is known of one thread without the scheduler's events. Each kind has some fields. */
typedef struct {
    gint64 pid, tid, state, cpu, site, queued_ns;
} ThreadEvent;

/*
 * The times from which a flight recording has all kernel events, and all markers. A time is 0 if
 * none of those was overwritten.
 */
typedef struct {
    gint64 begin, markers_begin;
} WindowEvent;

/* The loss begins at the event's time. */
typedef struct {
    LossKind kind;
    gint64 until;
    guint64 count;
    gboolean is_uncounted; /* the trace does not say how many, so `count` is 1 */
} LossEvent;

/* Every event goes from one core's cache to another's, so its size matters. */
typedef struct {
    EventType type;
    int cpu;     /* -1 if the trace does not say */
    gint64 time; /* nanoseconds on the raw clock: offsets differ between the traces of one run */
    union {
        SwitchEvent sched_switch;
        ForkEvent fork;
        TaskEvent task;
        MarkerEvent marker;
        BatchEvent batch;
        LossEvent loss;
        WindowEvent window;
        StackEvent stack;
        BlockEvent block;
        Counters counters;
        DefinitionEvent definition;
        OwnerEvent owner;
        CallEvent call;
        ThreadEvent thread;
        DescriptorEvent descriptor;
        MappingEvent mapping;
        NamespaceEvent namespace;
        CommandEvent command;
        EndpointEvent endpoint;
        UsageEvent usage;
    };
    gboolean is_foreign; /* cvviz did not record it */
} Event;
