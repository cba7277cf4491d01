/* The reports "scaling" and "findings", on schedules whose costs can be worked out by hand. */
#include <string.h>

#include "script.h"
#include "suite.h"
#include "viewer/analysis/reports.h"

#define LOCK "worker update pthread_mutex_lock"
#define BARRIER "worker pthread_barrier_wait"
#define TAKE "worker take pthread_cond_wait"

#define assert_scaling(rows) ck_assert_str_eq(scaling_rows(), rows)
#define assert_findings(rows) ck_assert_str_eq(finding_rows(), rows)
#define assert_says(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in: %s", part, text)

enum { MOST_WORKERS = 64 };

static Actor *leader, *team[MOST_WORKERS];
static int team_size;

static void start_team(int size, int start)
{
    team_size = size;
    for (int i = 0; i < size; i++)
        team[i] = script_thread(i ? "worker" : "first", start, i);
}

static void begin_team(int cores, int size)
{
    leader = script_begin(cores);
    start_team(size, 0);
}

/* The main thread waits from its last step until the first worker ends. */
static void end_team(void)
{
    int end = (int)(team[0]->now / MS);
    join(leader, end - (int)(leader->now / MS), team[0]);
    script_end(end);
}

static void all_work(int ms)
{
    for (int i = 0; i < team_size; i++)
        work(team[i], ms, "worker compute");
}

/* One works at a time, for 5 ms. A round takes that long for each. */
static void take_turns(int rounds, const char *wait, const char *object)
{
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < team_size; i++) {
            block(team[i], 5 * i, wait, object, team[MAX(i - 1, 0)]);
            work(team[i], 5, "worker update");
            block(team[i], 5 * (team_size - 1 - i), wait, object, team[team_size - 1]);
        }
    }
}

/* The first works for 30 ms in each round, and the others for 10. */
static void straggle(int rounds, const char *wait)
{
    for (int round = 0; round < rounds; round++) {
        all_work(10);
        work(team[0], 20, "worker compute");
        for (int i = 1; i < team_size; i++)
            if (g_str_has_suffix(wait, "!"))
                work(team[i], 20, wait);
            else
                block(team[i], 20, wait, "round", team[0]);
    }
}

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

static void script_three_faults(void)
{
    leader = script_begin(8);
    work(leader, 150, "main load");
    start_team(8, 150);
    take_turns(10, LOCK, "table_lock");
    straggle(10, BARRIER);
    end_team();
}

START_TEST(three_faults_are_ranked_by_cost)
{
    script_three_faults();
    assert_scaling("execution 1550; lock 2800 table_lock; imbalance 1400; serial-phase 1050");
    assert_findings("lock-contention 2800 table_lock; load-imbalance 1400 first in compute; "
                    "serial-phase 1050 load");
}
END_TEST

START_TEST(a_range_has_only_its_own_faults)
{
    script_three_faults();
    script_select((SelectionRequest){.from = "152ms", .to = "352ms"});
    assert_scaling("execution 200; lock 1400 table_lock");
    assert_findings("lock-contention 1400 table_lock");
    script_select((SelectionRequest){.from = "550ms"});
    assert_findings("load-imbalance 1400 first in compute");
}
END_TEST

START_TEST(a_hidden_thread_is_no_rival_and_its_core_is_not_spare)
{
    begin_team(2, 2);
    all_work(200);
    end_team();
    script_select((SelectionRequest){.hidden = (char *[]){"first", NULL}});
    assert_scaling("execution 200; no-work 200");
    assert_findings("");
    assert_says(caveat(), "not shown");
}
END_TEST

static void script_ring(int size)
{
    leader = script_begin(2);
    Actor *first = script_thread("worker", 0, 0), *member = first;
    join(leader, FOREVER, first);
    for (int i = 0; i < size; i++) {
        Actor *next = i + 1 < size ? script_thread("worker", 0, 0) : first;
        g_autofree char *lock = g_strdup_printf("lock%d", i);
        starve(member, LOCK, lock, next);
        member = next;
    }
}

START_TEST(a_deadlock_names_its_locks)
{
    script_ring(3);
    script_end(300);
    assert_findings("deadlock 600 lock0, lock1, lock2");
    assert_scaling("stuck 600");
    assert_says(first_evidence(), "holds lock0 and wants lock1 in pthread_mutex_lock < update");
}
END_TEST

START_TEST(a_long_cycle_is_told_in_part)
{
    script_ring(1000);
    script_end(300);
    assert_says(first_evidence(), "1000 threads wait for each other");
    ck_assert_uint_lt(strlen(first_evidence()), 2000);
}
END_TEST

START_TEST(a_deadlock_comes_first_beside_a_running_thread)
{
    script_ring(1);
    work(script_thread("busy", 0, 0), 300, "busy await_flag!");
    script_end(300);
    assert_findings("deadlock 300 lock0; spin-wait 300 await_flag");
}
END_TEST

START_TEST(endless_waits_are_a_hang_unless_one_has_a_timeout)
{
    for (int is_timed = 0; is_timed < 2; is_timed++) {
        begin_team(2, 1);
        work(team[0], 10, "worker compute");
        block(team[0], FOREVER, is_timed ? "worker pthread_cond_timedwait" : TAKE, "ready", NULL);
        join(leader, FOREVER, team[0]);
        script_end(400);
        assert_findings(is_timed ? "" : "hang 780 ready");
    }
}
END_TEST

