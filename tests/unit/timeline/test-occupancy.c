/* When nothing says who had a core. Thread 10 runs on core 0, and times are from 0 to 100. */
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/timeline/runs.h"

enum { RIVAL = 50, SECOND = 1000000000 };

/* As "1:0-100 2:40-60". */
static const char *gaps_of(const Timeline *timeline)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    for (gsize i = 0; i < timeline->gap_count; i++)
        g_string_append_printf(text, "%s%d:%d-%d", i ? " " : "", (int)timeline->gaps[i].core,
                               (int)timeline->gaps[i].time.from, (int)timeline->gaps[i].time.to);
    return text->str;
}

/* Core 1 never switches, and core 2 is idle. */
static void begin_with_a_quiet_core(void)
{
    begin_attached();
    add((Event){EVENT_COUNTERS, .time = 0});
    swap(0, 0, 0, RUNNABLE, PID);
    swap(0, 2, 0, RUNNABLE, 0);
}

static const Timeline *finish_with_busy_time(gint64 busy)
{
    add((Event){EVENT_COUNTERS, .time = 100, .counters = {.busy_ns = busy}});
    return finish(100);
}

START_TEST(a_quiet_core_is_idle_if_the_machine_did_no_other_work)
{
    begin_with_a_quiet_core();
    ck_assert_str_eq(gaps_of(finish_with_busy_time(110)), "");
}
END_TEST

START_TEST(quiet_cores_are_unknown_if_one_of_them_was_busy)
{
    begin_with_a_quiet_core();
    const Timeline *timeline = finish_with_busy_time(SECOND);
    ck_assert_str_eq(gaps_of(timeline), "1:0-100 3:0-100");
    ck_assert_str_eq(states_of(timeline, PID, 1), "0 execution 100");
}
END_TEST

START_TEST(a_thread_that_is_seen_on_a_quiet_core_at_the_end_has_had_it_all_along)
{
    begin_with_a_quiet_core();
    add((Event){EVENT_LOOK, .time = 99, .thread = {.tid = RIVAL, .state = SEEN_RUNNING, .cpu = 1}});
    const Timeline *timeline = finish_with_busy_time(110);
    ck_assert_str_eq(gaps_of(timeline), "");
    ck_assert_int_eq(runs_between(timeline, 1, (Interval){0, 100}).ns[ROLE_OTHER], 100);
}
END_TEST

START_TEST(a_core_is_unknown_from_a_loss_until_it_is_known_who_has_it)
{
    begin_attached();
    swap(0, 0, 0, RUNNABLE, PID);
    swap(10, 0, PID, SLEEPING, 0);
    lose(20, 30, 0);
    lose(25, 60, 1);
    swap(70, 1, 0, RUNNABLE, 0);
    swap(80, 0, PID, SLEEPING, 0);
    const Timeline *timeline = finish(100);
    ck_assert_str_eq(states_of(timeline, PID, 1),
                     "0 execution 10 blocked 20 unknown 60 execution 80 blocked 100");
    ck_assert_str_eq(gaps_of(timeline), "0:20-60 1:25-60");
}
END_TEST

TESTS(a_quiet_core_is_idle_if_the_machine_did_no_other_work,
      quiet_cores_are_unknown_if_one_of_them_was_busy,
      a_thread_that_is_seen_on_a_quiet_core_at_the_end_has_had_it_all_along,
      a_core_is_unknown_from_a_loss_until_it_is_known_who_has_it)
