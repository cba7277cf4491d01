/* SPDX-License-Identifier: MIT */
#include "listeners.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_LISTENERS = 8, SETTLE_TRIES = 1000, SETTLE_PAUSE_US = 100 };

static struct listener {
    void *(*run)(void *);
    void *argument;
    atomic_int tid;
} listeners[MAX_LISTENERS];

/* Only LTTng's constructor adds to it. */
static atomic_int count;

static void *listen_as(void *data)
{
    struct listener *self = data;
    self->tid = (int)syscall(SYS_gettid);
    return self->run(self->argument);
}

int cv_listener_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                       void *argument)
{
    if (count == MAX_LISTENERS)
        return pthread_create(thread, attributes, run, argument);
    struct listener *listener = &listeners[count];
    *listener = (struct listener){run, argument, 0};
    int error = pthread_create(thread, attributes, listen_as, listener);
    count += !error;
    return error;
}

void cv_listeners_forget(void)
{
    count = 0;
}

static bool is_awake(const struct listener *listener)
{
    char path[64], status[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", listener->tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
    close(fd);
    return name_end && name_end[2] != 'S';
}

/* One may sleep on a lock that the next is about to release, so it takes two quiet rounds. */
void cv_listeners_settle(void)
{
    for (int tries = 0, quiet = 0; tries < SETTLE_TRIES && quiet < 2 * count; tries++) {
        quiet = is_awake(&listeners[tries % count]) ? 0 : quiet + 1;
        if (!quiet)
            usleep(SETTLE_PAUSE_US);
    }
}

/* The directory has a link for each thread and two more. Counting so takes no descriptor. */
int cv_listeners_count_others(void)
{
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) < 0 || (int)tasks.st_nlink <= 2 + count)
        return -1;
    return (int)tasks.st_nlink - 2 - count;
}
