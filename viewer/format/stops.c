#include "stops.h"

const char *stop_in_function(const char *function)
{
    /* cgroup v2's trap is often inlined into get_signal, which sleeps for nothing else. */
    static const char *const stops[][2] = {
        {"do_signal_stop", CALL_STOPPED_BY_SIGNAL},   {"ptrace_stop", CALL_STOPPED_BY_DEBUGGER},
        {"do_freezer_trap", CALL_STOPPED_BY_FREEZER}, {"get_signal", CALL_STOPPED_BY_FREEZER},
        {"__refrigerator", CALL_STOPPED_BY_FREEZER},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(stops); i++)
        if (g_str_equal(function, stops[i][0]))
            return stops[i][1];
    return NULL;
}
