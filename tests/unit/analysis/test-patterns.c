/* Each way of wasting cores, and its harmless look-alikes, with costs that are plain to see. */
#include "tests/unit/team.h"

START_TEST(even_work_and_a_main_thread_in_join_are_no_fault)
{
    begin_team(8, 8);
    all_work(200);
    end_team();
    assert_scaling("execution 1600");
    assert_findings("");
    ck_assert_str_eq(caveat(), "");
}
END_TEST

START_TEST(an_idle_pool_and_an_event_loop_are_no_contention)
{
    begin_team(8, 8);
    all_work(300);
    for (int i = 0; i < 8; i++)
        block(script_thread("pool", 0, i), 300, TAKE, "has_work", team[0]);
    block(leader, 300, "main XNextEvent poll", NULL, NULL);
    end_team();
    assert_scaling("execution 2400");
    assert_findings("");
}
END_TEST

START_TEST(a_pool_that_waits_for_requests_has_no_work)
{
    begin_team(8, 4);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 4; i++) {
            block(leader, 10, "main usleep", NULL, NULL);
            block(team[i], round ? 35 : 10 * (i + 1), TAKE, "has_work", leader);
            work(team[i], 5, "worker serve");
        }
    }
    script_end(405);
    assert_findings("");
    ck_assert_ptr_null(strstr(scaling_rows(), "lock"));
}
END_TEST

START_TEST(a_lock_costs_the_cores_that_its_waiters_leave_idle)
{
    begin_team(2, 2);
    take_turns(20, LOCK, "table_lock");
    end_team();
    assert_scaling("execution 200; lock 200 table_lock");
    assert_findings("lock-contention 200 table_lock");
    assert_says(first_evidence(), "convoy");
}
END_TEST

START_TEST(four_threads_at_a_lock_cost_three_of_64_cores)
{
    begin_team(64, 4);
    take_turns(10, LOCK, "table_lock");
    end_team();
    assert_scaling("execution 200; lock 600 table_lock; no-work 12000");
    assert_findings("lock-contention 600 table_lock");
}
END_TEST

START_TEST(a_locks_own_code_is_part_of_its_cost)
{
    begin_team(2, 2);
    take_turns(20, LOCK, "table_lock");
    work(team[0], 50, LOCK);
    work(team[1], 50, LOCK);
    end_team();
    assert_scaling("execution 200; lock 300 table_lock");
    assert_findings("lock-contention 300 table_lock");
}
END_TEST

/* One wait shows no taking of turns, so only the names on the stack can tell. */
START_TEST(a_futex_in_a_mutex_is_a_lock_unless_a_condition_uses_it)
{
    static const char *const waits[] = {"worker tick_second my_mutex_take",
                                        "worker my_cond_wait my_mutex_take"};
    for (gsize i = 0; i < G_N_ELEMENTS(waits); i++) {
        begin_team(2, 2);
        work(team[0], 200, "worker update");
        block(team[1], 200, waits[i], "word", team[0]);
        all_work(200);
        end_team();
        ck_assert_int_eq(strstr(scaling_rows(), "lock 200 word") != NULL, i == 0);
    }
}
END_TEST

START_TEST(turns_around_a_semaphore_are_contention)
{
    begin_team(8, 8);
    take_turns(10, "worker update sem_wait", "turn");
    end_team();
    assert_findings("lock-contention 2800 turn");
}
END_TEST

START_TEST(a_lock_made_of_a_condition_is_contention_though_it_broadcasts)
{
    begin_team(2, 2);
    work(team[1], 1, "worker prepare");
    for (int round = 0; round < 20; round++) {
        Actor *holder = team[round % 2], *waiter = team[(round + 1) % 2];
        work(holder, 10, "worker update");
        block(waiter, 9, "worker acquire pthread_cond_wait", "is_free", holder);
        woken_from(waiter, holder, "worker release pthread_cond_broadcast");
        work(holder, 1, "worker prepare");
    }
    end_team();
    assert_findings("lock-contention 180 is_free");
}
END_TEST

START_TEST(early_threads_may_block_or_spin)
{
    static const char *const waits[] = {BARRIER, "worker meet pthread_cond_wait",
                                        "worker barrier_wait!", "worker meet!"};
    for (gsize i = 0; i < G_N_ELEMENTS(waits); i++) {
        begin_team(8, 8);
        straggle(10, waits[i]);
        end_team();
        assert_scaling(i < 2 ? "execution 1000; imbalance 1400" : "execution 1000; spinning 1400");
        assert_findings("load-imbalance 1400 first in compute");
    }
}
END_TEST

START_TEST(early_threads_may_exit)
{
    begin_team(2, 2);
    all_work(100);
    work(team[0], 200, "worker compute");
    end_team();
    assert_scaling("execution 400; imbalance 200");
    assert_findings("load-imbalance 200 first in compute");
}
END_TEST

