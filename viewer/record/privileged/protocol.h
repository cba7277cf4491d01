/*
 * Between the recorder and cvviz-privileged, as messages (message.h). The helper answers each
 * Request with Replies up to REPLY_DONE or a failure, and exits when the recorder hangs up. What is
 * opened is the helper's choice, in sources.c and task-files.c.
 *
 * REQUEST_CONFINE ends the set-up. REQUEST_PEEK is served only after it, REQUEST_ADD_PROBE and
 * REQUEST_FOLLOW_PROBES on either side, and the others only before.
 */
#pragma once

#include <stdint.h>

#include "source-ids.h"

enum { PROTOCOL_VERSION = 7, REPLY_TEXT_SIZE = 8192 };

/* Each CPU has one buffer of each kind, so an overload loses stacks before state events. */
typedef enum { BUFFER_STATE, BUFFER_STACK, BUFFER_KINDS } BufferKind;

typedef enum {
    SCOPE_FULL,    /* the whole machine's scheduling, and the stacks of the followed threads */
    SCOPE_MACHINE, /* the whole machine's scheduling, with the kernel's side of every wait */
    SCOPE_PROCESS, /* what needs no privilege */
} Scope;

typedef struct {
    uint16_t scope;
    uint16_t uses_bpf;                  /* in place of the tracepoints' own perf events */
    uint32_t frequency;                 /* of execution samples; 0 for none */
    uint32_t stack_size;                /* the bytes of stack that a switch or a wake-up copies */
    uint32_t deepest_stack;             /* the most that an execution sample copies */
    uint64_t registers;                 /* for sample_regs_user; 0 for no stacks */
    uint64_t buffer_size[BUFFER_KINDS]; /* bytes of data: a power of two, and a page at least */
    uint32_t ring_size;                 /* the same, of eBPF's own rings; 0 for none */
    uint32_t unused;
} EventPlan;

typedef enum {
    TASK_SYSTEM_CALL,
    TASK_WAIT_CHANNEL,
    TASK_KERNEL_STACK,
    TASK_DESCRIPTOR, /* the name of one */
    TASK_MAPS,       /* this one and those below are handed over open */
    TASK_MEMORY,
    TASK_MAPPED_FILE, /* the ELF file that is mapped from `from` to `to` */
    TASK_PERF_MAP,    /* /tmp/perf-PID.map as the process sees it, if its user owns it */
    TASK_JITDUMP,     /* the jitdump file that is mapped from `from` to `to`, on the same terms */
    TASK_DEBUG_FILE,  /* the one for `build_id` in the process's /usr/lib/debug */
    TASK_FILES
} TaskFile;

typedef struct {
    uint32_t file;
    int32_t tid, descriptor;
    uint64_t from, to;
    char build_id[48]; /* in hexadecimal */
} TaskQuery;

typedef enum {
    REQUEST_OPEN,   /* the buffers and the CPU-wide events of `plan`, in place of any before */
    REQUEST_FOLLOW, /* the plan's other events, for `task.tid`; 0 is the recorder's next program */
                    /* With eBPF there are none, and it is a process that is followed. */
    REQUEST_PEEK,   /* the file `task` */
    REQUEST_DETACH, /* leave the terminal, for a recorder in the background */
    /* Peek only at process `task.tid` and its descendants; for 0, only at where threads wait. */
    REQUEST_CONFINE,
    REQUEST_OPEN_PROBES,   /* their buffers, of `plan.buffer_size[BUFFER_STATE]` */
    REQUEST_ADD_PROBE,     /* `probe`, in the file whose descriptor comes with the request */
    REQUEST_FOLLOW_PROBES, /* the events of `probe.group` for `task.tid`, as in REQUEST_FOLLOW */
} RequestType;

/* What a probe reads of the thread that hits it, for a ProbeHit. */
typedef enum { FETCH_NOTHING, FETCH_FRAME, FETCH_GO_FRAME, FETCHES } Fetch;

/* The probes of a group are switched on and off together. */
typedef struct {
    uint64_t offset, semaphore; /* in the file; the second is 0 for none */
    uint32_t group, id, fetch, unused;
} ProbeQuery;

/* The raw part of a probe's sample, which is not aligned. */
typedef struct {
    uint64_t header, address; /* the kernel's own */
    uint64_t id, stack_pointer, top_word, goroutine, goroutine_stack_end;
} ProbeHit;

typedef struct {
    uint32_t version, type;
    EventPlan plan;
    TaskQuery task;
    ProbeQuery probe;
} Request;

typedef enum {
    REPLY_FORMAT, /* `text` is the tracefs format of `source` */
    REPLY_EVENT,  /* with the descriptor of `source` on `cpu`; the first of a buffer is to be mapped
                   */
    REPLY_SYMBOLS,  /* with a descriptor of /proc/kallsyms */
    REPLY_LINK,     /* with a descriptor to hold, such as one that keeps an eBPF program attached */
    REPLY_RULES,    /* with the map of unwinding rules */
    REPLY_DOORBELL, /* with the map that is readable when a ring is filling */
    REPLY_RINGS,    /* with the map of the rings, of which there are `cpu` */
    REPLY_JANITOR,  /* with a socket; once that is shut, the probes are removed and it ends */
    REPLY_DONE,     /* of a peek: with the file's `text` or its descriptor */
    REPLY_REFUSED,  /* `text` says what we may not do */
    REPLY_FAILED,   /* `text` says why */
} ReplyType;

typedef enum { STAGE_START, STAGE_TRACEFS, STAGE_EVENTS, STAGE_MEMORY, STAGES } Stage;

typedef struct {
    uint32_t source;
    uint32_t enables_itself; /* at the exec of the recorder's child */
    uint64_t sample_type;
} EventInfo;

typedef struct {
    uint32_t type;
    uint32_t buffer;
    uint32_t cpu;
    EventInfo event;
    uint32_t stage;             /* that was refused, or failed */
    char text[REPLY_TEXT_SIZE]; /* sent up to its terminator */
} Reply;
