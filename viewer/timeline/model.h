/*
 * The records of a timeline, as the merge makes them and the index stores them. Times are
 * nanoseconds from the start of the recording. A Text is an offset into the string pool.
 */
#pragma once

#include "libcvmarkers/providers/providers.h"
#include "viewer/format/runtime.h"
#include "viewer/read/event.h"

typedef guint32 Text; /* 0 is the empty string */

typedef enum {
    STATE_EXECUTION,
    STATE_SYNCHRONIZATION,
    STATE_IO,
    STATE_SLEEP,
    STATE_MEMORY,
    STATE_PREEMPTION,
    STATE_UI,
    STATE_BLOCKED,
    STATE_UNKNOWN,
    STATES
} State;

typedef enum { ROLE_OTHER, ROLE_TARGET, ROLE_SYSTEM, ROLE_TRACER, ROLES } Role;

/* What ended a wait, or what keeps a runnable thread from a core. */
typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_THREAD,
    CAUSE_TIMER,
    CAUSE_DEVICE,
    CAUSE_INTERRUPT,
    CAUSE_DISPLACED,
    CAUSE_QUEUED,
    CAUSE_YIELDED,
    CAUSE_HELD, /* the wait never ended, and `other` held its lock at the recording's end */
    CAUSES
} Cause;

extern const char *const cause_names[CAUSES];     /* NULL for the unknown */
extern const char *const state_names[STATES + 1]; /* up to a NULL */
extern const char *const role_names[ROLES];
extern const char *const marker_type_names[MARKER_TYPES];

enum {
    SEGMENT_SWITCHED_OUT = 1, /* it ends with the thread leaving a core ... */
    SEGMENT_PREEMPTED = 2,    /* ... while still runnable */
    SEGMENT_MIGRATED = 4,     /* it begins on another core than the thread last had */
};

/* A stretch of one thread in one state. It lasts until the thread's next one. */
typedef struct {
    guint8 state;
    guint8 flags : 3, cause : 4;
    guint8 is_estimate : 1; /* its state, its site or its bounds come from sampling */
    gint16 core;            /* of execution; otherwise -1 */
    guint32 site;
    guint32 stack; /* where it left the core; for execution, its first sample */
    guint32 other; /* the waker or the preemptor, as a reference: its number plus one, or 0 */
    guint32 other_stack;
} Segment;

G_STATIC_ASSERT(CAUSES <= 1 << 4);

/* An execution segment, as its core sees it. */
typedef struct {
    gint64 start, end;
    guint32 thread;
} Run;

/* Whose code a frame is. Of two that apply, the later one counts. */
typedef enum {
    ORIGIN_NOTE, /* no code, but a remark such as "[stack cut]" */
    ORIGIN_OWN,
    ORIGIN_LIBRARY,  /* the system's libraries and headers, and packages of other authors */
    ORIGIN_LANGUAGE, /* a language's standard library, its interpreter or its virtual machine */
    ORIGIN_RUNTIME,  /* libc, the loader and the vDSO */
    ORIGIN_TRACER,
} FrameOrigin;

