/* The perf events of sources.c. A record of the eBPF programs names the one that it stands for. */
#pragma once

typedef enum {
    SOURCE_SWITCH,
    SOURCE_WAKEUP,
    SOURCE_WAKEUP_NEW,
    SOURCE_EXEC,
    SOURCE_TASKS,
    SOURCE_RESUME,
    SOURCE_WAKING,
    SOURCE_INTERRUPT_WAKING,
    SOURCE_BIO_QUEUE,
    SOURCE_REQUEST_ISSUE,
    SOURCE_REQUEST_COMPLETE,
    SOURCE_CLOSE,
    SOURCE_FILE, /* only from eBPF */
    SOURCE_WAIT_CALL,
    SOURCE_WAIT_STACK,
    SOURCE_WAIT_CHAIN,
    SOURCE_WAKER_STACK,
    SOURCE_CLOCK,
    SOURCE_BIO_CALL,
    SOURCE_OWN_SWITCH,
    SOURCE_MAPPINGS,
    SOURCE_BPF_STATES,
    SOURCE_BPF_STACKS,
    SOURCE_BPF_CLOCK,
    SOURCE_BUFFER, /* no events: it stands for a buffer */
    SOURCES
} SourceId;
