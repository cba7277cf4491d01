/* Odd but real input. Overlapping, handed-over and forked spans are in test-spans.c. */
#include <math.h>

#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/kernel-trace.h"

static Selection *select_between(const Timeline *timeline, char *from, char *to)
{
    return selection_new(recording_of(timeline, 2), &(SelectionRequest){.from = from, .to = to},
                         NULL);
}

/* Takes `table`. */
static gint64 sum_of(Table *table, const char *column)
{
    gint64 sum = 0;
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        sum += cells[table_column(table, column)].integer;
    }
    table_free(table);
    return sum;
}

START_TEST(switches_at_one_instant_all_count_and_on_one_side_of_it)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    for (int tid = 11; tid <= 12; tid++) {
        spawn(5, PID, PID, tid);
        swap(5, 0, PID, RUNNABLE, tid);
        swap(5, 0, tid, tid == 11 ? DEAD : SLEEPING, PID);
    }
    const Timeline *timeline = finish(9);
    g_autoptr(Selection) all = select_between(timeline, NULL, NULL),
                         before = select_between(timeline, NULL, "5ns"),
                         after = select_between(timeline, "5ns", NULL);
    ck_assert_int_eq(sum_of(report_segments(all), "duration_ns"), 9 + 4);
    ck_assert_int_eq(sum_of(report_threads(all), "switches"), 4);
    ck_assert_int_eq(
        sum_of(report_threads(before), "switches") + sum_of(report_threads(after), "switches"), 4);
}
END_TEST

START_TEST(markers_of_one_instant_keep_their_order)
{
    begin();
    for (int i = 0; i < 100; i++)
        mark(5, PID, MARKER_FLAG, CV_IMPORTANCE_LOW, (char[]){(char)(i + 1), 0});
    mark(4, PID, MARKER_FLAG, CV_IMPORTANCE_LOW, "");
    const Timeline *timeline = finish(9);
    for (int i = 0; i <= 100; i++)
        ck_assert_int_eq(*timeline_text(timeline, timeline->markers[i].text), i);
}
END_TEST

START_TEST(a_recording_of_one_instant_has_every_report)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    enter(0, PID, 1, "a");
    g_autoptr(Selection) selection = select_between(finish(0), NULL, NULL);
    for (const Report *report = reports; report->name; report++) {
        g_autoptr(Table) table = report->make(selection);
        for (gsize row = 0; row < table->row_count; row++) {
            Cell cells[TABLE_MAX_COLUMNS];
            table->make_row(table, row, cells);
            for (gsize i = 0; i < table->column_count; i++)
                ck_assert_msg(cells[i].type != CELL_REAL || isfinite(cells[i].real), "%s of %s",
                              table->columns[i].name, report->name);
        }
    }
    ck_assert_int_eq(sum_of(report_spans(selection), "count"), 1);
}
END_TEST

START_TEST(a_leave_without_an_enter_is_counted_and_is_no_span)
{
    begin();
    enter(1, PID, 1, "a");
    leave(2, PID, PID, 7);
    const Timeline *timeline = finish(9);
    ck_assert_int_eq(timeline->marker_count, 1);
    ck_assert(timeline->markers[0].is_open);
    ck_assert_int_eq(timeline->facts->stray_leaves, 1);
}
END_TEST

static void live_and_mark(gint64 start, int tid, const char *text)
{
    spawn(start, PID, PID, tid);
    swap(start, 0, 0, RUNNABLE, tid);
    mark(start + 1, tid, MARKER_FLAG, CV_IMPORTANCE_LOW, text);
    swap(start + 2, 0, tid, DEAD, 0);
}

static const char *texts_of(const Timeline *timeline, int tid, guint life)
{
    static char texts[16];
    texts[0] = '\0';
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++)
        if (&timeline->threads[timeline->channels[marker->channel].thread] ==
            find_thread(timeline, tid, life))
            g_strlcat(texts, timeline_text(timeline, marker->text), sizeof texts);
    return texts;
}

