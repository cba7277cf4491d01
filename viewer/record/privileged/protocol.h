/*
 * Between the recorder and cvviz-privileged, over a SOCK_SEQPACKET socket. The recorder sends one
 * Request. The helper answers with Replies up to REPLY_DONE or a failure, and exits when the
 * recorder hangs up. What is opened is the helper's choice, in sources.c.
 */
#pragma once

#include <stdint.h>

enum { PROTOCOL_VERSION = 2, REPLY_TEXT_SIZE = 8192 };

/* Each CPU has one ring of each kind, so that overload costs stacks before it costs states. */
typedef enum { RING_STATE, RING_STACK, RING_KINDS } RingKind;

typedef enum {
    SOURCE_SWITCH,
    SOURCE_WAKEUP,
    SOURCE_WAKEUP_NEW,
    SOURCE_EXEC,
    SOURCE_RESUME,
    SOURCE_WAKING,
    SOURCE_INTERRUPT_WAKING,
    SOURCE_BIO_QUEUE,
    SOURCE_REQUEST_ISSUE,
    SOURCE_REQUEST_COMPLETE,
    SOURCE_CLOSE,
    SOURCE_WAIT_STACK,
    SOURCE_WAKER_STACK,
    SOURCE_CLOCK,
    SOURCE_BIO_CALL,
    SOURCES
} SourceId;

typedef struct {
    uint32_t version;
    uint32_t frequency;             /* of execution samples; 0 for none */
    uint32_t stack_size;            /* the bytes of stack that a sample copies */
    uint64_t registers;             /* for sample_regs_user; 0 for no stacks */
    uint64_t ring_size[RING_KINDS]; /* bytes of data: a power of two, and a page at least */
} Request;

typedef enum {
    REPLY_FORMAT, /* `text` is the tracefs format of `source` */
    REPLY_EVENT, /* with the descriptor of `source` on `cpu`; the first of a ring is to be mapped */
    REPLY_SYMBOLS, /* with a descriptor of /proc/kallsyms */
    REPLY_DONE,
    REPLY_REFUSED, /* `text` says what we may not do */
    REPLY_FAILED,  /* `text` says why */
} ReplyType;

typedef enum { STAGE_START, STAGE_TRACEFS, STAGE_EVENTS, STAGE_MEMORY, STAGES } Stage;

typedef struct {
    uint32_t source;
    uint32_t is_inherited; /* it follows the recorder's children, from their exec on */
    uint64_t sample_type;
} EventInfo;

typedef struct {
    uint32_t type, ring, cpu;
    EventInfo event;
    uint32_t stage;             /* that was refused, or failed */
    char text[REPLY_TEXT_SIZE]; /* sent up to its terminator */
} Reply;
