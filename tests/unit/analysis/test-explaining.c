/* The reports "spans", "critical-path", "stacks" and "tasks", on schedules to check by eye. */
#include "tests/unit/schedule.h"
#include "tests/unit/suite.h"

START_TEST(spans_are_grouped_by_format_text_or_thread)
{
    begin_running();
    start(0, A);
    add_span((Interval){0, 10}, MAIN, "job %d", "job 1");
    add_span((Interval){10, 40}, A, "job %d", "job 2");
    add_span((Interval){40, 45}, MAIN, "job %d", "job 1");
    add_span((Interval){50, 100}, MAIN, "", "save");
    select_all(100);
    ck_assert_str_eq(rows_of("spans", (OptionTexts){0},
                             "format text count total_ns median_ns max_ns example_ns example_text"),
                     "save save 1 50 50 50 50 save; job %d - 3 45 10 30 10 job 2");
    ck_assert_str_eq(rows_of("spans", (OptionTexts){.by = "text"}, "text count total_ns"),
                     "save 1 50; job 2 1 30; job 1 2 15");
    ck_assert_str_eq(rows_of("spans", (OptionTexts){.by = "thread"}, "tid format total_ns"),
                     "10 save 50; 11 job %d 30; 10 job %d 15");
    select_part((SelectionRequest){.from = "20ns", .to = "41ns"});
    ck_assert_str_eq(rows_of("spans", (OptionTexts){0}, "count total_ns execution_ns"), "2 35 35");
}
END_TEST

START_TEST(percentiles_are_by_nearest_rank)
{
    begin_running();
    for (gint64 i = 0; i < 200; i++)
        add_span((Interval){i * 200, i * 200 + 200 - i}, MAIN, "", "job");
    select_all(40000);
    ck_assert_str_eq(rows_of("spans", (OptionTexts){0}, "median_ns p99_ns max_ns"), "100 198 200");
}
END_TEST

START_TEST(a_span_that_outlives_its_thread_is_unknown_from_then_on)
{
    begin_running();
    start(0, A);
    enter(10, A, 1, "job");
    wait_for_mutex(20, A, 0x10);
    resume(50, A, MAIN);
    stop(60, A, DEAD);
    select_all(100);
    ck_assert_str_eq(rows_of("spans", (OptionTexts){0},
                             "total_ns execution_ns synchronization_ns unknown_ns open"),
                     "90 20 30 40 1");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){0}, "text status state stack"),
                     "job unknown unknown -");
}
END_TEST

/* The main thread creates two, and joins the slower, whose wake-up arrives after its end. */
static void fork_and_join(void)
{
    begin_running();
    start(10, A);
    spawn(20, PID, PID, B);
    run(25, B);
    enter(26, A, 1, "job");
    stop(30, MAIN, SLEEPING);
    leave(35, PID, A, 1);
    stop(40, A, DEAD);
    send_wakeup(79, MAIN, B);
    stop(80, B, DEAD);
    wake(82, MAIN);
    run(85, MAIN);
    stop(100, MAIN, DEAD);
    select_all(100);
}

START_TEST(the_path_goes_through_a_join_and_a_creation_even_of_a_hidden_thread)
{
    const char *expected = "10 execution 0 20; 12 preemption 20 5; 12 execution 25 55; 10 blocked "
                           "80 2; 10 preemption 82 3; 10 execution 85 15";
    fork_and_join();
    ck_assert_str_eq(path(), expected);
    select_part((SelectionRequest){.hidden = (char *[]){"12", NULL}});
    ck_assert_str_eq(path(), expected);
}
END_TEST

START_TEST(the_path_ends_on_the_spans_thread_or_the_chosen_one)
{
    fork_and_join();
    select_part((SelectionRequest){.span = "job"});
    ck_assert_str_eq(path(), "11 execution 26 9");
    select_part((SelectionRequest){.span = "job", .threads = (char *[]){"12", NULL}});
    ck_assert_str_eq(path(), "12 execution 26 9");
    select_part((SelectionRequest){.threads = (char *[]){"11", NULL}});
    ck_assert_str_eq(path(), "10 execution 0 10; 11 execution 10 30");
}
END_TEST

