#include "sample-clock.h"

#include "perf-buffer.h"
#include "viewer/record/clock.h"

/* Locking on takes a thread some tens of cycles. */
enum { PERIODS_A_TURN = 20 };
#define SHORTEST_TURN (20 * MILLISECOND)

/* Each change interrupts its CPU and waits for it. */
#define TURN_PER_CPU MILLISECOND

/* Wider than a timer's slack is to the period, and too narrow to skew a span's samples. */
#define SPREAD 0.1

gint64 sample_clock_vary(const GPtrArray *buffers, int frequency)
{
    gint64 turn =
        MAX(PERIODS_A_TURN * SECOND / frequency, MAX(SHORTEST_TURN, buffers->len * TURN_PER_CPU));
    /* A change restarts the timer, which drops half a period on average. */
    double rate =
        frequency * g_random_double_range(1 - SPREAD, 1 + SPREAD) + 0.5 * SECOND / (double)turn;
    for (guint i = 0; i < buffers->len; i++)
        perf_buffer_set_period(buffers->pdata[i], SOURCE_BPF_CLOCK, (guint64)(SECOND / rate));
    return turn;
}
