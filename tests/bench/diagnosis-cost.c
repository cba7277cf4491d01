/* What the diagnosis costs for each event, on synthetic timelines of few and of many cores. */
#include <stdio.h>

#include "tests/unit/team.h"
#include "viewer/analysis/reports/reports.h"

enum { ALL_ROUNDS = 8192, RUNS = 5 };

/* Each thread is a little later than the last, so that no two events coincide. */
static void script_rounds(int cores)
{
    begin_team(cores, cores);
    for (int i = 0; i < cores; i++)
        team[i]->now += (gint64)i * MS / cores;
    for (int round = 0; round < ALL_ROUNDS / cores; round++) {
        straggle(1, round % 2 ? BARRIER : "worker barrier_wait!");
        for (int i = 0; i < cores; i++) {
            g_autofree char *lock = g_strdup_printf("lock%d", i / 2);
            block(team[i], 5, LOCK, lock, team[i ^ 1]);
            queue(team[i], 1);
        }
    }
    end_team();
}

static double measure(int cores)
{
    script_rounds(cores);
    const Timeline *timeline = script_selection()->timeline;
    guint64 events = timeline->sample_count;
    for (gsize i = 0; i < timeline->thread_count; i++)
        events += timeline->threads[i].segment_count;
    gint64 least = G_MAXINT64;
    for (int run = 0; run < RUNS; run++) {
        script_select((SelectionRequest){0});
        gint64 start = g_get_monotonic_time();
        table_free(report_findings(script_selection()));
        least = MIN(least, g_get_monotonic_time() - start);
    }
    return 1000.0 * (double)least / (double)events;
}

START_TEST(an_event_costs_about_the_same_on_many_cores)
{
    double few = measure(2), many = measure(256);
    printf("diagnosis: %.0f ns an event on 2 cores, and %.0f ns on 256\n", few, many);
    fflush(stdout);
    ck_assert_double_lt(many, 3 * few);
}
END_TEST

TESTS(an_event_costs_about_the_same_on_many_cores)
