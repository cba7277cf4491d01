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

static gboolean lacks_locked_memory(const GError *refusal)
{
    return refusal && g_str_equal(refusal->message, SOURCE_LACKS_LOCKED_MEMORY);
}

/* The descriptors that the source would take, if that is more than we may open. Otherwise 0. */
static guint64 count_excess_files(const LevelRequest *request, const SourceOps *ops)
{
    enum { SPARE = 128 };
    guint64 needed =
        (guint64)request->running_threads * ops->files_per_thread * sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit files;
    return needed && getrlimit(RLIMIT_NOFILE, &files) == 0 && needed + SPARE > files.rlim_cur
               ? needed + SPARE
               : 0;
}

static gboolean try_source(Helper *helper, const LevelRequest *request, LevelChoice *choice,
                           GError **error)
{
    const SourceOps *ops = choice->ops;
    if (ops->needs_proc && !proc_is_ours()) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED,
                            "/proc is not that of this PID namespace");
        return FALSE;
    }
    if (count_excess_files(request, ops)) {
        g_set_error(error, CV_ERROR, CV_ERROR_REFUSED,
                    "%u threads need ulimit -n %" G_GUINT64_FORMAT, request->running_threads,
                    count_excess_files(request, ops));
        return FALSE;
    }
    choice->source = ops->open ? ops->open(helper, request, error) : NULL;
    return choice->source || !ops->open;
}

/* `refusal` is why the better source `refused` was not had. Both are NULL if none was tried. */
static char *describe(const LevelRequest *request, Level level, const SourceOps *refused,
                      const GError *refusal)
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
    if (count_excess_files(request, refused))
        return g_strdup_printf("%s For level full, %s. That adds %s.", notices[level].shortfall,
                               refusal->message, notices[level].gain);
    return g_strdup_printf("%s Even root is refused more (%s); a container needs --privileged. "
                           "That adds %s.",
                           notices[level].shortfall, refusal->message, notices[level].gain);
}

static gboolean refuse(const LevelRequest *request, const SourceOps *ops, const GError *refusal,
                       GError **error)
{
    const char *remedy = request->is_privileged
                             ? "Even root is refused here; a container needs --privileged."
                             : "Add --sudo.";
    if (count_excess_files(request, ops) || lacks_locked_memory(refusal))
        remedy = "Raise that limit.";
    if (request->is_for_machine)
        return fail(error, "--all needs the scheduler's events (%s). %s", refusal->message, remedy);
    return fail(error,
                "cannot capture at level %s (%s). %s Without --capture, cvviz takes the highest "
                "level that works.",
                level_name(ops->level), refusal->message, remedy);
}

gboolean level_choose(const SourceOps *const *sources, Helper *helper, const LevelRequest *request,
                      LevelChoice *choice, GError **error)
{
    g_autoptr(GError) reason = NULL;
    const SourceOps *refused = NULL;
    while ((*sources)->level < request->level ||
           (request->source && g_strcmp0((*sources)->name, request->source) != 0))
        sources++;
    for (;; sources++) {
        g_autoptr(GError) refusal = NULL;
        *choice = (LevelChoice){.ops = *sources};
        if (try_source(helper, request, choice, &refusal))
            break;
        /* The user loses nothing while another source has the same level. */
        if (sources[1]->level == choice->ops->level && !request->source)
            continue;
        if (sources[1]->level == choice->ops->level)
            return fail(error, "cannot record from the source %s (%s). %s", request->source,
                        refusal->message,
                        request->is_privileged
                            ? "Without --source, cvviz takes the best that works."
                            : "Add --sudo.");
        if (request->level || request->is_for_machine)
            return refuse(request, choice->ops, refusal, error);
        /* With root's rights, any error but a refusal is reported. Without, each is a refusal. */
        if (refusal->code != CV_ERROR_REFUSED && request->is_privileged && !reason)
            return fail(error, "%s", refusal->message);
        if (!reason || lacks_locked_memory(refusal)) {
            g_clear_error(&reason);
            reason = g_steal_pointer(&refusal);
            refused = choice->ops;
        }
    }
    choice->notice = describe(request, choice->ops->level, refused, reason);
    return TRUE;
}
