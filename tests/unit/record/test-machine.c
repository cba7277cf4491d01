#include "tests/unit/suite.h"
#include "viewer/record/perf/perf-events.h"
#include "viewer/record/privileged/cpus.h"

START_TEST(a_list_of_cpus_may_have_holes)
{
    Cpus cpus = {0};
    cpus_add_list(&cpus, "0-1,4,1030-1031\n");
    ck_assert_int_eq(cpus_count(&cpus), 5);
    ck_assert_int_eq(cpus_end(&cpus), 1032);
    ck_assert(cpus_have(&cpus, 1) && cpus_have(&cpus, 4) && cpus_have(&cpus, 1030));
    ck_assert(!cpus_have(&cpus, 2) && !cpus_have(&cpus, 1029));
}
END_TEST

START_TEST(a_list_ends_at_what_is_no_cpu)
{
    Cpus cpus = {0};
    cpus_add_list(&cpus, "\n");
    ck_assert_int_eq(cpus_end(&cpus), 0);
    cpus_add_list(&cpus, "8190-99999999999,x,3");
    ck_assert_int_eq(cpus_count(&cpus), 2);
}
END_TEST

START_TEST(rings_shrink_to_whole_pages)
{
    static const struct {
        gsize page, state_ring;
    } machines[] = {{4 << 10, 32 << 10}, {16 << 10, 32 << 10}, {64 << 10, 64 << 10}};
    for (gsize i = 0; i < G_N_ELEMENTS(machines); i++) {
        EventPlan plan = perf_events_plan(SCOPE_PROCESS, FALSE, (StackSizes){16 << 10, 0}, 1000);
        perf_events_size_buffers(&plan, 0, 2);
        while (perf_events_shrink_plan(&plan, machines[i].page))
            ck_assert_uint_eq(plan.buffer_size[BUFFER_STATE] % machines[i].page, 0);
        ck_assert_uint_eq(plan.buffer_size[BUFFER_STATE], machines[i].state_ring);
        ck_assert_uint_eq(plan.buffer_size[BUFFER_STACK], 128 << 10);
    }
}
END_TEST

TESTS(a_list_of_cpus_may_have_holes, a_list_ends_at_what_is_no_cpu, rings_shrink_to_whole_pages)
