/* SPDX-License-Identifier: MIT */
/* The host's wait, at start-up and in the child of each fork, for the daemons to set it up. */
#pragma once

#include <semaphore.h>
#include <time.h>

/* What liblttng-ust calls in place of sem_timedwait(), which it uses for this wait alone. */
int cv_registration_wait(sem_t *done, const struct timespec *deadline);

/* In place of the sleep() of 5 s with which it greets every second daemon, holding up an attach. */
unsigned cv_registration_pause(unsigned seconds);

void cv_registration_note_answer(void);
