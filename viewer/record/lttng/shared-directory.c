#include "shared-directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A file with a second name could be anyone's. */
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
