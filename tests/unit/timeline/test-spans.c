#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"

/* The tracks from top to bottom, as "a:0-5 b:6-7 | c:3-7". An open span ends in '+'. */
static const char *layout_of(const Timeline *timeline)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    const Tracks *tracks = &timeline->tracks;
    for (const Track *track = tracks->tracks; track < tracks->tracks + tracks->track_count;
         track++) {
        for (guint32 i = 0; i < track->count; i++) {
            const Marker *marker = &timeline->markers[tracks->order[track->first + i]];
            g_string_append_printf(text, "%s%s:%d-%d%s",
                                   i           ? " "
                                   : text->len ? " | "
                                               : "",
                                   timeline_text(timeline, marker->text), (int)marker->start,
                                   (int)(marker->start + marker->duration),
                                   marker->is_open ? "+" : "");
        }
    }
    return text->str;
}

START_TEST(overlapping_spans_keep_their_own_ends)
{
    begin();
    enter(0, PID, 1, "a");
    enter(3, PID, 2, "b");
    leave(5, PID, PID, 1);
    leave(7, PID, PID, 2);
    ck_assert_str_eq(layout_of(finish(9)), "a:0-5 | b:3-7");
}
END_TEST

START_TEST(nested_spans_stack_even_at_equal_times)
{
    begin();
    mark(1, PID, MARKER_FLAG, CV_IMPORTANCE_LOW, "flag");
    enter(1, PID, 1, "outer");
    enter(1, PID, 2, "inner");
    leave(4, PID, PID, 2);
    leave(4, PID, PID, 1);
    enter(4, PID, 3, "next");
    ck_assert_str_eq(layout_of(finish(9)), "flag:1-1 | outer:1-4 next:4-9+ | inner:1-4");
}
END_TEST

START_TEST(a_span_belongs_to_the_thread_that_entered_it)
{
    begin();
    enter(1, PID, 1, "a");
    leave(4, PID, 11, 1);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(layout_of(timeline), "a:1-4");
    ck_assert_int_eq(timeline->threads[timeline->channels[0].thread].tid, PID);
}
END_TEST

START_TEST(a_forked_child_ends_a_span_only_if_its_parent_does_not)
{
    begin();
    enter(1, PID, 1, "both");
    enter(1, PID, 2, "child");
    leave(2, 20, 20, 1);
    leave(3, 20, 20, 2);
    leave(6, PID, PID, 1);
    ck_assert_str_eq(layout_of(finish(9)), "both:1-6 | child:1-3");
}
END_TEST

START_TEST(markers_may_arrive_late)
{
    begin();
    leave(4, PID, 11, 1);
    enter(6, PID, 2, "b");
    enter(2, PID, 1, "a");
    leave(7, PID, PID, 2);
    ck_assert_str_eq(layout_of(finish(9)), "a:2-4 b:6-7");
}
END_TEST

START_TEST(a_second_leave_is_counted_and_changes_nothing)
{
    begin();
    enter(1, PID, 1, "a");
    leave(2, PID, PID, 1);
    leave(5, PID, PID, 1);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(layout_of(timeline), "a:1-2");
    ck_assert_int_eq(timeline->facts->stray_leaves, 1);
}
END_TEST

START_TEST(an_open_span_ends_with_its_process)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    enter(1, PID, 1, "a");
    swap(5, 0, PID, DEAD, 0);
    ck_assert_str_eq(layout_of(finish(9)), "a:1-5+");
}
END_TEST

TESTS(overlapping_spans_keep_their_own_ends, nested_spans_stack_even_at_equal_times,
      a_span_belongs_to_the_thread_that_entered_it,
      a_forked_child_ends_a_span_only_if_its_parent_does_not, markers_may_arrive_late,
      a_second_leave_is_counted_and_changes_nothing, an_open_span_ends_with_its_process)
