/* Deadlocks and hangs. */
#include "tests/unit/team.h"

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

TESTS(a_deadlock_names_its_locks, a_long_cycle_is_told_in_part,
      a_deadlock_comes_first_beside_a_running_thread,
      endless_waits_are_a_hang_unless_one_has_a_timeout)
