#include "draft.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/error.h"

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

struct Draft {
    char *target, *path;
    int fd;
    gboolean is_committed;
    struct sigaction actions_before[G_N_ELEMENTS(fatal_signals)];
};

static const char *volatile unfinished_path;

static void remove_and_die(int number)
{
    unlink(unfinished_path);
    raise(number);
}

static void catch_signals(Draft *draft)
{
    const struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND};
    unfinished_path = draft->path;
    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &draft->actions_before[i]);
        if (draft->actions_before[i].sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, NULL);
    }
}

Draft *draft_new(const char *target, GError **error)
{
    Draft *draft = g_new0(Draft, 1);
    draft->target = realpath(target, NULL);
    if (!draft->target)
        draft->target = g_strdup(target);
    /* The target's name may leave no room for a suffix. */
    g_autofree char *directory = g_path_get_dirname(draft->target);
    draft->path = g_build_filename(directory, "cvviz-draft.XXXXXX", NULL);
    catch_signals(draft);
    draft->fd = g_mkstemp_full(draft->path, O_WRONLY | O_CLOEXEC, 0600);
    if (draft->fd < 0) {
        fail_errno(error, "cannot create it");
        g_clear_pointer(&draft, draft_free);
    }
    return draft;
}

void draft_free(Draft *draft)
{
    if (!draft)
        return;
    if (draft->fd >= 0 && !draft->is_committed)
        unlink(draft->path);
    if (draft->fd >= 0)
        close(draft->fd);
    for (gsize i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &draft->actions_before[i], NULL);
    g_free(draft->target);
    g_free(draft->path);
    g_free(draft);
}

const char *draft_path(const Draft *draft)
{
    return draft->path;
}

static mode_t choose_mode(const char *target)
{
    struct stat status;
    if (stat(target, &status) == 0)
        return status.st_mode & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

gboolean draft_commit(Draft *draft, GError **error)
{
    /* Some file systems have no permissions to set, and some report a full disk only at a sync. */
    fchmod(draft->fd, choose_mode(draft->target));
    if (fsync(draft->fd) < 0)
        return fail_errno(error, "a write failed");
    draft->is_committed = rename(draft->path, draft->target) == 0;
    return draft->is_committed || fail_errno(error, "cannot replace it");
}
