/* Faults as runtimes and servers show them, where a wait's own call says little. */
#include "tests/unit/team.h"

#define MONITOR "worker post ObjectMonitor::enter pthread_cond_timedwait"

START_TEST(a_thread_that_is_woken_from_an_unlock_waited_for_a_lock)
{
    begin_team(2, 2);
    work(team[0], 200, "worker post audit");
    block(team[1], 200, "worker poll", NULL, team[0]);
    woken_from(team[1], team[0], "worker post latch_unlock");
    work(team[1], 200, "worker post audit");
    work(team[0], 200, "worker prepare");
    end_team();
    assert_findings("lock-contention 200 lock in post");
}
END_TEST

START_TEST(a_function_that_never_runs_twice_at_once_is_a_stage_though_it_moves)
{
    begin_team(2, 2);
    for (int round = 0; round < 30; round++) {
        Actor *busy = team[(round + 1) % 2], *other = team[round % 2];
        work(busy, 10, "worker encode mix");
        work(other, 3, "worker decode mix");
        block(other, 7, "worker opal_park pthread_cond_wait", NULL, busy);
    }
    end_team();
    assert_says(finding_rows(), "bottleneck-stage");
    assert_says(finding_rows(), " encode");
}
END_TEST

START_TEST(a_phase_for_two_of_many_threads_is_serial_with_its_width)
{
    for (int cores = 16; cores <= 64; cores *= 4) {
        begin_team(cores, cores);
        all_work(100);
        for (int i = 0; i < cores; i++)
            i < 2 ? work(team[i], 200, "worker merge")
                  : block(team[i], 200, BARRIER, "round", team[0]);
        end_team();
        g_autofree char *expected = g_strdup_printf("serial-phase %d merge", 200 * (cores - 2));
        assert_findings(expected);
        assert_says(first_evidence(), "only 2 threads worked");
    }
}
END_TEST

START_TEST(polling_for_a_message_is_no_work)
{
    begin_team(2, 2);
    for (int round = 0; round < 10; round++) {
        all_work(10);
        work(team[0], 20, "worker compute");
        work(team[1], 20, "worker opal_progress");
    }
    end_team();
    assert_findings("load-imbalance 200 first in compute");
}
END_TEST

START_TEST(a_pause_for_garbage_is_a_serial_phase_and_a_sleep_in_a_task_a_blocking_call)
{
    begin_team(2, 2);
    all_work(100);
    work(script_thread("VM Thread", 100, 0), 100, "collect");
    for (int i = 0; i < 2; i++)
        block(team[i], 100, "worker SafepointSynchronize::block pthread_cond_wait", "pause", NULL);
    end_team();
    assert_findings("serial-phase 200 garbage collector");

    begin_team(2, 2);
    all_work(20);
    for (int i = 0; i < 2; i++)
        block(team[i], 180, "tokio::runtime::Context::run_task load usleep", NULL, NULL);
    end_team();
    assert_findings("blocking-call 360 usleep in load");
}
END_TEST

START_TEST(a_client_and_a_server_that_take_turns_are_no_serial_phase)
{
    begin_team(2, 2);
    all_work(20);
    for (int round = 0; round < 30; round++) {
        block(team[0], 9, "client poll", NULL, team[1]);
        work(team[0], 1, "client ask");
        work(team[1], 6, "server answer");
        block(team[1], 3, "server save fsync", "/log", NULL);
        block(team[1], 1, "server poll", NULL, team[0]);
    }
    end_team();
    assert_findings("inefficient-io 180 /log");
}
END_TEST

START_TEST(a_rival_does_not_hide_a_serial_phase)
{
    leader = script_begin(4);
    for (int round = 0; round < 10; round++) {
        work(leader, 10, "main load");
        work(script_rival("backup", (int)(leader->now / MS), 0), 20, NULL);
        queue(leader, 20);
    }
    start_team(4, 300);
    all_work(50);
    end_team();
    assert_says(finding_rows(), "serial-phase 900 load");
    assert_says(finding_rows(), "cpu-competition 200 backup");
}
END_TEST

START_TEST(monitors_deadlock_though_their_waits_have_timeouts)
{
    begin_team(2, 2);
    all_work(10);
    for (int i = 0; i < 2; i++) {
        block(team[i], 200, MONITOR, i ? "one" : "other", NULL);
        work(team[i], 1, NULL);
        block(team[i], FOREVER, MONITOR, i ? "one" : "other", NULL);
    }
    block(leader, FOREVER, "main poll", NULL, NULL);
    script_end(300);
    assert_findings("deadlock 580 lock in post");
}
END_TEST

START_TEST(a_daemon_in_poll_is_idle)
{
    begin_team(2, 1);
    work(leader, 10, "main set_up");
    block(leader, FOREVER, "main poll", NULL, NULL);
    block(team[0], FOREVER, TAKE, "has_work", NULL);
    script_end(400);
    assert_findings("");
}
END_TEST

TESTS(a_thread_that_is_woken_from_an_unlock_waited_for_a_lock,
      a_function_that_never_runs_twice_at_once_is_a_stage_though_it_moves,
      a_phase_for_two_of_many_threads_is_serial_with_its_width, polling_for_a_message_is_no_work,
      a_pause_for_garbage_is_a_serial_phase_and_a_sleep_in_a_task_a_blocking_call,
      a_client_and_a_server_that_take_turns_are_no_serial_phase,
      a_rival_does_not_hide_a_serial_phase, monitors_deadlock_though_their_waits_have_timeouts,
      a_daemon_in_poll_is_idle)
