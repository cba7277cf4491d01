#include "scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

/* Sockets live here, so the path must be short whatever TMPDIR is. */
#define PREFIX SHARED_MEMORY "/cvviz-"
#define RANDOM "XXXXXX"
#define LOCK "/cvviz.lock"
#define SESSION_PREFIX "cvviz@"
#define BUFFERS_PREFIX "buffers-"

static gboolean is_abandoned(const char *path)
{
    g_autofree char *lock = g_strconcat(path, LOCK, NULL);
    int fd = open(lock, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FALSE;
    gboolean is_free = flock(fd, LOCK_EX | LOCK_NB) == 0;
    close(fd);
    return is_free;
}

static void sweep(void)
{
    g_autoptr(GPtrArray) entries = directory_list(SHARED_MEMORY);
    for (guint i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        if (g_str_has_prefix(path, PREFIX) && strlen(path) == strlen(PREFIX RANDOM) &&
            is_abandoned(path))
            shared_directory_remove(path);
    }
}

gboolean scratch_create(Scratch *scratch, GError **error)
{
    sweep();
    g_autofree char *path = g_strdup(PREFIX RANDOM);
    if (!g_mkdtemp(path))
        return fail_errno(error, "LTTng needs a writable " SHARED_MEMORY);
    /* The lock file is renamed once it is locked, or another recording could sweep it away. */
    g_autofree char *lock = g_strconcat(path, LOCK, NULL);
    g_autofree char *draft = g_strconcat(lock, "~", NULL);
    scratch->lock = open(draft, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    scratch->path = g_steal_pointer(&path);
    return (flock(scratch->lock, LOCK_EX) == 0 && rename(draft, lock) == 0) ||
           fail_errno(error, "cannot lock %s", lock);
}

void scratch_clear(Scratch *scratch)
{
    if (!scratch->path)
        return;
    shared_directory_remove(scratch->path);
    close(scratch->lock);
    g_clear_pointer(&scratch->path, g_free);
}

char *scratch_name_session(const Scratch *scratch, guint number)
{
    return g_strdup_printf(SESSION_PREFIX "%s-%u", scratch->path + strlen(PREFIX), number);
}

gboolean scratch_is_session_abandoned(const char *name)
{
    if (!g_regex_match_simple("^" SESSION_PREFIX "\\w{6}-\\d+$", name, 0, 0))
        return FALSE;
    g_autofree char *path = g_strdup_printf(PREFIX "%.6s", name + strlen(SESSION_PREFIX));
    return access(path, F_OK) < 0 && errno == ENOENT;
}

char *scratch_name_buffers(const Scratch *scratch, guint number)
{
    return g_strdup_printf("%s/" BUFFERS_PREFIX "%u", scratch->path, number);
}

gboolean scratch_find_sessions(const char *path, guint *oldest, guint *latest)
{
    *oldest = G_MAXUINT;
    *latest = 0;
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; i < entries->len; i++) {
        const char *name = path_last_part(entries->pdata[i]);
        if (!g_str_has_prefix(name, BUFFERS_PREFIX))
            continue;
        guint number = (guint)g_ascii_strtoull(name + strlen(BUFFERS_PREFIX), NULL, 10);
        *oldest = MIN(*oldest, number);
        *latest = MAX(*latest, number);
    }
    return *oldest <= *latest;
}

enum { MAX_DEPTH = 12, OPENING = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

typedef void Visit(int parent, const char *name, int depth);

/* Takes `fd`, which need not be a directory's. Going by descriptors, it follows no link. */
static void visit_entries(int fd, int depth, Visit *visit)
{
    DIR *entries = depth < MAX_DEPTH ? fdopendir(fd) : NULL;
    if (!entries) {
        close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            visit(fd, entry->d_name, depth + 1);
    closedir(entries);
}

/* A file with a second hard link is skipped, as it could be any file of the system. */
static void take_back(int parent, const char *name, int depth)
{
    int fd = openat(parent, name, OPENING);
    struct stat status;
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && (S_ISDIR(status.st_mode) || status.st_nlink == 1) &&
        fchown(fd, geteuid(), getegid()) == 0 && fchmod(fd, status.st_mode & 0755) == 0)
        visit_entries(fd, depth, take_back);
    else
        close(fd);
}

void shared_directory_take_back(const char *directory)
{
    take_back(AT_FDCWD, directory, 0);
}

static void remove_tree(int parent, const char *name, int depth)
{
    int fd = openat(parent, name, OPENING | O_DIRECTORY);
    if (fd >= 0)
        visit_entries(fd, depth, remove_tree);
    unlinkat(parent, name, fd >= 0 ? AT_REMOVEDIR : 0);
}

void shared_directory_remove(const char *directory)
{
    remove_tree(AT_FDCWD, directory, 0);
}
