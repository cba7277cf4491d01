/* Threads that are stopped from outside, and other waits that are not what they seem. */
#include <linux/futex.h>

#include "tests/unit/synthetic.h"
#include "tests/unit/team.h"
#include "viewer/analysis/diagnosis/stuck.h"
#include "viewer/format/futex-words.h"
#include "viewer/format/stops.h"
#include "viewer/read/tracer.h"
#include "viewer/record/stacks/system-call.h"

static void stop(Actor *actor, int ms)
{
    block(actor, ms, "worker stopped", NULL, NULL);
}

static void assert_stop(int state, const char *api)
{
    begin();
    swap(0, 0, 0, RUNNABLE, PID);
    swap(5, 0, PID, state, 0);
    const Timeline *timeline = finish(9);
    const Segment *last = &timeline->segments[thread_last_segment(find_thread(timeline, PID, 1))];
    ck_assert_int_eq(last->state, STATE_SLEEP);
    ck_assert_str_eq(timeline_text(timeline, timeline->sites[last->site].api), api);
}

START_TEST(a_switch_alone_tells_of_a_stop)
{
    assert_stop(TASK_STATE_STOPPED, "stopped by signal");
    assert_stop(TASK_STATE_TRACED, "stopped by debugger");
}
END_TEST

START_TEST(another_tools_stop_is_kept)
{
    enum { KERNEL_3_14 = 3014000, MODULES_2_8 = 2008000, WAKEKILL = 128 };
    Tracer old = tracer_for_kernel(KERNEL_3_14, MODULES_2_8), current = tracer_for_kernel(0, 0);
    ck_assert_int_eq(tracer_task_state(&old, WAKEKILL | 4), TASK_STATE_STOPPED);
    ck_assert_int_eq(tracer_task_state(&old, WAKEKILL | 8), TASK_STATE_TRACED);
    ck_assert_int_eq(tracer_task_state(&current, 4), TASK_STATE_STOPPED);
}
END_TEST

START_TEST(a_program_that_stays_stopped_does_not_hang)
{
    begin_team(2, 2);
    all_work(150);
    stop(team[0], FOREVER);
    stop(team[1], FOREVER);
    join(leader, FOREVER, team[0]);
    script_end(600);
    assert_findings("");
    assert_scaling("execution 300; stopped 900");
    assert_says(caveat(), "75% of the core time threads were stopped");
}
END_TEST

START_TEST(a_lock_is_not_blamed_while_its_holder_is_stopped)
{
    begin_team(2, 2);
    all_work(150);
    stop(team[0], 300);
    block(team[1], 300, LOCK, "the_lock", team[0]);
    all_work(50);
    end_team();
    assert_findings("");
    assert_scaling("execution 400; stopped 600");
}
END_TEST

static void assert_layout_is_found(guint64 words)
{
    enum { STACK = 0x7000, PAIR = 0x5040, RECORD = 4 };
    /* Another slot points to where the other layout would have the condition. */
    guint64 slots[8] = {[1] = PAIR - (CONDITION_WORDS_OLD + CONDITION_WORDS_NEW - words),
                        [2] = STACK + RECORD * sizeof *slots,
                        [RECORD + 1] = PAIR - words};
    Machine machine = {
        .stack = (const guint8 *)slots, .stack_base = STACK, .stack_size = sizeof slots};
    machine.registers[arch.arguments[0]] = PAIR + 4;
    machine.registers[arch.arguments[1]] = FUTEX_WAIT_BITSET_PRIVATE;
    Site site = {0};
    TracedCall traced = system_call_gather(&machine);
    system_call_describe("futex", &traced, &site);
    ck_assert_uint_eq(site.value, words);
}

START_TEST(a_conditions_layout_is_read_from_its_waiters_stack)
{
    assert_layout_is_found(CONDITION_WORDS_OLD);
    assert_layout_is_found(CONDITION_WORDS_NEW);
}
END_TEST

TESTS(a_switch_alone_tells_of_a_stop, another_tools_stop_is_kept,
      a_program_that_stays_stopped_does_not_hang, a_lock_is_not_blamed_while_its_holder_is_stopped,
      a_conditions_layout_is_read_from_its_waiters_stack)
