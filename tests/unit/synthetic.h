/* Small timelines, written event by event. Process 10 is the target, and starts at time 0. */
#pragma once

#include "viewer/analysis/recording.h"
#include "viewer/timeline/totals.h"

enum { PID = 10, RUNNABLE = 0, SLEEPING = 1, DEAD = 16 };

/* Raw clocks do not begin at zero. */
enum { ORIGIN = 1000000 };

void begin(void);
void begin_empty(void); /* without the target's start */

/* For a process that is running already: nothing is known of its threads. */
void begin_attached(void);

void add(Event event);
void spawn(gint64 time, int parent_pid, int pid, int tid);
void wake(gint64 time, int tid);
void swap(gint64 time, int cpu, int prev, int state, int next);
void lose(gint64 from, gint64 to, int cpu);
void mark(gint64 time, int tid, MarkerType type, int importance, const char *text);
void enter(gint64 time, int tid, int id, const char *text);
void leave(gint64 time, int pid, int tid, int id);

/* The timeline lasts until the test ends. */
const Timeline *finish(gint64 time);

/* As if recorded on a machine with this many cores. Good until the next call. */
const Recording *recording_of(const Timeline *timeline, int cores);

const Thread *find_thread(const Timeline *timeline, int tid, guint life);

/* As "0 preemption 5 execution 9". Good until the next call. */
const char *states_of(const Timeline *timeline, int tid, guint life);