START_TEST(a_range_that_ends_within_a_wait_has_the_wakers_part)
{
    fork_and_join();
    select_part((SelectionRequest){.from = "22ns", .to = "50ns"});
    ck_assert_str_eq(path(), "12 preemption 22 3; 12 execution 25 25");
}
END_TEST

START_TEST(a_wait_that_a_timer_or_another_process_ends_stays)
{
    begin_running();
    run(0, STRANGER);
    stop(10, MAIN, SLEEPING);
    resume(20, MAIN, 0);
    stop(30, MAIN, SLEEPING);
    resume(40, MAIN, STRANGER);
    select_all(50);
    ck_assert_str_eq(path(), "10 execution 0 10; 10 blocked 10 10; 10 execution 20 10; 10 blocked "
                             "30 10; 10 execution 40 10");
}
END_TEST

START_TEST(timeouts_before_the_real_wakeup_are_not_on_the_path)
{
    begin_running();
    start(5, A);
    for (gint64 time = 10; time < 40; time += 10) {
        stop(time, MAIN, SLEEPING);
        resume(time + 9, MAIN, time == 30 ? A : 0);
    }
    stop(45, A, DEAD);
    select_all(50);
    ck_assert_str_eq(path(), "10 execution 0 5; 11 execution 5 34; 10 execution 39 11");
}
END_TEST

START_TEST(threads_that_wake_each_other_in_one_instant_make_no_loop)
{
    begin_running();
    start(0, A);
    stop(10, MAIN, SLEEPING);
    stop(10, A, SLEEPING);
    resume(20, MAIN, A);
    resume(20, A, MAIN);
    stop(25, A, DEAD);
    select_all(30);
    ck_assert_str_eq(path(), "11 execution 0 10; 11 blocked 10 10; 10 execution 20 10");
}
END_TEST

START_TEST(before_a_waker_without_a_creator_the_wait_stays)
{
    begin_running();
    stop(10, MAIN, SLEEPING);
    add((Event){EVENT_FORK, .time = 20, .fork = {STRANGER, PID, A, PID}});
    wake(20, A);
    run(20, A);
    resume(30, MAIN, A);
    stop(35, A, DEAD);
    select_all(40);
    ck_assert_str_eq(path(),
                     "10 execution 0 10; 10 blocked 10 10; 11 execution 20 10; 10 execution 30 10");
}
END_TEST

START_TEST(a_child_whose_last_thread_is_the_tracers_is_on_the_path)
{
    begin_running();
    spawn(10, PID, A, A);
    run(10, A);
    stop(15, MAIN, SLEEPING);
    spawn(20, A, A, B);
    run(20, B);
    stop(30, A, DEAD);
    resume(32, MAIN, B);
    add((Event){EVENT_SWITCH, B, 33, .sched_switch = {B, DEAD, 0, "test-ust", "idle"}});
    select_all(40);
    ck_assert_str_eq(path(),
                     "10 execution 0 10; 11 execution 10 20; 10 blocked 30 2; 10 execution 32 8");
}
END_TEST

