#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/format/kernel-trace.h"

START_TEST(a_thread_runs_blocks_queues_and_dies)
{
    begin();
    swap(2, 0, 0, RUNNABLE, PID);
    swap(10, 0, PID, SLEEPING, 0);
    wake(20, PID);
    swap(23, 1, 0, RUNNABLE, PID);
    swap(30, 1, PID, 256, 99);
    swap(35, 1, 99, SLEEPING, PID);
    swap(40, 1, PID, DEAD, 0);
    const Timeline *timeline = finish(50);
    ck_assert_str_eq(states_of(timeline, PID, 1),
                     "0 preemption 2 execution 10 blocked 20 preemption 23 execution 30 preemption "
                     "35 execution 40");
    Totals totals = totals_between(timeline, find_thread(timeline, PID, 1), (Interval){0, 50});
    ck_assert_int_eq(totals.switches, 3);
    ck_assert_int_eq(totals.preemptions, 1);
    ck_assert_int_eq(totals.migrations, 1);
}
END_TEST

START_TEST(a_wake_up_of_a_running_thread_changes_nothing)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    wake(5, PID);
    ck_assert_str_eq(states_of(finish(9), PID, 1), "0 execution 9");
}
END_TEST

START_TEST(a_thread_that_first_leaves_a_core_had_it_from_the_start)
{
    begin();
    swap(7, 0, 99, SLEEPING, 0);
    ck_assert_str_eq(states_of(finish(9), 99, 1), "0 execution 7 blocked 9");
}
END_TEST

START_TEST(a_loss_is_unknown_and_the_next_event_proves_the_rest)
{
    begin();
    spawn(0, PID, PID, 11);
    swap(0, 0, 0, RUNNABLE, PID);
    swap(0, 1, 0, RUNNABLE, 11);
    swap(5, 0, PID, SLEEPING, 0);
    lose(10, 20, 0);
    swap(25, 0, PID, SLEEPING, 0);
    const Timeline *timeline = finish(30);
    ck_assert_str_eq(states_of(timeline, PID, 1),
                     "0 execution 5 blocked 10 unknown 20 execution 25 blocked 30");
    ck_assert_str_eq(states_of(timeline, 11, 1), "0 execution 30");
    ck_assert_int_eq(timeline->facts->lost[LOSS_SCHEDULER], 7);
}
END_TEST

START_TEST(a_thread_that_may_have_left_its_core_may_have_got_any_other)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    swap(0, 1, 0, RUNNABLE, 99);
    lose(10, 20, 0);
    swap(22, 1, 99, SLEEPING, 0);
    lose(25, 30, 1);
    swap(35, 1, PID, SLEEPING, 0);
    ck_assert_str_eq(states_of(finish(40), PID, 1),
                     "0 execution 10 unknown 30 execution 35 blocked 40");
}
END_TEST

START_TEST(what_is_first_seen_after_a_loss_holds_only_since_then)
{
    begin();
    lose(2, 5, 0);
    swap(7, 0, 99, SLEEPING, 0);
    add((Event){EVENT_LOOK, -1, 8, .thread = {.tid = 98, .state = SEEN_BLOCKED}});
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, 99, 1), "5 execution 7 blocked 9");
    ck_assert_str_eq(states_of(timeline, 98, 1), "0 unknown 5 blocked 9");
}
END_TEST

START_TEST(a_broken_chain_is_unknown_until_the_threads_are_seen)
{
    begin();
    spawn(0, PID, PID, 11);
    swap(1, 0, 0, RUNNABLE, PID);
    swap(8, 0, 11, SLEEPING, 0);
    wake(12, PID);
    const Timeline *timeline = finish(15);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 preemption 1 unknown 12 preemption 15");
    ck_assert_str_eq(states_of(timeline, 11, 1), "0 unknown 8 blocked 15");
}
END_TEST

START_TEST(a_resume_stands_in_for_a_missing_switch)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    swap(4, 0, PID, RUNNABLE, 99);
    add((Event){EVENT_RESUME, 0, 6, .task = {.tid = PID}});
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 execution 4 preemption 6 execution 9");
    ck_assert_str_eq(states_of(timeline, 99, 1), "4 unknown 9");
}
END_TEST

START_TEST(a_reused_id_is_a_new_thread)
{
    begin();
    spawn(1, PID, PID, 11);
    swap(1, 0, 0, RUNNABLE, 11);
    swap(3, 0, 11, DEAD, 0);
    spawn(6, 50, 11, 11);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, 11, 1), "1 execution 3");
    ck_assert_str_eq(states_of(timeline, 11, 2), "6 preemption 9");
    ck_assert_int_eq(find_thread(timeline, 11, 1)->role, ROLE_TARGET);
    ck_assert_int_eq(find_thread(timeline, 11, 2)->role, ROLE_OTHER);
}
END_TEST

START_TEST(children_of_the_target_are_targets)
{
    begin();
    spawn(1, PID, 20, 20);
    spawn(2, 20, 30, 30);
    ck_assert_int_eq(find_thread(finish(9), 30, 1)->role, ROLE_TARGET);
}
END_TEST

TESTS(a_thread_runs_blocks_queues_and_dies, a_wake_up_of_a_running_thread_changes_nothing,
      a_thread_that_first_leaves_a_core_had_it_from_the_start,
      a_loss_is_unknown_and_the_next_event_proves_the_rest,
      a_thread_that_may_have_left_its_core_may_have_got_any_other,
      what_is_first_seen_after_a_loss_holds_only_since_then,
      a_broken_chain_is_unknown_until_the_threads_are_seen, a_resume_stands_in_for_a_missing_switch,
      a_reused_id_is_a_new_thread, children_of_the_target_are_targets)