START_TEST(a_straggler_whose_core_was_taken_is_no_imbalance)
{
    begin_team(8, 8);
    work(team[0], 50, "worker compute");
    queue(team[0], 140);
    work(script_rival("backup", 50, 0), 140, NULL);
    work(team[0], 150, "worker compute");
    for (int i = 1; i < 8; i++)
        work(team[i], 200, "worker compute");
    end_team();
    assert_scaling("execution 1600; other-processes 140; queued 980");
    assert_findings("cpu-competition 1120 backup");
}
END_TEST

START_TEST(a_straggler_is_excused_though_it_has_no_core_when_the_others_end)
{
    begin_team(2, 2);
    work(team[0], 50, "worker compute");
    queue(team[0], 200);
    work(script_rival("backup", 50, 0), 200, NULL);
    work(team[0], 150, "worker compute");
    work(team[1], 200, "worker compute");
    end_team();
    assert_findings("cpu-competition 400 backup");
}
END_TEST

START_TEST(a_thread_that_an_unfair_lock_starved_is_no_straggler)
{
    begin_team(2, 2);
    work(team[1], 200, "worker update");
    block(team[0], 199, LOCK, "table_lock", team[1]);
    work(team[0], 200, "worker update");
    end_team();
    assert_findings("lock-contention 398 table_lock");
    assert_says(first_evidence(), "1 thread blocked 1 time on");
}
END_TEST

START_TEST(stragglers_by_turns_at_a_condition_are_no_contention)
{
    begin_team(2, 2);
    for (int round = 0; round < 20; round++) {
        Actor *slow = team[(round + 1) % 2], *quick = team[round % 2];
        work(slow, 25, "worker compute");
        work(quick, 5, "worker compute");
        block(quick, 20, "worker meet pthread_cond_wait", "round", slow);
        woken_from(quick, slow, "worker meet pthread_cond_broadcast");
    }
    end_team();
    assert_scaling("execution 600; imbalance 400");
}
END_TEST

START_TEST(a_main_thread_that_takes_part_is_a_peer_in_a_static_program_too)
{
    leader = script_begin(2);
    Actor *worker = script_thread("worker", 0, 1);
    for (int round = 0; round < 10; round++) {
        work(leader, 30, "_start __libc_start_main main run_team worker compute");
        work(worker, 10, "clone3 start_thread worker compute");
        block(worker, 20, "clone3 start_thread worker pthread_cond_wait", "round", leader);
    }
    script_end(300);
    assert_findings("load-imbalance 200 main in compute");
}
END_TEST

START_TEST(a_run_that_is_nearly_all_serial_has_threads_enough)
{
    leader = script_begin(8);
    work(leader, 600, "main load");
    start_team(8, 600);
    all_work(10);
    end_team();
    assert_findings("serial-phase 4200 load");
}
END_TEST

START_TEST(threads_that_share_a_core_beside_idle_ones_may_be_pinned)
{
    begin_team(8, 2);
    team[1]->core = 0;
    for (int round = 0; round < 20; round++) {
        queue(team[0], 5);
        all_work(5);
        queue(team[1], round < 19 ? 5 : 0);
    }
    end_team();
    assert_says(caveat(), "pinned");
}
END_TEST

START_TEST(a_serial_phase_idles_all_other_cores)
{
    leader = script_begin(8);
    work(leader, 100, "main load");
    start_team(8, 100);
    all_work(100);
    end_team();
    assert_scaling("execution 900; serial-phase 700");
    assert_findings("serial-phase 700 load");
}
END_TEST

START_TEST(a_short_serial_phase_may_share_a_helper_with_the_parallel_one)
{
    Actor *first = script_begin(2), *second = script_thread("second", 0, 1);
    for (int round = 0; round < 20; round++) {
        work(first, 10, "main advance mix");
        work(second, 10, "main advance mix");
        work(first, 10, "main report mix");
        work(second, 10, "main barrier_wait!");
    }
    script_end(400);
    assert_findings("serial-phase 200 report");
}
END_TEST

START_TEST(two_busy_threads_are_too_few_for_eight_cores)
{
    begin_team(8, 2);
    all_work(200);
    end_team();
    assert_scaling("execution 400; no-work 1200");
    assert_findings("too-few-threads 1200 first in compute");
}
END_TEST

START_TEST(a_slow_stage_keeps_its_neighbours_waiting)
{
    begin_team(8, 3);
    for (int i = 0; i < 30; i++) {
        work(team[0], 10, "blur_stage blur");
        work(team[1], 2, "read_stage decode");
        block(team[1], 8, "read_stage put pthread_cond_wait", "has_room", team[0]);
        work(team[2], 2, "write_stage encode");
        block(team[2], 8, "write_stage take pthread_cond_wait", "has_image", team[0]);
    }
    end_team();
    assert_scaling("execution 420; bottleneck 480; no-work 1500");
    assert_findings("bottleneck-stage 480 first in blur");
}
END_TEST

