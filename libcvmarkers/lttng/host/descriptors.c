/* SPDX-License-Identifier: MIT */
/*
 * Keeps LTTng off the host's files. A host may close any descriptor, and get the same number for a
 * file of its own. So we note which file each of LTTng's numbers stands for, and LTTng uses a
 * number only while it still does. Markers go to mapped memory and need no descriptor.
 *
 * The check and the use are two system calls. LTTng's descriptors move to high numbers, which the
 * host is given last, so that it cannot well close and reopen one between the two.
 *
 * A buffer comes with two descriptors, and there is one for each CPU. cvviz's sessions need neither
 * once it is mapped, so they are closed, and LTTng has only their numbers.
 */
#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "registration.h"

/* LTTng-UST 2.13 exports it, and installs no header for it. */
int lttng_ust_add_fd_to_tracker(int fd);

/* A channel takes two for each CPU. Numbers above CEILING would make every fork copy more. */
enum { MAX_DESCRIPTORS = 8192, CEILING = 1024 };

/* They change under the lock of LTTng's descriptor tracker. Markers read them without it. */
static struct descriptor {
    atomic_int number; /* 0: the entry is free. Storing a number releases the other members. */
    _Atomic uint64_t device, inode;
    atomic_bool is_released;
} descriptors[MAX_DESCRIPTORS];
static atomic_int used;

/* Each of LTTng's threads maps a buffer just after it has taken its file and then its pipe. */
static __thread int last_adopted __attribute__((tls_model("initial-exec")));

#define OUR_BUFFERS "/dev/shm/cvviz-"
#define COUNTERS "/dev/shm/shm-event-notifier-" /* any daemon has one for each CPU */

static struct descriptor *entry_of(int number)
{
    for (int i = 0, count = used; i < count; i++)
        if (descriptors[i].number == number)
            return &descriptors[i];
    return NULL;
}

static struct descriptor *find(int fd)
{
    return fd > 0 ? entry_of(fd) : NULL;
}

static bool is_lost(int fd)
{
    const struct descriptor *entry = find(fd);
    struct stat file;
    return entry &&
           (fstat(fd, &file) < 0 || file.st_dev != entry->device || file.st_ino != entry->inode);
}

static void remember(int fd)
{
    struct stat file;
    struct descriptor *entry = entry_of(0);
    if (!entry && used < MAX_DESCRIPTORS)
        entry = &descriptors[used++];
    if (!entry || fstat(fd, &file) < 0)
        return;
    entry->device = file.st_dev;
    entry->inode = file.st_ino;
    entry->is_released = false;
    entry->number = fd;
}

/*
 * A number that the host has closed is not free for us: LTTng still tracks it, and aborts if it
 * gets it again.
 */
static int copy_high(int fd)
{
    int limit = getdtablesize(), top = limit < CEILING ? limit : CEILING;
    /* Downwards through the upper half, then upwards if the limit allows, and then the rest. */
    int upper = top / 2, above = (limit < MAX_DESCRIPTORS ? limit : MAX_DESCRIPTORS) - top;
    for (int i = 0; i < top + above - STDERR_FILENO - 1; i++) {
        int number = i < upper           ? top - 1 - i
                     : i < upper + above ? top + i - upper
                                         : top - 1 - (i - above);
        if (find(number) || fcntl(number, F_GETFD) >= 0)
            continue;
        int copy = fcntl(fd, F_DUPFD_CLOEXEC, number);
        if (copy < 0 || copy == number)
            return copy;
        close(copy);
    }
    return -1;
}

int cv_descriptor_adopt(int fd)
{
    int copy = copy_high(fd);
    if (copy < 0 && find(fd))
        return -EMFILE;
    int adopted = lttng_ust_add_fd_to_tracker(copy < 0 ? fd : copy);
    if (copy >= 0)
        close(adopted < 0 ? copy : fd);
    if (adopted >= 0)
        remember(last_adopted = adopted);
    return adopted;
}

/* The pipe wakes a consumer, and cvviz's read by a timer. */
void cv_descriptors_release_buffer(int fd)
{
    char link[32], path[sizeof COUNTERS] = "";
    struct stat pipe;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!find(fd) || is_lost(fd) || readlink(link, path, sizeof path - 1) < 0)
        return;
    bool is_ours = strncmp(path, OUR_BUFFERS, strlen(OUR_BUFFERS)) == 0;
    if (is_ours || strcmp(path, COUNTERS) == 0)
        close(fd);
    if (is_ours && find(last_adopted) && !is_lost(last_adopted) &&
        fstat(last_adopted, &pipe) == 0 && S_ISFIFO(pipe.st_mode)) {
        find(last_adopted)->is_released = true;
        close(last_adopted);
    }
}

/* LTTng aborts when closing a buffer fails, so a lost descriptor closes with success. */
int cv_descriptor_close(int fd)
{
    struct descriptor *entry = find(fd);
    int result = is_lost(fd) ? 0 : close(fd);
    if (!entry)
        return result;
    entry->number = 0;
    return 0;
}

/* They stay in the table, as lost numbers that LTTng still has. */
void cv_descriptors_close_sockets(void)
{
    struct stat file;
    for (int i = 0; i < used; i++) {
        int fd = descriptors[i].number;
        if (fd && !is_lost(fd) && fstat(fd, &file) == 0 && S_ISSOCK(file.st_mode))
            close(fd);
    }
}

static int refuse(void)
{
    errno = EBADF;
    return -1;
}

int cv_descriptor_shutdown(int fd, int how)
{
    return is_lost(fd) ? refuse() : shutdown(fd, how);
}

/* This runs inside markers, where write() would let a thread be cancelled. */
ssize_t cv_descriptor_write(int fd, const void *data, size_t size)
{
    const struct descriptor *entry = find(fd);
    if (entry && entry->is_released)
        return (ssize_t)size;
    return is_lost(fd) ? refuse() : syscall(SYS_write, fd, data, size);
}

ssize_t cv_descriptor_sendmsg(int fd, const struct msghdr *message, int flags)
{
    return is_lost(fd) ? refuse() : sendmsg(fd, message, flags);
}

ssize_t cv_descriptor_recvmsg(int fd, struct msghdr *message, int flags)
{
    ssize_t size = is_lost(fd) ? refuse() : recvmsg(fd, message, flags);
    if (size > 0)
        cv_registration_note_answer(message);
    return size;
}
