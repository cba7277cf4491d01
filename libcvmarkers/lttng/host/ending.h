/* SPDX-License-Identifier: MIT */
/* How a process that has LTTng in it ends. */
#pragma once

/* Runs in place of each of LTTng's destructors. */
void cv_ending_postpone(void);

/* Once the calling thread has ended, the process exits when only LTTng's threads are left. */
void cv_ending_watch_thread(void);

/* Switches the tracepoints off for good. It is defined beside them. */
void cv_tracepoints_silence(void);
