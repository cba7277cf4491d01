/* The table of system-call arguments, as the recorder and the reader of raw arguments use it. */
#include <linux/futex.h>
#include <sys/wait.h>

#include "tests/unit/suite.h"
#include "viewer/read/numbered-calls.h"
#include "viewer/record/procfs/proc.h"

#define DECODE(name, ...)                                                                          \
    system_call_decode(system_call_find(name), (guint64[CALL_ARGUMENTS]){__VA_ARGS__})

/* What a register holds after an int of -1 was moved into its lower half. */
#define MINUS_ONE 0xffffffffU

START_TEST(a_timeout_is_a_pointer_or_milliseconds)
{
    ck_assert(DECODE("poll", 0x7000, 1, 0).has_timeout);
    ck_assert(!DECODE("poll", 0x7000, 1, MINUS_ONE).has_timeout);
    ck_assert(DECODE("ppoll", 0x7000, 1, 0x7100).has_timeout);
    ck_assert(!DECODE("ppoll", 0x7000, 1, 0).has_timeout);
}
END_TEST

START_TEST(a_closed_descriptor_is_not_waited_on)
{
    CallArguments one = DECODE("dup2", 3, 7), range = DECODE("close_range", 4, MINUS_ONE);
    ck_assert(one.descriptor == -1 && one.duplicated == 3);
    ck_assert(one.first_closed == 7 && one.last_closed == 7);
    ck_assert(range.first_closed == 4 && range.last_closed == G_MAXINT);
}
END_TEST

START_TEST(only_a_wait_for_one_process_has_a_child)
{
    ck_assert_int_eq(DECODE("wait4", 42).child, 42);
    ck_assert_int_eq(DECODE("wait4", MINUS_ONE).child, 0);
    ck_assert_int_eq(DECODE("waitid", P_PID, 42).child, 42);
    ck_assert_int_eq(DECODE("waitid", P_PGID, 42).child, 0);
}
END_TEST

START_TEST(a_numbered_futex_wait_has_its_word)
{
    NumberedCalls *calls = numbered_calls_new(NULL);
    CallEvent event = {0};
    numbered_calls_describe(calls, 455, (guint64[CALL_ARGUMENTS]){0x5040, 7}, &event);
    numbered_calls_free(calls);
    ck_assert_str_eq(event.name, "futex_wait");
    ck_assert_int_eq(event.address, 0x5040);
    ck_assert_int_eq(event.operation, FUTEX_WAIT_BITSET);
    ck_assert_int_eq(event.fd, -1);
}
END_TEST

START_TEST(proc_shows_arguments_only_within_a_call)
{
    ProcSystemCall call;
    ck_assert(proc_parse_system_call("202 0x1 0x2 0x3 0x4 0x5 0x6 0x70 0x80\n", &call));
    ck_assert(call.number == 202 && call.arguments[5] == 6 && call.program_counter == 0x80);
    ck_assert(proc_parse_system_call("-1 0x70 0x80\n", &call));
    ck_assert(call.arguments[0] == 0 && call.stack_pointer == 0x70);
    ck_assert(!proc_parse_system_call("running\n", &call) && !proc_parse_system_call(NULL, &call));
}
END_TEST

TESTS(a_timeout_is_a_pointer_or_milliseconds, a_closed_descriptor_is_not_waited_on,
      only_a_wait_for_one_process_has_a_child, a_numbered_futex_wait_has_its_word,
      proc_shows_arguments_only_within_a_call)
