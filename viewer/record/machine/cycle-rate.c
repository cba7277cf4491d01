#include "cycle-rate.h"

#include "libcvmarkers/processor.h"
#include "viewer/record/clock.h"

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"

enum { TRIES = 16, PAUSE_US = 3000 };

/* Below this, one cycle is too coarse a step for a marker's time. */
#define SLOWEST_HZ 1e7

typedef struct {
    guint64 cycles;
    gint64 time;
} Reading;

/* The kernel withdraws a counter that differs between CPUs, stops, or changes its rate. */
static gboolean is_stable(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(CLOCK_SOURCES, &text, NULL, NULL))
        return FALSE;
    g_auto(GStrv) names = g_strsplit_set(text, " \n", -1);
    return g_strv_contains((const char *const *)names, CV_CYCLES_SOURCE);
}

/* The quickest try is the one that nothing interrupted. */
static Reading read_both(void)
{
    Reading best = {0};
    guint64 quickest = G_MAXUINT64;
    for (int i = 0; i < TRIES; i++) {
        guint64 before = cv_cycles();
        gint64 time = clock_now();
        guint64 taken = cv_cycles() - before;
        if (taken < quickest) {
            quickest = taken;
            best = (Reading){before + taken / 2, time};
        }
    }
    return best;
}

guint64 cycle_rate_measure(void)
{
    if (!is_stable())
        return 0;
    Reading first = read_both();
    g_usleep(PAUSE_US);
    Reading last = read_both();
    double hz = (double)(last.cycles - first.cycles) * SECOND / (double)(last.time - first.time);
    return hz >= SLOWEST_HZ ? (guint64)(0x1p32 * SECOND / hz) : 0;
}
