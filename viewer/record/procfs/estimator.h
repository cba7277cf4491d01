/* Capture level "sampled": thread states from the kernel's totals for each thread. */
#pragma once

#include "restricted.h"
#include "viewer/record/ctf/ctf-writer.h"

/*
 * Gives each thread its states for the time from `from` to `to`, at which the thread table was
 * updated and its looks were taken. Writes those that changed, or with `is_dump`, all.
 */
void estimator_write(const ThreadTable *thread_table, CtfStream *stream, gint64 from, gint64 to,
                     gboolean is_dump);

/* The same at level "process", for the threads that its perf events do not follow. */
void estimator_write_restricted(const ThreadTable *thread_table, const Restricted *restricted,
                                CtfStream *stream, gint64 from, gint64 to, gboolean is_dump);
