#include "model.h"

#include <string.h>

#include "viewer/format/kernel-trace.h"
#include "viewer/format/pattern.h"

const char *const state_names[STATES + 1] = {
    "execution", "synchronization", "io",      "sleep", "memory", "preemption",
    "ui",        "blocked",         "unknown",
};

const char *const cause_names[CAUSES] = {NULL,        "thread", "timer",   "device", "interrupt",
                                         "displaced", "queued", "yielded", "held"};

const char *const lock_kind_names[LOCK_KINDS] = {
    "", "mutex", "rwlock", "condition", "semaphore", "barrier", "once", "libc", "futex", "file"};

const char *const role_names[ROLES] = {"other", "target", "system", "tracer"};

const char *const marker_type_names[MARKER_TYPES] = {"span",     "flag",    "message", "alert",
                                                     "scenario", "counter", "flow"};

gboolean task_is_called(const char *name, const char *wanted)
{
    return strncmp(name, wanted, COMM_SIZE - 1) == 0 || pattern_matches(wanted, name);
}

gboolean process_is_called(gint32 pid, const char *name, const char *wanted)
{
    gint64 number;
    return g_ascii_string_to_signed(wanted, 10, 1, G_MAXINT32, &number, NULL)
               ? number == pid
               : task_is_called(name, wanted);
}
