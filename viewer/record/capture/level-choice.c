#include "level-choice.h"

#include <sys/resource.h>
#include <unistd.h>

#include "viewer/format/error.h"

static const struct {
    const char *shortfall, *gain;
} notices[LEVELS] = {
    [LEVEL_PROCESS] = {"Capture level process: switches are exact, but the reasons for waits and "
                       "the time in the run queue are estimates.",
                       "every wait's stack, its waker, other processes and disks"},
    [LEVEL_SAMPLED] = {"Capture level sampled: thread states are estimates from /proc.",
                       "every switch with its stack and waker, execution samples, other processes "
                       "and disks"},
    [LEVEL_MARKERS] = {"Only markers are recorded: /proc is not that of this PID namespace.",
                       "what the threads do"},
};

static const char no_locked_memory[] = "the kernel's buffers need a higher ulimit -l";

/* A user may lock little memory, and other recordings may have some of that. */
static PerfEvents *open_what_fits(Helper *helper, EventPlan plan, GError **error)
{
    do {
        Stage stage;
        PerfEvents *kernel = perf_events_open(helper, &plan, &stage, error);
        if (kernel || stage != STAGE_MEMORY || plan.scope != SCOPE_PROCESS)
            return kernel;
        g_clear_error(error);
    } while (perf_events_shrink_plan(&plan, getpagesize()));
    g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED, no_locked_memory);
    return NULL;
}

static gboolean lacks_locked_memory(const GError *refusal)
{
    return refusal && g_str_equal(refusal->message, no_locked_memory);
}

/* The descriptors that the level would take, if that is more than we may open. Otherwise 0. */
static guint64 count_excess_files(const LevelRequest *request, Level level)
{
    enum { SPARE = 128 };
    static const int events_a_thread[LEVELS] = {[LEVEL_FULL] = 6, [LEVEL_PROCESS] = 2};
    guint64 needed =
        (guint64)request->running_threads * events_a_thread[level] * sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit files;
    return needed && getrlimit(RLIMIT_NOFILE, &files) == 0 && needed + SPARE > files.rlim_cur
               ? needed + SPARE
               : 0;
}

static gboolean try_level(Helper *helper, const LevelRequest *request, LevelChoice *choice,
                          GError **error)
{
    if (choice->level == LEVEL_MARKERS)
        return TRUE;
    if (choice->level != LEVEL_FULL && !proc_is_ours()) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED,
                            "/proc is not that of this PID namespace");
        return FALSE;
    }
    if (choice->level == LEVEL_SAMPLED)
        return TRUE;
    if (count_excess_files(request, choice->level)) {
        g_set_error(error, CV_ERROR, CV_ERROR_REFUSED,
                    "%u threads need ulimit -n %" G_GUINT64_FORMAT, request->running_threads,
                    count_excess_files(request, choice->level));
        return FALSE;
    }
    Scope scope = choice->level == LEVEL_PROCESS ? SCOPE_PROCESS
                  : request->is_for_machine      ? SCOPE_MACHINE
                                                 : SCOPE_FULL;
    choice->kernel = open_what_fits(
        helper,
        perf_events_plan(scope, request->buffer_size, request->stack_size, request->frequency),
        error);
    return choice->kernel != NULL;
}

static char *describe(const LevelRequest *request, Level level, const GError *refusal)
{
    if (level == LEVEL_FULL)
        return NULL;
    if (lacks_locked_memory(refusal))
        return g_strdup_printf("%s For level process, %s.", notices[level].shortfall,
                               refusal->message);
    if (!request->is_privileged)
        return g_strdup_printf("%s --sudo%s adds %s.", notices[level].shortfall,
                               request->level ? " with --capture full" : "", notices[level].gain);
    if (!refusal)
        return g_strdup_printf("%s --capture full adds %s.", notices[level].shortfall,
                               notices[level].gain);
    if (count_excess_files(request, LEVEL_FULL))
        return g_strdup_printf("%s For level full, %s. That adds %s.", notices[level].shortfall,
                               refusal->message, notices[level].gain);
    return g_strdup_printf("%s Even root is refused more (%s); a container needs --privileged. "
                           "That adds %s.",
                           notices[level].shortfall, refusal->message, notices[level].gain);
}

static gboolean refuse(const LevelRequest *request, Level level, const GError *refusal,
                       GError **error)
{
    const char *remedy = request->is_privileged
                             ? "Even root is refused here; a container needs --privileged."
                             : "Add --sudo.";
    if (count_excess_files(request, level) || lacks_locked_memory(refusal))
        remedy = "Raise that limit.";
    if (request->is_for_machine)
        return fail(error, "--all needs the scheduler's events (%s). %s", refusal->message, remedy);
    return fail(error,
                "cannot capture at level %s (%s). %s Without --capture, cvviz takes the highest "
                "level that works.",
                level_name(level), refusal->message, remedy);
}

gboolean level_choose(Helper *helper, const LevelRequest *request, LevelChoice *choice,
                      GError **error)
{
    g_autoptr(GError) reason = NULL;
    for (*choice = (LevelChoice){MAX(request->level, LEVEL_FULL), NULL, NULL};; choice->level++) {
        g_autoptr(GError) refusal = NULL;
        if (try_level(helper, request, choice, &refusal))
            break;
        if (request->level || request->is_for_machine)
            return refuse(request, choice->level, refusal, error);
        /* What goes wrong for root is worth mending. A user's kernel may refuse in any words. */
        if (refusal->code != CV_ERROR_REFUSED && request->is_privileged && !reason)
            return fail(error, "%s", refusal->message);
        if (!reason || lacks_locked_memory(refusal)) {
            g_clear_error(&reason);
            reason = g_steal_pointer(&refusal);
        }
    }
    choice->notice = describe(request, choice->level, reason);
    return TRUE;
}