START_TEST(each_life_of_a_thread_id_has_its_own_markers_even_late_ones)
{
    begin();
    live_and_mark(1, 11, "a");
    live_and_mark(5, 11, "b");
    mark(2, 11, MARKER_FLAG, CV_IMPORTANCE_LOW, "A");
    mark(6, 11, MARKER_FLAG, CV_IMPORTANCE_LOW, "B");
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(texts_of(timeline, 11, 1), "aA");
    ck_assert_str_eq(texts_of(timeline, 11, 2), "bB");
    g_autoptr(Selection) second = selection_new(
        recording_of(timeline, 1), &(SelectionRequest){.threads = (char *[]){"11#2", NULL}}, NULL);
    ck_assert_int_eq(sum_of(report_threads(second), "start_ns"), 5);
}
END_TEST

START_TEST(ten_thousand_short_threads_each_have_their_life_and_their_marker)
{
    enum { COUNT = 10000, LIFE = 2 };
    begin();
    for (gint64 i = 0; i < COUNT; i++)
        live_and_mark(i * LIFE, 11 + (int)(i % 1000), "x");
    g_autoptr(Selection) selection = select_between(finish((gint64)COUNT * LIFE), NULL, NULL);
    g_autoptr(Table) channels = report_channels(selection);
    ck_assert_int_eq(channels->row_count, COUNT);
    ck_assert_int_eq(selection->threads->len, 1 + COUNT);
    ck_assert_int_eq(sum_of(report_threads(selection), "execution_ns"), (gint64)COUNT * LIFE);
    ck_assert_int_eq(sum_of(report_scaling(selection), "core_ns"), (gint64)COUNT * LIFE * 2);
}
END_TEST

START_TEST(a_million_distinct_texts_stay_distinct)
{
    enum { COUNT = 1000000 };
    char text[16];
    begin();
    for (int i = 0; i < COUNT; i++) {
        g_snprintf(text, sizeof text, "%d", i);
        mark(i, PID, MARKER_FLAG, CV_IMPORTANCE_LOW, text);
    }
    const Timeline *timeline = finish(COUNT);
    ck_assert_int_eq(timeline->marker_count, COUNT);
    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += g_ascii_strtoll(timeline_text(timeline, timeline->markers[i].text), NULL, 10) == i;
    ck_assert_int_eq(right, COUNT);
}
END_TEST

static void start_waking(gint64 time, int tid, int waker)
{
    add((Event){EVENT_WAKING, 1, time, .stack = {tid, waker, WAKE_BY_THREAD}});
}

START_TEST(a_waking_before_its_switch_out_names_the_waker)
{
    begin();
    spawn(0, PID, PID, 11);
    swap(0, 0, 0, RUNNABLE, PID);
    start_waking(4, PID, 11);
    swap(5, 0, PID, SLEEPING, 0);
    wake(6, PID);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 execution 5 blocked 6 preemption 9");
    const Segment *wait = timeline_moment(timeline, timeline->threads, 5).segment;
    ck_assert_ptr_eq(timeline_thread(timeline, wait->other), find_thread(timeline, 11, 1));
}
END_TEST

START_TEST(a_wake_up_that_averts_a_wait_is_not_blamed_for_the_next)
{
    begin();
    spawn(0, PID, PID, 11);
    swap(0, 0, 0, RUNNABLE, PID);
    start_waking(2, PID, 11);
    wake(3, PID);
    swap(5, 0, PID, SLEEPING, 0);
    wake(6, PID);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 execution 5 blocked 6 preemption 9");
    ck_assert_int_eq(timeline_moment(timeline, timeline->threads, 5).segment->other, 0);
}
END_TEST

TESTS(switches_at_one_instant_all_count_and_on_one_side_of_it,
      markers_of_one_instant_keep_their_order, a_recording_of_one_instant_has_every_report,
      a_leave_without_an_enter_is_counted_and_is_no_span,
      each_life_of_a_thread_id_has_its_own_markers_even_late_ones,
      ten_thousand_short_threads_each_have_their_life_and_their_marker,
      a_million_distinct_texts_stay_distinct, a_waking_before_its_switch_out_names_the_waker,
      a_wake_up_that_averts_a_wait_is_not_blamed_for_the_next)
