/*
 * Keeps eBPF's samples out of step with the program.
 *
 * They come from a timer on each CPU, which runs on while a thread sleeps. Its interrupt also ends
 * any sleep that is within its slack. So a thread whose cycle is near a multiple of a fixed period
 * locks on to it, and is sampled always or never. The perf source needs none of this, since its
 * timers run only with their threads.
 */
#pragma once

#include <glib.h>

/*
 * Gives the timers of these PerfBuffers a new period, for `frequency` samples a second on average.
 * Returns the nanoseconds until the next call.
 */
gint64 sample_clock_vary(const GPtrArray *buffers, int frequency);
