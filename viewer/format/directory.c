#include "directory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_DEPTH = 12 };

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *directory_list(const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static void find_traces(GPtrArray *traces, const char *path, int depth)
{
    g_autofree char *metadata = g_build_filename(path, TRACE_METADATA, NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(traces, g_strdup(path));
        return;
    }
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; depth < MAX_DEPTH && i < entries->len; i++)
        if (!g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK))
            find_traces(traces, entries->pdata[i], depth + 1);
}

GPtrArray *directory_find_traces(const char *path)
{
    GPtrArray *traces = g_ptr_array_new_with_free_func(g_free);
    find_traces(traces, path, 0);
    return traces;
}

guint64 directory_size(const char *path)
{
    g_autoptr(GPtrArray) entries = directory_list(path);
    guint64 size = 0;
    struct stat status;
    for (guint i = 0; i < entries->len; i++)
        if (lstat(entries->pdata[i], &status) == 0)
            size += S_ISDIR(status.st_mode) ? directory_size(entries->pdata[i])
                                            : (guint64)status.st_size;
    return size;
}

int directory_file_mode(const char *recording)
{
    g_autofree char *trace = g_build_filename(recording, RECORDING_KERNEL, NULL);
    struct stat status;
    return stat(trace, &status) == 0 ? (int)status.st_mode & 0666 : 0600;
}

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int directory_mark_running(const char *recording)
{
    int fd = open(recording, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB);
    return fd;
}

gboolean directory_is_running(const char *recording)
{
    int fd = open(recording, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    gboolean is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    nftw(path, remove_entry, MAX_DEPTH, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
