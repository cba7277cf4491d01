/* Thread states from the events of the capture levels "process" and "sampled", and of attaching. */
#include "tests/unit/definitions.h"
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/format/kernel-trace.h"

static void arrive(gint64 time, int cpu, int tid, gint64 queued, gint64 site)
{
    add((Event){EVENT_ARRIVE, cpu, time,
                .thread = {.tid = tid, .site = site, .queued_ns = queued}});
}

static void depart(gint64 time, int cpu, int tid, int state)
{
    add((Event){EVENT_DEPART, cpu, time, .thread = {.tid = tid, .state = state}});
}

static void see(EventType type, gint64 time, int tid, SeenState state, int cpu, gint64 site)
{
    add((Event){type, -1, time, .thread = {PID, tid, state, cpu, site}});
}

static void add_member(gint64 time, int pid, int tid)
{
    add((Event){EVENT_MEMBER, -1, time, .task = {pid, tid, .name = "old", .process_name = "app"}});
}

static gint64 sleep_site(void)
{
    definitions_begin();
    return define_site("main usleep", NULL, 0);
}

static gboolean is_estimate(const Timeline *timeline, gint64 time)
{
    return timeline_moment(timeline, find_thread(timeline, PID, 1), time).segment->is_estimate;
}

START_TEST(an_arrival_brings_the_estimates_for_the_wait_before_it)
{
    begin();
    arrive(0, 0, PID, 0, 0);
    depart(5, 0, PID, SLEEPING);
    arrive(20, 0, PID, 4, sleep_site());
    depart(25, 0, PID, RUNNABLE);
    arrive(30, 1, PID, 0, 0);
    const Timeline *timeline = finish(35);
    ck_assert_str_eq(
        states_of(timeline, PID, 1),
        "0 execution 5 sleep 16 preemption 20 execution 25 preemption 30 execution 35");
    ck_assert(is_estimate(timeline, 5) && is_estimate(timeline, 16));
    ck_assert(!is_estimate(timeline, 20) && !is_estimate(timeline, 25));
    ck_assert_str_eq(timeline_estimates(timeline), "reasons for waits, queued time");
}
END_TEST

START_TEST(queued_time_takes_no_more_than_the_wait)
{
    begin();
    arrive(0, 0, PID, 0, 0);
    depart(5, 0, PID, SLEEPING);
    arrive(9, 0, PID, 100, 0);
    ck_assert_str_eq(states_of(finish(12), PID, 1), "0 execution 5 preemption 9 execution 12");
}
END_TEST

START_TEST(a_look_gives_a_wait_its_reason)
{
    begin();
    arrive(0, 0, PID, 0, 0);
    depart(5, 0, PID, SLEEPING);
    see(EVENT_LOOK, 7, PID, SEEN_BLOCKED, 0, sleep_site());
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 execution 5 sleep 9");
    ck_assert(!is_estimate(timeline, 5));
}
END_TEST

START_TEST(without_wake_ups_an_arrival_proves_nothing_about_the_time_since_a_loss)
{
    begin();
    arrive(0, 0, PID, 0, 0);
    depart(5, 0, PID, SLEEPING);
    lose(10, 20, 0);
    arrive(90, 0, PID, 0, 0);
    ck_assert_str_eq(states_of(finish(99), PID, 1),
                     "0 execution 5 blocked 10 unknown 90 execution 99");
}
END_TEST

START_TEST(estimates_are_the_states_and_count_no_switch)
{
    begin_attached();
    see(EVENT_ESTIMATE, 0, PID, SEEN_QUEUED, -1, 0);
    see(EVENT_ESTIMATE, 3, PID, SEEN_RUNNING, 2, 0);
    see(EVENT_ESTIMATE, 6, PID, SEEN_BLOCKED, -1, sleep_site());
    see(EVENT_ESTIMATE, 9, PID, SEEN_ENDED, -1, 0);
    const Timeline *timeline = finish(12);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 preemption 3 execution 6 sleep 9");
    ck_assert(is_estimate(timeline, 3));
    ck_assert_int_eq(timeline->facts->cores, 3);
    ck_assert_int_eq(totals_between(timeline, timeline->threads, (Interval){0, 12}).switches, 0);
    ck_assert_str_eq(timeline_estimates(timeline), "all thread states");
}
END_TEST

START_TEST(a_member_is_a_target_and_was_as_it_is_seen_from_the_start)
{
    begin_attached();
    add_member(4, 20, 21);
    see(EVENT_LOOK, 4, 21, SEEN_BLOCKED, 0, sleep_site());
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, 21, 1), "0 sleep 9");
    ck_assert_int_eq(find_thread(timeline, 21, 1)->role, ROLE_TARGET);
    ck_assert_str_eq(timeline_text(timeline, find_thread(timeline, 21, 1)->process_name), "app");
}
END_TEST

START_TEST(the_next_switch_says_whether_a_runnable_thread_ran)
{
    begin_attached();
    for (int tid = 10; tid <= 13; tid++)
        see(EVENT_LOOK, 1, tid, SEEN_RUNNING, tid == 13, 0);
    swap(5, 0, 10, SLEEPING, 11);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, 10, 1), "0 execution 5 blocked 9");
    ck_assert_str_eq(states_of(timeline, 11, 1), "0 preemption 5 execution 9");
    ck_assert_str_eq(states_of(timeline, 12, 1), "0 preemption 9");
    ck_assert_str_eq(states_of(timeline, 13, 1), "0 execution 9");
}
END_TEST

START_TEST(of_two_runnable_threads_on_a_core_without_a_switch_neither_is_known)
{
    begin_attached();
    see(EVENT_LOOK, 1, 10, SEEN_RUNNING, 0, 0);
    see(EVENT_LOOK, 1, 11, SEEN_RUNNING, 0, 0);
    const Timeline *timeline = finish(9);
    ck_assert_str_eq(states_of(timeline, 10, 1), "0 unknown 9");
    ck_assert_str_eq(states_of(timeline, 11, 1), "0 unknown 9");
}
END_TEST

START_TEST(a_look_changes_no_known_state_and_revives_no_thread)
{
    begin();
    spawn(0, PID, PID, 11);
    swap(0, 0, 0, RUNNABLE, 11);
    swap(3, 0, 11, DEAD, PID);
    add_member(4, PID, 11);
    see(EVENT_LOOK, 4, 11, SEEN_RUNNING, 0, 0);
    see(EVENT_LOOK, 4, PID, SEEN_BLOCKED, 0, 0);
    const Timeline *timeline = finish(9);
    ck_assert_int_eq(timeline->thread_count, 2);
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 preemption 3 execution 9");
}
END_TEST

TESTS(an_arrival_brings_the_estimates_for_the_wait_before_it,
      queued_time_takes_no_more_than_the_wait, a_look_gives_a_wait_its_reason,
      without_wake_ups_an_arrival_proves_nothing_about_the_time_since_a_loss,
      estimates_are_the_states_and_count_no_switch,
      a_member_is_a_target_and_was_as_it_is_seen_from_the_start,
      the_next_switch_says_whether_a_runnable_thread_ran,
      of_two_runnable_threads_on_a_core_without_a_switch_neither_is_known,
      a_look_changes_no_known_state_and_revives_no_thread)