/* What a frame or a wait's object is. It may be several. states/runtimes.c says which are which. */
typedef enum {
    TRAIT_UNNAMED = 1 << 0, /* its name is an address or a descriptor's number */
    TRAIT_PAGE_FAULT = 1 << 1,
    TRAIT_STACK_CUT = 1 << 2,
    TRAIT_THREAD_ENTRY = 1 << 3,   /* libc's code that calls main or a thread's function */
    TRAIT_THREAD_WRAPPER = 1 << 4, /* may stand between that code and the thread's function */

    TRAIT_SPIN = 1 << 5, /* in a loop around a pause instruction, or a function known to be one */
    TRAIT_YIELD = 1 << 6,
    TRAIT_LOCK = 1 << 7,      /* spinning inside it is for a lock */
    TRAIT_MUTEX = 1 << 8,     /* so is a futex wait inside it, unless a condition is near */
    TRAIT_LIBC_LOCK = 1 << 9, /* the slow path of libc's internal locks */
    TRAIT_CONDITION = 1 << 10,
    TRAIT_BARRIER = 1 << 11,
    TRAIT_BROADCAST = 1 << 12, /* wakes all waiters */
    TRAIT_GIL = 1 << 13,       /* a condition that is waited for here is the interpreter's lock */

    TRAIT_OVERHEAD = 1 << 14,         /* synchronizes, and does none of the program's work */
    TRAIT_PARALLEL_RUNTIME = 1 << 15, /* hands out work, and calls it */
    TRAIT_OPENMP = 1 << 16,           /* spins only for a lock, or for the rest of its team */

    TRAIT_EVENT_LOOP = 1 << 17,   /* of a user interface */
    TRAIT_GENERAL_LOOP = 1 << 18, /* the same, but only in a recording that has a TRAIT_TOOLKIT */
    TRAIT_TOOLKIT = 1 << 19,
    TRAIT_DISPATCHER = 1 << 20, /* between an event loop and its handlers */

    TRAIT_PATH = 1 << 21,     /* an object in the file system */
    TRAIT_DEVICE = 1 << 22,   /* one in /dev */
    TRAIT_ENDPOINT = 1 << 23, /* a socket, a pipe, a terminal or an event descriptor */

    TRAIT_END_OF_COPY = 1 << 24, /* with TRAIT_STACK_CUT: the stack was deeper than its copy */
    TRAIT_NO_RULES = 1 << 25,    /* the same: its code could not be unwound */
    TRAIT_ABSENT_PAGE = 1 << 26, /* the same: its copy ended at a page that was not in memory */
    TRAIT_JIT = 1 << 27,         /* code without a file */
    TRAIT_PIPE = 1 << 28,
} Trait;

/* What a thread is about while it is inside a function. states/runtimes.c says this too. */
typedef enum {
    ACT_TAKES_LOCK = 1 << 0,       /* a wait here is for a lock, whatever it sleeps in */
    ACT_RELEASES_LOCK = 1 << 1,    /* so was a wait that is ended from here */
    ACT_PASSES_WORK = 1 << 2,      /* a queue, a channel or a condition, though it uses a lock */
    ACT_POLLS = 1 << 3,            /* looks for work or for a message, and does none meanwhile */
    ACT_HANDS_OUT = 1 << 4,        /* the part of a parallel runtime that does not wait */
    ACT_AWAITS_COLLECTOR = 1 << 5, /* the world is stopped */
    ACT_RUNS_TASK = 1 << 6,        /* of an async runtime, whose other tasks wait meanwhile */
    ACT_SLEEPS = 1 << 7,           /* though it waits for a condition */
    ACT_HAS_POOL = 1 << 8,         /* works too, and spins only for want of work */
} Act;

typedef enum {
    LOCK_NONE,
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_CONDITION,
    LOCK_SEMAPHORE,
    LOCK_BARRIER,
    LOCK_ONCE,
    LOCK_LIBC,  /* internal to libc, as malloc's */
    LOCK_FUTEX, /* a futex that no known function waits for */
    LOCK_FILE,
    LOCK_KINDS
} LockKind;

extern const char *const lock_kind_names[LOCK_KINDS]; /* "" for none */

/* What a system call or a function of libc does. */
typedef enum {
    API_OTHER,
    API_SYSCALL, /* syscall(), whose name says nothing of the call */
    API_FUTEX,
    API_CONDITION_WAIT,
    API_JOIN,
    API_CHILD_WAIT,
    API_PAUSE,
    API_ACCEPT,
    API_EPOLL,
    API_PEER, /* any other wait for the far end of a descriptor */
    API_SYNC, /* writes files through to the disk */
    API_CLOCK,
    API_ALLOCATOR,
    API_KERNEL_WORK, /* may enter the kernel for work of its own, as the streams do */
} ApiKind;

typedef struct {
    Text function, module, file;
    guint32 line, traits; /* the line is 0 if not known */
    guint16 runtime;      /* the Runtime whose binary has it */
    guint16 acts;
    guint8 origin, is_inlined;
    guint8 lock_kind; /* of the lock that this function operates on */
    guint8 api_kind;
} Frame;

static inline gboolean frame_is_named(const Frame *frame)
{
    return frame->function && !(frame->traits & TRAIT_UNNAMED);
}

/* A stack is the number of its innermost node. In the arrays of these four, 0 is "none". */
typedef struct {
    guint32 caller, frame;
} StackNode;

