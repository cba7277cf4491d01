/* Following a span's work from thread to thread, and the report "latency". */
#include "tests/unit/schedule.h"
#include "tests/unit/suite.h"

static const OptionTexts none;

static const char *span_times(void)
{
    return rows_of("spans", none,
                   "format total_ns execution_ns blocked_ns preemption_ns queued_ns inferred");
}

static int open_span(gint64 time, int tid, const char *text)
{
    return open_marker(time, tid, MARKER_SPAN, "", text);
}

static void check_verdict(const char *span, const char *expected)
{
    select_part((SelectionRequest){.span = (char *)span});
    const char *verdicts = rows_of("latency", none, "verdict");
    ck_assert_msg(strstr(verdicts, expected), "%s", verdicts);
}

/* The worker sleeps until 20, runs from 25, and is done at 60. The sender idles from 22 on. */
static void hand_over_to_a_sleeper(gboolean has_flow)
{
    begin_running();
    start(0, A);
    stop(5, A, SLEEPING);
    int span = open_span(10, MAIN, "request");
    int flow = has_flow ? open_marker(18, MAIN, MARKER_FLOW, "", "job") : 0;
    send_wakeup(20, A, MAIN);
    wake(20, A);
    stop(22, MAIN, SLEEPING);
    run(25, A);
    if (has_flow)
        leave(27, PID, A, flow);
    leave(60, PID, A, span);
    select_all(100);
}

START_TEST(a_span_follows_its_flow_to_the_receiver)
{
    hand_over_to_a_sleeper(TRUE);
    ck_assert_str_eq(span_times(), "request 50 41 0 0 9 0; job 9 0 0 0 9 0");
    select_part((SelectionRequest){.span = "request"});
    ck_assert_str_eq(rows_of("critical-path", none, "tid state start_ns duration_ns cause"),
                     "10 execution 10 8 -; 11 queued 18 9 flow; 11 execution 27 33 -");
}
END_TEST

START_TEST(without_a_flow_the_wake_up_is_the_hand_over_and_it_says_so)
{
    hand_over_to_a_sleeper(FALSE);
    ck_assert_str_eq(span_times(), "request 50 45 0 0 5 1");
    check_verdict("request", "it is inferred");
}
END_TEST

START_TEST(a_task_is_where_its_work_is)
{
    hand_over_to_a_sleeper(FALSE);
    const char *columns = "tid status inferred";
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "15ns"}, columns), "10 running 0");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "23ns"}, columns), "10 scheduled 1");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "40ns"}, columns), "11 running 1");
}
END_TEST

/* The worker never sleeps: it takes the second when it has finished the first. */
static void queue_behind_another(void)
{
    begin_running();
    start(0, A);
    int first = open_span(2, A, "first"), second = open_span(10, MAIN, "second");
    stop(14, MAIN, SLEEPING);
    sample(30, A, "work compact");
    leave(50, PID, A, first);
    leave(60, PID, A, second);
    select_all(100);
}

START_TEST(a_busy_receiver_takes_the_work_when_its_previous_piece_ends)
{
    queue_behind_another();
    ck_assert_str_eq(span_times(), "second 50 14 0 0 36 1; first 48 48 0 0 0 0");
}
END_TEST

START_TEST(time_in_the_queue_is_put_down_to_what_the_receiver_did)
{
    queue_behind_another();
    select_part((SelectionRequest){.span = "second"});
    ck_assert_str_eq(rows_of("latency", none, "cause held_up_by function slow_ns"),
                     "queue execution compact 36; execution - - 14");
}
END_TEST

START_TEST(a_flow_is_explained_by_its_receiver_and_not_its_sender)
{
    begin_running();
    start(0, A);
    int flow = open_marker(10, MAIN, MARKER_FLOW, "", "job");
    sample(20, MAIN, "work send_more");
    sample(30, A, "work compact");
    leave(50, PID, A, flow);
    select_all(100);
    select_part((SelectionRequest){.span = "job"});
    ck_assert_str_eq(rows_of("latency", none, "cause function slow_ns"), "queue compact 40");
}
END_TEST

