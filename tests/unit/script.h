/*
 * Timelines for the diagnosis, written one thread at a time, in milliseconds. Each step begins
 * where the thread's last one ended. A thread exits after its last step, unless that lasts FOREVER.
 * Stacks are written as definitions.h says.
 */
#pragma once

#include "viewer/analysis/selection.h"

enum { MS = 1000000, FOREVER = -1 };

typedef struct {
    int tid, core;
    gint64 now;
    gboolean is_on_core, is_endless;
    const char *name;
} Actor;

/* Returns the main thread, which is on core 0. */
Actor *script_begin(int cores);
Actor *script_thread(const char *name, int start, int core);

/* A thread of another process. */
Actor *script_rival(const char *name, int start, int core);

/* On its core, with a sample every millisecond. */
void work(Actor *actor, int ms, const char *stack);

/* Runnable, and without a core. */
void queue(Actor *actor, int ms);

/*
 * Blocked in the innermost function of `stack`, on a variable, a file or NULL. Without a `waker`,
 * the disk ends a wait for a file or a page, and a timer any other.
 */
void block(Actor *actor, int ms, const char *stack, const char *object, const Actor *waker);

/* Where the waker was, for the wait that has just ended. */
void woken_from(const Actor *actor, const Actor *waker, const char *stack);
void join(Actor *actor, int ms, const Actor *other);

/* Blocked on a mutex that `owner` holds when the recording ends. */
void starve(Actor *actor, const char *stack, const char *mutex, const Actor *owner);

void script_throttled(int time, int total);
void script_loss(int from, int to, int core);
void script_event(int time, Event event);

/* Selects all of the recording, which lasts until the next script begins. */
void script_end(int time);
void script_select(SelectionRequest request);
const Selection *script_selection(void);

/* As "execution 300; lock 100 name", and "pattern 100 subject; ...". Good until the next call. */
const char *scaling_rows(void);
const char *finding_rows(void);
const char *first_evidence(void);
const char *caveat(void);