START_TEST(spinning_is_not_execution)
{
    begin_team(2, 2);
    work(team[0], 200, "producer compute");
    work(team[1], 200, "consumer await_flag!");
    end_team();
    assert_scaling("execution 200; spinning 200");
    assert_findings("spin-wait 200 await_flag");
}
END_TEST

START_TEST(an_unfair_spinlock_is_no_barrier)
{
    begin_team(2, 2);
    for (int round = 0; round < 10; round++) {
        work(team[0], 18, "worker update");
        work(team[1], 18, "worker take!");
        work(team[0], 2, "worker take!");
        work(team[1], 2, "worker update");
    }
    end_team();
    assert_findings("spin-wait 200 take");
}
END_TEST

START_TEST(four_threads_for_each_core_are_too_many)
{
    begin_team(2, 8);
    for (int i = 0; i < 8; i++) {
        team[i]->core = i % 2;
        for (int round = 0; round < 10; round++) {
            queue(team[i], 10 * (3 - i / 2));
            work(team[i], 10, "worker compute");
            queue(team[i], round < 9 ? 10 * (i / 2) : 0);
        }
    }
    end_team();
    assert_scaling("execution 800");
    assert_findings("oversubscription 285 worker");
}
END_TEST

START_TEST(runnable_threads_beside_idle_cores_are_throttled_if_the_cgroup_says_so)
{
    begin_team(8, 8);
    script_throttled(0, 0);
    for (int round = 1; round <= 3; round++) {
        all_work(25);
        for (int i = 0; i < 8; i++)
            queue(team[i], 75);
        script_throttled(100 * round, 600 * round);
    }
    end_team();
    assert_scaling("execution 600; throttled 1800");
    assert_findings("cpu-throttling 1800 the cgroup's CPU quota");
}
END_TEST

START_TEST(threads_that_wait_for_a_throttled_one_are_not_queued)
{
    begin_team(2, 2);
    script_throttled(0, 0);
    all_work(25);
    queue(team[0], 75);
    block(team[1], 75, "worker pthread_barrier_wait", "gate", team[0]);
    script_throttled(100, 75);
    end_team();
    assert_scaling("execution 50; throttled 150");
}
END_TEST

static void stall(int rounds, const char *stack, const char *object)
{
    for (int round = 0; round < rounds; round++) {
        all_work(1);
        for (int i = 0; i < team_size; i++)
            block(team[i], 9, stack, object, NULL);
    }
}

START_TEST(disks_and_faults_are_findings_and_sleep_is_none)
{
    static const char *const cases[][4] = {
        {"worker save fsync", "/log", "execution 40; io 360", "inefficient-io 360 /log"},
        {"worker touch", NULL, "execution 40; paging 360", "paging 360 touch"},
        {"worker usleep", NULL, "execution 40; sleep 360", ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        begin_team(2, 2);
        stall(20, cases[i][0], cases[i][1]);
        end_team();
        assert_scaling(cases[i][2]);
        assert_findings(cases[i][3]);
    }
}
END_TEST

TESTS(even_work_and_a_main_thread_in_join_are_no_fault,
      an_idle_pool_and_an_event_loop_are_no_contention, a_pool_that_waits_for_requests_has_no_work,
      a_lock_costs_the_cores_that_its_waiters_leave_idle,
      four_threads_at_a_lock_cost_three_of_64_cores, a_locks_own_code_is_part_of_its_cost,
      a_futex_in_a_mutex_is_a_lock_unless_a_condition_uses_it,
      turns_around_a_semaphore_are_contention,
      a_lock_made_of_a_condition_is_contention_though_it_broadcasts,
      early_threads_may_block_or_spin, early_threads_may_exit,
      a_straggler_whose_core_was_taken_is_no_imbalance,
      a_straggler_is_excused_though_it_has_no_core_when_the_others_end,
      a_thread_that_an_unfair_lock_starved_is_no_straggler,
      stragglers_by_turns_at_a_condition_are_no_contention,
      a_main_thread_that_takes_part_is_a_peer_in_a_static_program_too,
      a_run_that_is_nearly_all_serial_has_threads_enough,
      threads_that_share_a_core_beside_idle_ones_may_be_pinned,
      a_serial_phase_idles_all_other_cores,
      a_short_serial_phase_may_share_a_helper_with_the_parallel_one,
      two_busy_threads_are_too_few_for_eight_cores, a_slow_stage_keeps_its_neighbours_waiting,
      spinning_is_not_execution, an_unfair_spinlock_is_no_barrier,
      four_threads_for_each_core_are_too_many,
      runnable_threads_beside_idle_cores_are_throttled_if_the_cgroup_says_so,
      threads_that_wait_for_a_throttled_one_are_not_queued,
      disks_and_faults_are_findings_and_sleep_is_none)
