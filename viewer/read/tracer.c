#include "tracer.h"

#include "viewer/format/kernel-trace.h"
#include "viewer/format/stops.h"

#define RELEASE(major, minor, patch) ((gint64)(major)*1000000 + (gint64)(minor)*1000 + (patch))

static const char *text_of(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_string(value) ? bt_value_string_get(value) : NULL;
}

static gint64 number_of(const bt_trace *trace, const char *name)
{
    const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);
    return value && bt_value_is_signed_integer(value)
               ? CLAMP(bt_value_integer_signed_get(value), 0, 999)
               : 0;
}

Tracer tracer_for_kernel(gint64 kernel, gint64 modules)
{
    /*
     * The kernel's internal values of prev_state, from each version on. lttng-modules went on
     * writing these after perf had changed to the values of 4.14.
     */
    static const struct {
        gint64 since, preempted, dead;
    } raw[] = {{RELEASE(4, 14, 0), 4096, 128},
               {RELEASE(4, 8, 0), 4096, 64},
               {RELEASE(4, 2, 0), 2048, 64},
               {RELEASE(3, 9, 0), 1024, 64},
               {0, 512, 64}};
    gboolean is_raw = modules && modules < RELEASE(2, 10, 12) &&
                      (modules < RELEASE(2, 9, 15) || modules >= RELEASE(2, 10, 0));
    if (!kernel || (kernel >= raw[0].since && !is_raw))
        return (Tracer){TRUE, FALSE, TASK_STATE_PREEMPTED, TASK_STATE_DEAD | TASK_STATE_ZOMBIE,
                        NULL};
    gsize i = 0;
    while (kernel < raw[i].since)
        i++;
    return (Tracer){TRUE, FALSE, raw[i].preempted, raw[i].dead, NULL};
}

Tracer tracer_of(const bt_trace *trace)
{
    const char *name = text_of(trace, "tracer_name"), *release = text_of(trace, "kernel_release");
    release = release ? release : text_of(trace, "release");
    char *rest = NULL;
    guint64 major = release ? g_ascii_strtoull(release, &rest, 10) : 0;
    guint64 minor = rest && *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    gint64 modules =
        g_strcmp0(name, "lttng-modules") != 0
            ? 0
            : RELEASE(number_of(trace, "tracer_major"), number_of(trace, "tracer_minor"),
                      number_of(trace, "tracer_patchlevel"));
    Tracer tracer = tracer_for_kernel(RELEASE(MIN(major, 999), MIN(minor, 999), 0), modules);
    tracer.is_foreign = g_strcmp0(name, "cvviz") != 0;
    tracer.is_user_space = g_strcmp0(text_of(trace, "domain"), "ust") == 0;
    tracer.machine = text_of(trace, "machine");
    return tracer;
}

gint64 tracer_task_state(const Tracer *tracer, gint64 state)
{
    /*
     * The value for preemption is compared whole, and not tested as a bit: 258 is a killable wait.
     */
    if (state == 0 || state == tracer->preempted)
        return state ? TASK_STATE_PREEMPTED : 0;
    if (state & tracer->dead)
        return TASK_STATE_DEAD;
    if (state & (TASK_STATE_STOPPED | TASK_STATE_TRACED))
        return state & TASK_STATE_TRACED ? TASK_STATE_TRACED : TASK_STATE_STOPPED;
    return state & TASK_STATE_UNINTERRUPTIBLE ? TASK_STATE_UNINTERRUPTIBLE
                                              : TASK_STATE_INTERRUPTIBLE;
}