START_TEST(the_path_tiles_the_range_of_any_schedule)
{
    enum { THREADS = 4, END = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gboolean is_waiting[THREADS] = {0};
    begin_running();
    for (int i = 1; i < THREADS; i++)
        start(0, MAIN + i);
    for (gint64 time = 0; time < END; time += g_rand_int_range(random, 0, 4) / 3) {
        int i = g_rand_int_range(random, 0, THREADS);
        if (is_waiting[i])
            resume(time, MAIN + i, MAIN + g_rand_int_range(random, 0, THREADS));
        else
            stop(time, MAIN + i, SLEEPING);
        is_waiting[i] = !is_waiting[i];
    }
    select_all(END);
    for (int round = 0; round < 50; round++) {
        selection->range.from = g_rand_int_range(random, 0, END);
        selection->range.to = g_rand_int_range(random, (gint32)selection->range.from, END) + 1;
        g_auto(GStrv) rows = g_strsplit(
            rows_of("critical-path", (OptionTexts){0}, "start_ns duration_ns"), "; ", -1);
        gint64 time = selection->range.from;
        for (char **row = rows, *rest; *row; row++) {
            gint64 from = g_ascii_strtoll(*row, &rest, 10);
            ck_assert_int_eq(from, time);
            time += g_ascii_strtoll(rest, NULL, 10);
        }
        ck_assert_int_eq(time, selection->range.to);
    }
}
END_TEST

/* Two threads want one mutex, and a third another. */
static void three_waiters(void)
{
    begin_running();
    for (int tid = A; tid <= C; tid++)
        start(0, tid);
    enter(1, MAIN, 1, "outer");
    enter(2, A, 2, "job");
    enter(3, MAIN, 3, "inner");
    wait_for_mutex(10, A, 0x10);
    wait_for_mutex(10, B, 0x20);
    wait_for_mutex(10, C, 0x20);
    sample(20, MAIN, "main parse");
    sample(40, MAIN, "main print");
    leave(45, PID, MAIN, 3);
    stop(50, MAIN, RUNNABLE);
    run(60, MAIN);
    select_all(100);
}

START_TEST(stacks_merge_up_to_what_their_threads_wait_for)
{
    three_waiters();
    ck_assert_str_eq(
        rows_of("stacks", (OptionTexts){.at = "29ns"}, "depth function count tids state object"),
        "0 work 3 11+12+13 - -; 1 pthread_mutex_lock 2 12+13 synchronization 0x20; "
        "1 pthread_mutex_lock 1 11 synchronization 0x10; 0 main 1 10 - -; 1 parse 1 10 execution "
        "-");
    ck_assert_str_eq(rows_of("stacks", (OptionTexts){.at = "31ns", .by = "span"}, "function label"),
                     "main outer, inner; print outer, inner; work job; pthread_mutex_lock job");
}
END_TEST

START_TEST(a_running_thread_borrows_no_sample_from_another_segment)
{
    three_waiters();
    ck_assert_str_eq(rows_of("stacks", (OptionTexts){0}, "function label state"),
                     "work test (3) -; pthread_mutex_lock test (2) synchronization; "
                     "pthread_mutex_lock test synchronization; [no stack] test execution");
}
END_TEST

START_TEST(tasks_are_the_open_spans_with_their_threads_status)
{
    three_waiters();
    ck_assert_str_eq(
        rows_of("tasks", (OptionTexts){.at = "44ns"}, "text age_ns status object location"),
        "outer 43 running - print (app.c:7); job 42 waiting 0x10 work (app.c:7); inner 41 running "
        "- print (app.c:7)");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "2ns"}, "text"), "outer; job");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "45ns"}, "text"), "outer; job");
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){.at = "100ns"}, "age_ns"), "98; 97");
    select_part((SelectionRequest){.to = "60ns", .hidden = (char *[]){"11", NULL}});
    ck_assert_str_eq(rows_of("tasks", (OptionTexts){0}, "text status"), "outer runnable");
}
END_TEST

START_TEST(open_spans_are_found_below_the_deepest_track)
{
    enum { DEPTH = MAX_SPAN_TRACKS + 20 };
    begin_running();
    for (int i = 1; i <= DEPTH; i++)
        enter(i, MAIN, i, "level");
    for (int i = DEPTH; i >= 1; i--)
        leave(200 - i, PID, MAIN, i);
    select_all(200);
    for (int depth = 1; depth <= DEPTH; depth++) {
        selection->options.at = 199 - depth;
        g_autoptr(GPtrArray) spans = selection_open_spans(selection);
        ck_assert_int_eq(spans->len, depth);
    }
}
END_TEST

TESTS(spans_are_grouped_by_format_text_or_thread, percentiles_are_by_nearest_rank,
      a_span_that_outlives_its_thread_is_unknown_from_then_on,
      the_path_goes_through_a_join_and_a_creation_even_of_a_hidden_thread,
      the_path_ends_on_the_spans_thread_or_the_chosen_one,
      a_range_that_ends_within_a_wait_has_the_wakers_part,
      a_wait_that_a_timer_or_another_process_ends_stays,
      timeouts_before_the_real_wakeup_are_not_on_the_path,
      threads_that_wake_each_other_in_one_instant_make_no_loop,
      before_a_waker_without_a_creator_the_wait_stays,
      a_child_whose_last_thread_is_the_tracers_is_on_the_path,
      the_path_tiles_the_range_of_any_schedule, stacks_merge_up_to_what_their_threads_wait_for,
      a_running_thread_borrows_no_sample_from_another_segment,
      tasks_are_the_open_spans_with_their_threads_status,
      open_spans_are_found_below_the_deepest_track)
