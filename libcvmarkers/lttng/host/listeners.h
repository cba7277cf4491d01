/* SPDX-License-Identifier: MIT */
/* LTTng's threads in the host. Each listens to one daemon, and none ever ends. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* What liblttng-ust calls in place of pthread_create(). */
int cv_listener_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                       void *argument);

/* For the child of a fork(), which has none of them. */
void cv_listeners_forget(void);

/*
 * Waits briefly until all are asleep. One that sleeps in recvmsg() keeps its connection though the
 * host closes the descriptor. One that is not there yet would leave the session, and miss markers
 * until it has joined again.
 */
void cv_listeners_settle(void);

/* The number of the process's threads that are not listeners, or -1 without /proc. */
int cv_listeners_count_others(void);