START_TEST(a_wait_for_a_helper_leads_on_into_the_helper)
{
    begin_running();
    start(0, A);
    int span = open_span(10, MAIN, "request");
    stop(20, MAIN, SLEEPING);
    sample(40, A, "work resize");
    resume(70, MAIN, A);
    leave(80, PID, MAIN, span);
    select_all(100);
    ck_assert_str_eq(span_times(), "request 70 70 0 0 0 0");
    check_verdict("request", "execution in resize");
}
END_TEST

/* Ten of 10 ns each. The fourth also waits for a lock, and the eighth runs for far longer. */
static void two_outliers(void)
{
    begin_running();
    start(0, A);
    gint64 now = 0;
    for (int i = 0; i < 10; i++, now += 10) {
        g_autofree char *text = g_strdup_printf("frame %d", i);
        int span = open_span(now, MAIN, text);
        if (i == 3) {
            wait_for_mutex(now + 5, MAIN, 0x10);
            resume((now += 50) + 5, MAIN, A);
        }
        now += i == 7 ? 5000 : 0;
        leave(now + 10, PID, MAIN, span);
    }
    select_all(now);
}

START_TEST(one_outlier_does_not_hide_anothers_wait)
{
    two_outliers();
    select_part((SelectionRequest){.span = "frame 3"});
    ck_assert_str_eq(rows_of("latency", none, "cause extra_ns slow_ns typical_ns"),
                     "lock 50 50 0; other 0 10 10");
}
END_TEST

START_TEST(a_span_is_judged_whole_whatever_the_range)
{
    two_outliers();
    select_part((SelectionRequest){.span = "frame 3", .from = "86ns"});
    ck_assert_str_eq(rows_of("latency", none, "cause extra_ns"), "lock 50; other 0");
}
END_TEST

START_TEST(the_tail_is_five_spans_unless_a_percentage_is_given)
{
    two_outliers();
    ck_assert_str_eq(rows_of("latency", none, "slow_count slow_mean_ns cause extra_ns"),
                     "5 1020 execution 1000; 5 1020 other 10");
    ck_assert_str_eq(
        rows_of("latency", (OptionTexts){.tail = "10"}, "slow_count cause extra_ns example_text"),
        "1 execution 5000 frame 7");
}
END_TEST

START_TEST(a_span_that_was_never_left_has_no_duration)
{
    begin_running();
    for (gint64 i = 0; i < 4; i++)
        add_span((Interval){i * 10, i * 10 + 10}, MAIN, "", "job");
    open_span(40, MAIN, "job");
    select_all(1000);
    ck_assert_str_eq(rows_of("spans", none, "count open p99_ns"), "5 1 10");
    check_verdict("job#5", "It was never left");
    ck_assert_str_eq(rows_of("latency", none, "typical_ns"), "-");
}
END_TEST

START_TEST(texts_without_a_format_are_grouped_with_their_numbers_folded)
{
    static const char *const texts[] = {"parse 18",  "parse 7",     "load 0x7f3a",  "load 0xbeef",
                                        "wait 1.5s", "wait 20s",    "get 3f9a2c1d", "get 77aa01fe",
                                        "sha256",    "decade faded"};
    begin_running();
    gint64 now = 0;
    for (gint64 i = 0; i < (gint64)G_N_ELEMENTS(texts); now += 20 - i++)
        add_span((Interval){now, now + 20 - i}, MAIN, "", texts[i]);
    select_all(now);
    ck_assert_str_eq(rows_of("spans", none, "format count"),
                     "parse %d 2; load %d 2; wait %ds 2; get %d 2; sha256 1; decade faded 1");
}
END_TEST

TESTS(a_span_follows_its_flow_to_the_receiver,
      without_a_flow_the_wake_up_is_the_hand_over_and_it_says_so, a_task_is_where_its_work_is,
      a_busy_receiver_takes_the_work_when_its_previous_piece_ends,
      time_in_the_queue_is_put_down_to_what_the_receiver_did,
      a_flow_is_explained_by_its_receiver_and_not_its_sender,
      a_wait_for_a_helper_leads_on_into_the_helper, one_outlier_does_not_hide_anothers_wait,
      a_span_is_judged_whole_whatever_the_range,
      the_tail_is_five_spans_unless_a_percentage_is_given,
      a_span_that_was_never_left_has_no_duration,
      texts_without_a_format_are_grouped_with_their_numbers_folded)
