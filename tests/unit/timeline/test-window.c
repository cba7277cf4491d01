/* The window begins at time 0, and markers from before it have negative times. */
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"

enum { NEVER = -ORIGIN };

/* Markers are complete from `markers_begin`. */
static void begin_ring(gint64 markers_begin)
{
    begin_empty();
    add((Event){EVENT_WINDOW, .time = -100, .window = {ORIGIN, ORIGIN + markers_begin}});
}

static void take_stock(void)
{
    add((Event){EVENT_START, .task = {.pid = PID}});
}

/* As "<a:0-5 b:6-9+", from the top track down: '<' is cut, and '+' open. */
static const char *spans_of(const Timeline *timeline)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    for (gsize i = 0; i < timeline->marker_count; i++) {
        const Marker *marker = &timeline->markers[timeline->tracks.order[i]];
        g_string_append_printf(text, "%s%s%s:%d-%d%s", i ? " " : "", marker->is_cut ? "<" : "",
                               timeline_text(timeline, marker->text), (int)marker->start,
                               (int)(marker->start + marker->duration), marker->is_open ? "+" : "");
    }
    return text->str;
}

START_TEST(of_older_markers_only_the_spans_that_reach_the_window_are_kept)
{
    begin_ring(NEVER);
    enter(-9, PID, 1, "outer");
    enter(-8, PID, 2, "past");
    mark(-7, PID, MARKER_FLAG, CV_IMPORTANCE_LOW, "flag");
    leave(-6, PID, PID, 2);
    enter(-5, PID, 3, "inner");
    take_stock();
    leave(2, PID, PID, 3);
    enter(3, PID, 4, "whole");
    leave(4, PID, PID, 4);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(spans_of(timeline), "<outer:0-9+ <inner:0-2 whole:3-4");
    ck_assert_int_eq(timeline->facts->duration, 9);
}
END_TEST

START_TEST(a_leave_whose_enter_was_overwritten_is_a_span_without_text)
{
    begin_ring(-5);
    take_stock();
    leave(2, PID, PID, 2);
    leave(6, PID, PID, 1);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(spans_of(timeline), "<:0-6 <:0-2");
    ck_assert_int_eq(timeline->facts->stray_leaves, 0);
}
END_TEST

START_TEST(a_stray_leave_is_no_span_if_nothing_was_overwritten)
{
    begin_ring(NEVER);
    take_stock();
    leave(2, PID, PID, 1);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(spans_of(timeline), "");
    ck_assert_int_eq(timeline->facts->stray_leaves, 1);
}
END_TEST

START_TEST(a_span_is_not_called_open_if_its_leave_may_have_been_overwritten)
{
    begin_ring(4);
    take_stock();
    enter(1, PID, 1, "unsettled");
    enter(2, PID, 2, "left");
    enter(5, PID, 3, "open");
    leave(6, PID, PID, 2);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(spans_of(timeline), "<left:4-6 open:5-9+");
    ck_assert_int_eq(timeline->facts->markers_from, 4);
}
END_TEST

START_TEST(the_span_of_a_process_that_ended_before_the_window_is_gone)
{
    begin_ring(NEVER);
    enter(-9, PID, 1, "killed");
    ck_assert_str_eq(spans_of(finish(9)), "");
}
END_TEST

START_TEST(an_enter_that_comes_after_its_early_leave_is_not_open)
{
    begin_ring(NEVER);
    take_stock();
    leave(-2, PID, PID, 1);
    enter(-3, PID, 1, "late");
    ck_assert_str_eq(spans_of(finish(9)), "");
}
END_TEST

START_TEST(a_loss_counts_only_if_it_reaches_the_window)
{
    begin_ring(NEVER);
    lose(-9, -5, 0);
    lose(-3, 2, 0);
    take_stock();
    ck_assert_int_eq(finish(9)->facts->lost[LOSS_SCHEDULER], 7);
}
END_TEST

TESTS(of_older_markers_only_the_spans_that_reach_the_window_are_kept,
      a_leave_whose_enter_was_overwritten_is_a_span_without_text,
      a_stray_leave_is_no_span_if_nothing_was_overwritten,
      a_span_is_not_called_open_if_its_leave_may_have_been_overwritten,
      the_span_of_a_process_that_ended_before_the_window_is_gone,
      an_enter_that_comes_after_its_early_leave_is_not_open,
      a_loss_counts_only_if_it_reaches_the_window)