typedef struct {
    Text name;
    Text lock_kind;    /* empty unless it is a lock or its like */
    gint32 pid;        /* 0 if processes can share it */
    gint32 joined_tid; /* for a join */
    guint32 kind;      /* a LockKind */
    guint32 traits;
    guint32 page_offset; /* of a lock: what each process that maps it agrees on */
    guint32 ends[2];     /* of a pipe or socket: the processes that /proc showed there, or 0 */
} WaitObject;

/* A place and a way of leaving the core. */
typedef struct {
    guint32 stack, object;
    Text api;
    guint32 api_kind;
    guint8 state, is_yield, is_tracers, has_timeout;
} WaitSite;

typedef struct {
    gint64 time;
    guint32 thread, stack;
} Sample;

typedef struct {
    gint64 start, duration; /* from its issue to the device */
    guint32 thread;         /* as a reference */
    Text device, file;
    guint32 bytes, is_write;
} DiskRequest;

typedef struct {
    gint64 time;
    Counters totals;
} CounterReading;

typedef struct {
    gint64 start, end;
    gint64 system_ns, blocks; /* as the kernel counts them; only below the level "full" */
    guint64 first_segment, segment_count;
    gint32 pid, tid; /* the pid is 0 if not known */
    guint32 parent;  /* the thread that created it, as a reference */
    Text name, process_name, start_function;
    Text command, short_command; /* of its process; empty if not known */
    gint32 parent_pid;           /* the same; or 0 */
    guint32 life;                /* 1 for the first thread with this tid, 2 for the next */
    guint32 process;      /* pids are reused, so this tells processes apart; 0 if not known */
    guint32 process_life; /* 1 for the first process with this pid, 2 for the next */
    guint8 role;
    guint8 is_housekeeper; /* a runtime's own, which never does the program's work */
    guint8 is_scheduled;   /* the scheduler's events cover it */
    guint8 has_no_sockets; /* at the end, its process is known to have none with an address */
} Thread;

/* One combination of thread, provider and series. */
typedef struct {
    guint32 thread;
    Text guid, provider, series;
    guint32 first_marker, marker_count;
} Channel;

typedef struct {
    gint64 start, duration; /* an open span lasts to the end of its process or the recording */
    guint32 channel;
    Text text, format;
    gint32 category;
    guint8 type, importance, is_open;
    guint8 is_cut;    /* it began before `start`, where a ring's markers begin */
    guint32 receiver; /* as a reference: that ended a flow, or left another thread's span */
    double value;     /* of a counter */
} Marker;

typedef struct {
    Text guid, name;
} Provider;

/* What holds for the recording as a whole. */
typedef struct {
    gint64 duration;
    gint64 begin; /* 0, unless this is only the latest part of a running recording */
    gint64 longest_disk_request, longest_flow; /* of those that ended */
    guint64 lost[LOSS_KINDS];
    guint64 uncounted[LOSS_KINDS]; /* losses of unknown size, each of which is 1 in `lost` */
    guint64 stray_leaves;          /* of spans whose enter is not in the trace */
    guint32 cores;                 /* the highest CPU seen, plus one */
    gboolean has_scheduler;        /* thread states are known, exactly or not */
    gboolean sees_others;          /* so is what else ran on the cores */
    gboolean is_sampled;           /* no switch was seen: all states are estimates */

    gint64 markers_from;              /* a ring has overwritten the markers before this time */
    gboolean has_overwritten_markers; /* perhaps only from before the recording's start */
} Facts;

static inline gboolean state_is_wait(State state)
{
    return state != STATE_EXECUTION && state != STATE_PREEMPTION && state != STATE_UNKNOWN;
}

/* A flow has one too, but no thread works on it meanwhile, so it is laid out as an instant. */
static inline gboolean marker_type_has_duration(MarkerType type)
{
    return type == MARKER_SPAN || type == MARKER_SCENARIO;
}

static inline gboolean marker_has_duration(const Marker *marker)
{
    return marker_type_has_duration(marker->type);
}

static inline gboolean marker_is_kept(const Marker *marker, const struct cv_rule *rule)
{
    return marker->type == MARKER_SCENARIO ||
           cv_rule_keeps(rule, marker->importance, marker->category);
}

/* Whether `wanted` is a pattern for a task's name, or the name before the kernel cut it short. */
gboolean task_is_called(const char *name, const char *wanted);

/* The same for a process, which its id names too. */
gboolean process_is_called(gint32 pid, const char *name, const char *wanted);
