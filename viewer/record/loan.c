#include "loan.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 12 };

/* A directory is taken before it is read, so that its entries can no longer change. */
static void take_back(int parent, const char *name, int depth)
{
    int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status;
    gboolean is_taken =
        fstat(fd, &status) == 0 && (S_ISDIR(status.st_mode) || status.st_nlink == 1) &&
        fchown(fd, geteuid(), getegid()) == 0 && fchmod(fd, status.st_mode & 0755) == 0;
    DIR *entries = is_taken && depth < MAX_DEPTH ? fdopendir(fd) : NULL;
    if (!entries) {
        close(fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            take_back(fd, entry->d_name, depth + 1);
    closedir(entries);
}

void loan_take_back(const char *directory)
{
    take_back(AT_FDCWD, directory, 0);
}
