#include "shared-memory.h"

#include <fcntl.h>
#include <lttng/ust-abi.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

#define WAIT_FILE                                                                                  \
    SHARED_MEMORY "/lttng-ust-wait-" G_STRINGIFY(LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE)

/* 8 MiB a CPU keeps up with markers at full rate. LTTng zeroes its buffers, hence a total limit. */
enum { DEFAULT_SIZE = 8 << 20, DEFAULT_TOTAL = 256 << 20, MIN_SIZE = 64 << 10 };

/* LTTng adds one sub-buffer, an eighth, for the reader; the rest is margin. */
static guint64 total_for(guint64 size)
{
    return (size + size / 2) * sysconf(_SC_NPROCESSORS_CONF);
}

gboolean shared_memory_choose_buffer_size(guint64 wanted, guint64 *size, GError **error)
{
    struct statvfs space;
    if (statvfs(SHARED_MEMORY, &space) < 0)
        return fail_errno(error, "LTTng needs " SHARED_MEMORY);
    guint64 room = space.f_blocks ? (guint64)space.f_bavail * space.f_frsize : G_MAXUINT64;

    *size = MIN_SIZE;
    while (wanted ? *size < wanted
                  : *size < DEFAULT_SIZE && total_for(*size * 2) <= MIN(room / 2, DEFAULT_TOTAL))
        *size *= 2;
    if (total_for(*size) <= room)
        return TRUE;
    return fail(error,
                "the marker buffers need %" G_GUINT64_FORMAT " KiB in " SHARED_MEMORY
                ", which has %" G_GUINT64_FORMAT
                " KiB free. Use a smaller --buffer-size, or enlarge it (Docker: --shm-size).",
                total_for(*size) >> 10, room >> 10);
}

/* With the size and the mode that LTTng would give it. */
static int hold_wait_file(const char *path, mode_t mode)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (ftruncate(fd, getpagesize()) < 0 || fchmod(fd, mode) < 0)
        unlink(path);
    return fd;
}

void wait_files_prepare(WaitFiles *files)
{
    g_autofree char *own = g_strdup_printf(WAIT_FILE "-%u", getuid());
    files->before = directory_list(SHARED_MEMORY);
    files->held[0] = hold_wait_file(WAIT_FILE, 0666);
    files->held[1] = hold_wait_file(own, 0640);
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. */
static void remove_if_unused(const char *path)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    /* Someone who opens it meanwhile would send us SIGIO, which is fatal. SIGURG is ignored. */
    if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_WRLCK) == 0)
        unlink(path);
    close(fd);
}

void wait_files_tidy(WaitFiles *files)
{
    for (gsize i = 0; i < G_N_ELEMENTS(files->held); i++)
        if (files->held[i] >= 0)
            close(files->held[i]);
    g_autoptr(GPtrArray) before = g_steal_pointer(&files->before);
    g_autoptr(GPtrArray) now = directory_list(SHARED_MEMORY);
    for (guint i = 0; i < now->len; i++)
        if (g_str_has_prefix(now->pdata[i], WAIT_FILE) &&
            !g_ptr_array_find_with_equal_func(before, now->pdata[i], g_str_equal, NULL))
            remove_if_unused(now->pdata[i]);
}
