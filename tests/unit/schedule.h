/* Schedules to check by eye, on top of synthetic.h, and their reports as text. */
#pragma once

#include "synthetic.h"
#include "viewer/analysis/reports/report-options.h"

enum { MAIN = PID, A, B, C, STRANGER = 99 };

/* Set by select_all() and select_part(). */
extern Selection *selection;

void select_part(SelectionRequest request);
void select_all(gint64 end);

/* The named columns, with "; " between rows. Good until the next call. */
const char *rows_of(const char *kind, OptionTexts texts, const char *columns);

const char *path(void);

/* Each thread has a core of its own. */
void run(gint64 time, int tid);

void stop(gint64 time, int tid, int state);
void start(gint64 time, int tid);
void begin_running(void);

/* A waker of 0 is a timer. */
void send_wakeup(gint64 time, int tid, int waker);

void resume(gint64 time, int tid, int waker);

/* Outermost first. Functions that begin with "pthread" are libc's. */
gint64 define_stack(const char *text);

void sample(gint64 time, int tid, const char *stack);
void wait_for_mutex(gint64 time, int tid, gint64 address);

/* Enters a span or begins a flow, and returns its id. */
int open_marker(gint64 time, int tid, MarkerType type, const char *format, const char *text);
void add_span(Interval time, int tid, const char *format, const char *text);