START_TEST(the_tracers_start_is_not_the_programs_fault)
{
    leader = script_begin(8);
    block(leader, 300, "lttng_ust_init sem_wait", "registered", NULL);
    start_team(8, 300);
    all_work(120);
    end_team();
    assert_scaling("execution 960; tracer 2400");
    assert_findings("");
    script_select((SelectionRequest){.to = "350ms"});
    assert_says(caveat(), "too short");
}
END_TEST

START_TEST(a_short_run_is_not_judged)
{
    begin_team(2, 2);
    take_turns(9, LOCK, "table_lock");
    end_team();
    assert_findings("");
    assert_says(caveat(), "too short");
}
END_TEST

START_TEST(lost_events_are_unknown_and_no_fault)
{
    begin_team(2, 2);
    all_work(400);
    script_loss(100, 300, 1);
    end_team();
    assert_scaling("execution 600; unknown 200");
    assert_findings("");
    assert_says(caveat(), "unknown");
}
END_TEST

static void take_random_step(GRand *chance, Actor *actor)
{
    static const char *const code[] = {"worker compute",
                                       "main load",
                                       "worker meet!",
                                       "worker barrier!",
                                       "lttng_event",
                                       LOCK,
                                       NULL};
    static const char *const waits[][2] = {{LOCK, "a"},
                                           {LOCK, "b"},
                                           {BARRIER, "round"},
                                           {TAKE, "has_work"},
                                           {"save fsync", "/log"},
                                           {"worker touch", NULL},
                                           {"worker usleep", NULL},
                                           {"worker poll", NULL}};
    int ms = g_rand_int_range(chance, 1, 20);
    const char *const *wait = waits[g_rand_int_range(chance, 0, G_N_ELEMENTS(waits))];
    int waker = g_rand_int_range(chance, -1, team_size);
    work(actor, g_rand_int_range(chance, 1, 20),
         code[g_rand_int_range(chance, 0, G_N_ELEMENTS(code))]);
    if (g_rand_int_range(chance, 0, 4) == 0)
        queue(actor, ms);
    else
        block(actor, ms, wait[0], wait[1], waker < 0 ? NULL : team[waker]);
}

static void assert_rows_sum(int cores)
{
    const Selection *selection = script_selection();
    g_autoptr(Table) table = report_scaling(selection);
    gint64 sum = 0;
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        ck_assert_int_gt(cells[1].integer, 0);
        sum += cells[1].integer;
    }
    ck_assert_int_eq(sum, cores * (selection->range.to - selection->range.from));
    ck_assert_ptr_null(strstr(finding_rows(), " -"));
}

START_TEST(the_rows_of_any_schedule_sum_exactly)
{
    for (int seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        int cores = g_rand_int_range(chance, 1, 17);
        begin_team(cores, g_rand_int_range(chance, 1, 13));
        for (int i = 0; i < team_size; i++) {
            for (int steps = g_rand_int_range(chance, 1, 30); steps > 0; steps--)
                take_random_step(chance, team[i]);
            if (seed % 5 == 0)
                starve(team[i], LOCK, "a", team[g_rand_int_range(chance, 0, team_size)]);
        }
        work(script_rival("backup", 30, team_size), 100, NULL);
        if (seed % 3 == 0)
            script_loss(40, 90, 0);
        script_throttled(0, 0);
        script_throttled(100, seed % 2 * 50);
        join(leader, FOREVER, team[0]);
        script_end(700);
        assert_rows_sum(cores);
        script_select((SelectionRequest){
            .from = "33333us", .to = "377777us", .hidden = (char *[]){"first", NULL}});
        assert_rows_sum(cores);
    }
}
END_TEST

TESTS(even_work_and_a_main_thread_in_join_are_no_fault,
      an_idle_pool_and_an_event_loop_are_no_contention, a_pool_that_waits_for_requests_has_no_work,
      a_lock_costs_the_cores_that_its_waiters_leave_idle,
      four_threads_at_a_lock_cost_three_of_64_cores, a_locks_own_code_is_part_of_its_cost,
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
      a_serial_phase_idles_all_other_cores, two_busy_threads_are_too_few_for_eight_cores,
      a_slow_stage_keeps_its_neighbours_waiting, spinning_is_not_execution,
      an_unfair_spinlock_is_no_barrier, four_threads_for_each_core_are_too_many,
      runnable_threads_beside_idle_cores_are_throttled_if_the_cgroup_says_so,
      disks_and_faults_are_findings_and_sleep_is_none, three_faults_are_ranked_by_cost,
      a_range_has_only_its_own_faults, a_hidden_thread_is_no_rival_and_its_core_is_not_spare,
      a_deadlock_names_its_locks, a_long_cycle_is_told_in_part,
      a_deadlock_comes_first_beside_a_running_thread,
      endless_waits_are_a_hang_unless_one_has_a_timeout,
      the_tracers_start_is_not_the_programs_fault, a_short_run_is_not_judged,
      lost_events_are_unknown_and_no_fault, the_rows_of_any_schedule_sum_exactly)
