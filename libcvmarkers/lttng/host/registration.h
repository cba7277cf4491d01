/* SPDX-License-Identifier: MIT */
/* The host's wait, at start-up and in the child of each fork, for the daemons to set it up. */
#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <time.h>

/* Comes before LTTng starts its threads. */
void cv_registration_begin(void);

/* What liblttng-ust calls in place of connect(). */
int cv_registration_connect(int fd, const struct sockaddr *address, socklen_t size);

/* What liblttng-ust calls in place of sem_timedwait(), which it uses for this wait alone. */
int cv_registration_wait(sem_t *done, const struct timespec *deadline);

/*
 * What liblttng-ust calls in place of sleep(). It sleeps for 5 s before it connects to every second
 * daemon, which would delay an attach.
 */
unsigned cv_registration_pause(unsigned seconds);

void cv_registration_note_answer(const struct msghdr *message);
void cv_registration_note_buffer(void);

/*
 * Call it once the wait is over and the probes are registered. It tells cvviz record if the process
 * is not recorded.
 */
void cv_registration_end(void);

/*
 * For the child of a fork(): whether its parent is recorded by cvviz record, and its own
 * registration would fail, or add to the load of a daemon that has too much.
 */
bool cv_registration_is_dispensable(void);

/* It is defined beside the tracepoints. */
bool cv_tracepoints_are_on(void);
