/*
 * What the samples say that each stack is: work, spinning, a lock's own code, a page fault, a
 * file's sync, or the tracer's. Work is parallel if several threads do it. That tells a straggler,
 * which is still in parallel code, from a serial phase.
 */
#pragma once

#include "viewer/analysis/waits/waits.h"

typedef enum {
    CODE_WORK,
    CODE_SPIN,
    CODE_BARRIER_SPIN,
    CODE_LOCK,
    CODE_FAULT,
    CODE_SYNC,
    CODE_TRACER
} CodeKind;

typedef struct {
    CodeKind kind;
    gboolean is_parallel; /* of work */
    gboolean is_waiting; /* it is about to sleep or has just woken, which is no share of the work */
    gboolean is_exclusive; /* of work: it runs on one core at a time */
    int team;              /* of work: the threads that ever do it */
    guint32 lock;          /* of a lock's code, or of exclusive work that is done under it */
} Code;

typedef struct Codes Codes;

Codes *codes_new(const Selection *selection, const Waits *waits);
void codes_free(Codes *codes);

/* For a sample of the selection. */
Code codes_get(const Codes *codes, const Sample *sample);

/* Whether a good part of the thread's work is parallel. */
gboolean codes_is_worker(const Codes *codes, guint32 thread);

/* Whether most of `thread`'s work is code that `other` runs too. */
gboolean codes_shares_work(const Codes *codes, guint32 thread, guint32 other);

/* Whether the function was sampled in more than one thread. */
gboolean codes_is_common(const Codes *codes, Text function);
