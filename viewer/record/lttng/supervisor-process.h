/* The supervisor's own side (supervisor.h), and what it and the recorder tell each other. */
#pragma once

#include "route.h"
#include "scratch.h"
#include "supervisor.h"

typedef struct {
    char *directory;
    Scratch scratch;
    guint64 buffer_size; /* 0 for a default that fits */
    gboolean is_ring;
    int alerts;             /* an eventfd, or -1 */
    int children;           /* the same, on which the recorder announces new processes */
    Attachment *attachment; /* NULL for a launch */
} SupervisorPlan;

/* A snapshot comes with the descriptor of its directory. REQUEST_END is the socket's end. */
typedef enum { REQUEST_END, REQUEST_LOOK, REQUEST_SNAPSHOT } Request;

/* One when the session has started, and one for each request. */
typedef struct {
    Route route;
    SupervisorResult result;
    gboolean stays; /* in an extra last answer: it keeps its daemon running for others */
    char failure[1024];
    char warnings[2048]; /* one a line */
} Answer;

G_GNUC_NORETURN void supervisor_process_run(const SupervisorPlan *plan, int socket);

/* Ends the session that a killed supervisor has left, and answers as to REQUEST_END. */
G_GNUC_NORETURN void supervisor_process_rescue(const SupervisorPlan *plan, const Route *route,
                                               int socket);
