#include "shared-memory.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <lttng/ust-abi.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/privileged/cpus.h"

#define WAIT_FILE                                                                                  \
    SHARED_MEMORY "/lttng-ust-wait-" G_STRINGIFY(LTTNG_UST_ABI_MAJOR_VERSION_OLDEST_COMPATIBLE)

/* 8 MiB a CPU keeps up with markers at full rate. LTTng zeroes its buffers, hence a total limit. */
enum { DEFAULT_SIZE = 8 << 20, DEFAULT_TOTAL = 256 << 20, MIN_SIZE = 64 << 10 };

/* A ring that has wrapped lacks up to a sub-buffer, which is a quarter of the least one. */
enum { MIN_RING_SUB_BUFFERS = 4, MAX_RING_SIZE = 1 << 30 };

/* A kill costs a part of a sub-buffer, so they are small. Each must hold the longest marker. */
enum { SUB_BUFFERS = 32, MIN_SUB_BUFFER = 32 << 10 };

/* The recorder's own files beside the buffers. */
enum { OWN_FILES = 128 << 10 };

/* A buffer's counters and tables, before they are rounded up to a page. */
enum { BOOKKEEPING = 32 << 10 };

BufferShape buffer_shape(guint64 size, guint64 page_size)
{
    guint64 sub_buffer = MAX(size / SUB_BUFFERS, MAX(MIN_SUB_BUFFER, page_size));
    guint64 count = MAX(size / sub_buffer, 2);
    /* LTTng may add a sub-buffer for the reader. */
    return (BufferShape){sub_buffer, count,
                         (count + 1) * sub_buffer + MAX(BOOKKEEPING, page_size) + page_size};
}

guint64 shared_memory_least_ring(void)
{
    return MIN_RING_SUB_BUFFERS * buffer_shape(0, getpagesize()).sub_buffer_size;
}

/* LTTng makes a buffer for each number up to the highest possible CPU's, online or not. */
static guint64 count_buffers(void)
{
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/possible", &list, NULL, NULL))
        return sysconf(_SC_NPROCESSORS_CONF);
    Cpus possible = {0};
    cpus_add_list(&possible, list);
    return MAX(cpus_end(&possible), 1);
}

static guint64 total_for(guint64 size)
{
    return buffer_shape(size, getpagesize()).file_size * count_buffers() + METADATA_ROOM +
           OWN_FILES;
}

static gboolean measure_room(guint64 *room, GError **error)
{
    struct statvfs space;
    if (statvfs(SHARED_MEMORY, &space) < 0)
        return fail_errno(error, "LTTng needs " SHARED_MEMORY);
    *room = space.f_blocks ? (guint64)space.f_bavail * space.f_frsize : G_MAXUINT64;
    return TRUE;
}

static gboolean check_room(guint64 size, guint64 room, const char *option, GError **error)
{
    return total_for(size) <= room ||
           fail(error,
                "the marker buffers need %" G_GUINT64_FORMAT " KiB in " SHARED_MEMORY
                ", which has %" G_GUINT64_FORMAT
                " KiB free. Use a smaller %s, or enlarge it (Docker: --shm-size).",
                total_for(size) >> 10, room >> 10, option);
}

gboolean shared_memory_choose_buffer_size(guint64 wanted, guint64 *size, GError **error)
{
    guint64 room = 0;
    if (!measure_room(&room, error))
        return FALSE;
    *size = MIN_SIZE;
    while (wanted ? *size < wanted
                  : *size < DEFAULT_SIZE && total_for(*size * 2) <= MIN(room / 2, DEFAULT_TOTAL))
        *size *= 2;
    return check_room(*size, room, "--buffer-size", error);
}

gboolean shared_memory_divide_ring(guint64 total, guint64 *size, GError **error)
{
    guint64 room = 0, share = MIN(total / count_buffers(), MAX_RING_SIZE);
    *size = shared_memory_least_ring();
    while (*size * 2 <= share)
        *size *= 2;
    return measure_room(&room, error) && check_room(*size, room, "--ring", error);
}

guint64 shared_memory_fit_buffer_size(guint64 size)
{
    guint64 room = 0;
    measure_room(&room, NULL);
    while (size > MIN_SIZE && total_for(size) > room)
        size /= 2;
    return total_for(size) <= room ? size : 0;
}

/* Creates it with LTTng's size and mode, and allocates its page, as /dev/shm may fill up later. */
static int hold_wait_file(const char *path, mode_t mode)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (posix_fallocate(fd, 0, getpagesize()) != 0 || fchmod(fd, mode) < 0)
        unlink(path);
    return fd;
}

static char *own_wait_file(void)
{
    return g_strdup_printf(WAIT_FILE "-%u", getuid());
}

void wait_files_prepare(WaitFiles *files)
{
    g_autofree char *own = own_wait_file();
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

void wait_files_wake_programs(void)
{
    g_autofree char *path = own_wait_file();
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    const gint32 awake = 1;
    void *word = mmap(NULL, sizeof awake, PROT_READ, MAP_SHARED, fd, 0);
    if (word != MAP_FAILED) {
        if (write(fd, &awake, sizeof awake) > 0)
            syscall(SYS_futex, word, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
        munmap(word, sizeof awake);
    }
    close(fd);
}
