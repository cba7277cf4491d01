/* SPDX-License-Identifier: MIT */
/* This process's side of libcvmarkers/registry-file.h. Without cvviz record it does nothing. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "libcvmarkers/registry-file.h"

/* Maps the file and reports that the module is loaded. Only the first call does anything. */
void cv_registry_open(void);

/* Whether cvviz record launched us, and still records. */
bool cv_registry_is_taken(void);

void cv_registry_report(enum cv_absence absence);

/* Adds to the number of processes that wait for the daemon. */
void cv_registry_count_waiting(int change);

/* Whether the daemon can be reached, and would take another process without delay or strain. */
bool cv_registry_has_room(void);

/* Changes when the recorder replaces its session. */
uint32_t cv_registry_session(void);

void cv_registry_note_progress(void);

/* Whether the daemon has served any process since `*seen` was set, which this does. */
bool cv_registry_has_progressed(uint32_t *seen);

/*
 * Maps the path of the daemon's socket in LTTNG_HOME to the recorder's link to that socket. A
 * process that has changed to another user cannot reach the original path. Also, LTTng builds the
 * path again after each fork(), from an environment that a server may have overwritten with its
 * process title.
 */
bool cv_registry_find_socket(const struct sockaddr_un *wanted, struct sockaddr_un *link);

/* Whether LTTNG_HOME was the recorder's when the module was loaded. */
bool cv_registry_has_home(void);
