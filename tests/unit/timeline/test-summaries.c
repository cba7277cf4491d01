/* The zoom summaries, against plain sums over a seeded random schedule. */
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/timeline/runs.h"

enum { THREADS = 5, END = 50000 };

static const Timeline *random_schedule(GRand *random)
{
    begin();
    for (int i = 1; i < THREADS; i++)
        spawn(0, PID, PID, PID + i);
    int running = 0;
    for (gint64 time = 1; time < END; time += g_rand_int_range(random, 0, 20)) {
        int next = PID + g_rand_int_range(random, 0, THREADS);
        if (next == running)
            continue;
        wake(time, next);
        swap(time, 0, running, g_rand_int_range(random, RUNNABLE, SLEEPING + 1), next);
        running = next;
    }
    return finish(END);
}

static gint64 plain_sum(const Timeline *timeline, const Thread *thread, Interval range, State state)
{
    gint64 sum = 0;
    for (guint64 i = thread->first_segment; i < thread->first_segment + thread->segment_count;
         i++) {
        Interval time = timeline_segment_time(timeline, thread, i);
        if (timeline->segments[i].state == state)
            sum += MAX(MIN(time.to, range.to) - MAX(time.from, range.from), 0);
    }
    return sum;
}

START_TEST(totals_equal_the_sum_of_the_segments_and_add_up)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const Timeline *timeline = random_schedule(random);
    for (int round = 0; round < 300; round++) {
        const Thread *thread = &timeline->threads[round % THREADS];
        Interval range = {g_rand_int_range(random, 0, END), 0};
        range.to = g_rand_int_range(random, (gint32)range.from, END + 1);
        Totals totals = totals_between(timeline, thread, range);
        for (State state = 0; state < STATES; state++)
            ck_assert_int_eq(totals.ns[state], plain_sum(timeline, thread, range, state));
        ck_assert_int_eq(totals_between(timeline, thread, (Interval){0, range.from}).switches +
                             totals.switches,
                         totals_between(timeline, thread, (Interval){0, range.to}).switches);
    }
}
END_TEST

START_TEST(slices_cover_a_thread_and_their_number_follows_the_pixels)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const Timeline *timeline = random_schedule(random);
    const Thread *thread = &timeline->threads[1];
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    totals_slice(timeline, thread, (Interval){0, END}, (Resolution){.step = END / 50}, slices);
    ck_assert_int_gt(thread->segment_count, 1000);
    ck_assert_int_le(slices->len, 101);

    gint64 time = thread->start, execution = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        ck_assert_int_eq(slice->time.from, time);
        time = slice->time.to;
        execution += slice->totals.ns[STATE_EXECUTION];
    }
    ck_assert_int_eq(time, END);
    ck_assert_int_eq(execution, plain_sum(timeline, thread, (Interval){0, END}, STATE_EXECUTION));
}
END_TEST

START_TEST(a_cluster_counts_its_markers_and_shows_the_most_important)
{
    begin();
    for (int time = 0; time < 3000; time++)
        mark(time, PID, time == 1500 ? MARKER_ALERT : MARKER_FLAG,
             time == 10 || time == 1200 || time == 2999 ? CV_IMPORTANCE_CRITICAL
                                                        : CV_IMPORTANCE_LOW,
             "x");
    const Tracks *tracks = &finish(3000)->tracks;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    tracks_cluster(tracks, tracks->tracks, (Interval){0, 3000}, (Resolution){.step = 1000},
                   clusters);
    ck_assert_int_eq(clusters->len, 3);
    static const int best[] = {10, 1500, 2999};
    for (guint i = 0; i < G_N_ELEMENTS(best); i++) {
        ck_assert_int_eq(g_array_index(clusters, Cluster, i).count, 1000);
        ck_assert_int_eq(g_array_index(clusters, Cluster, i).marker->start, best[i]);
    }
}
END_TEST

START_TEST(a_cores_time_is_its_threads_execution)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const Timeline *timeline = random_schedule(random);
    for (int round = 0; round < 300; round++) {
        Interval range = {.from = g_rand_int_range(random, 0, END)};
        range.to = g_rand_int_range(random, (gint32)range.from, END + 1);
        gint64 execution = 0;
        for (gsize i = 0; i < timeline->thread_count; i++)
            execution += plain_sum(timeline, &timeline->threads[i], range, STATE_EXECUTION);
        ck_assert_int_eq(runs_between(timeline, 0, range).ns[ROLE_TARGET], execution);
    }
}
END_TEST

static gint64 switches_in_summary(Selection selection, Interval range)
{
    selection.range = range;
    g_autoptr(Table) table = report_summary(&selection);
    Cell cells[TABLE_MAX_COLUMNS];
    for (gsize row = 0; row < table->row_count; row++) {
        table->make_row(table, row, cells);
        if (g_str_equal(cells[1].text, "switches"))
            return cells[2].integer;
    }
    return -1;
}

START_TEST(the_summary_counts_a_switch_on_a_border_once)
{
    begin();
    spawn(10, PID, PID, PID + 1);
    wake(10, PID + 1);
    swap(10, 1, 0, RUNNABLE, PID + 1);
    swap(10, 1, PID + 1, SLEEPING, 0);
    g_autoptr(Selection) all =
        selection_new(recording_of(finish(20), 2), &(SelectionRequest){0}, NULL);
    ck_assert_int_eq(switches_in_summary(*all, (Interval){0, 20}), 1);
    ck_assert_int_eq(switches_in_summary(*all, (Interval){0, 10}) +
                         switches_in_summary(*all, (Interval){10, 20}),
                     1);
}
END_TEST

TESTS(the_summary_counts_a_switch_on_a_border_once, a_cores_time_is_its_threads_execution,
      totals_equal_the_sum_of_the_segments_and_add_up,
      slices_cover_a_thread_and_their_number_follows_the_pixels,
      a_cluster_counts_its_markers_and_shows_the_most_important)
