#include "family.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "task-files.h"

/* It holds 2,048 forks and exits, and is a whole number of pages of any size. */
enum { BUFFER_SIZE = 64 << 10 };

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. The only other record, PERF_RECORD_LOST, is shorter. */
typedef struct {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
} TaskRecord;

typedef struct {
    pid_t creator; /* a process */
    pid_t child;   /* a thread or a process */
} Fork;

static void add_buffer(Forks *forks, int cpu)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .task = 1,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return;
    void *buffer =
        mmap(NULL, BUFFER_SIZE + sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (buffer == MAP_FAILED) {
        close(fd);
        return;
    }
    forks->buffers[forks->count++] = buffer;
    forks->polls[forks->count] = (struct pollfd){.fd = fd, .events = POLLIN};
}

/* Fails only for lack of memory. Where perf events are refused, it reports no forks. */
static bool forks_open(Forks *forks)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    forks->buffers = calloc(cpus, sizeof(void *));
    forks->polls = calloc(cpus + 1, sizeof *forks->polls);
    if (!forks->buffers || !forks->polls)
        return false;
    for (int cpu = 0; cpu < cpus; cpu++)
        add_buffer(forks, cpu);
    return true;
}

/* Waits until `fd` is readable, and then returns true, or until a buffer is half full. */
static bool forks_wait(const Forks *forks, int fd)
{
    if (forks->count == 0)
        return true;
    forks->polls[0] = (struct pollfd){.fd = fd, .events = POLLIN};
    return poll(forks->polls, forks->count + 1, -1) < 0 || forks->polls[0].revents;
}

/* The acquire pairs with the kernel's writing of the records. */
static uint64_t count_unread(const struct perf_event_mmap_page *buffer)
{
    return __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE) - buffer->data_tail;
}

/* The release keeps the kernel from overwriting what is still being read. */
static void skip(struct perf_event_mmap_page *buffer, uint64_t size)
{
    __atomic_store_n(&buffer->data_tail, buffer->data_tail + size, __ATOMIC_RELEASE);
}

/* If a buffer has been full, so that forks may be missing, it empties all and returns true. */
static bool forks_discard_if_incomplete(const Forks *forks)
{
    bool was_full = false;
    for (int i = 0; i < forks->count; i++)
        was_full |= count_unread(forks->buffers[i]) >= BUFFER_SIZE - 2 * sizeof(TaskRecord);
    for (int i = 0; was_full && i < forks->count; i++)
        skip(forks->buffers[i], count_unread(forks->buffers[i]));
    return was_full;
}

/* Skips to the buffer's next fork, and leaves that unread. */
static bool peek(struct perf_event_mmap_page *buffer, TaskRecord *record)
{
    const char *data = (const char *)buffer + buffer->data_offset;
    for (; count_unread(buffer) > 0; skip(buffer, record->header.size)) {
        size_t at = buffer->data_tail % BUFFER_SIZE;
        size_t first = BUFFER_SIZE - at < sizeof *record ? BUFFER_SIZE - at : sizeof *record;
        memcpy(record, data + at, first);
        memcpy((char *)record + first, data, sizeof *record - first);
        if (record->header.type == PERF_RECORD_FORK)
            return true;
    }
    return false;
}

/* Takes the oldest fork up to `time`, which is CLOCK_MONOTONIC's. */
static bool forks_take(const Forks *forks, uint64_t time, Fork *fork)
{
    struct perf_event_mmap_page *oldest = NULL;
    for (int i = 0; i < forks->count; i++) {
        TaskRecord record;
        if (!peek(forks->buffers[i], &record) || record.time > time)
            continue;
        oldest = forks->buffers[i];
        time = record.time;
        *fork = (Fork){record.parent_pid, record.tid};
    }
    if (oldest)
        skip(oldest, sizeof(TaskRecord));
    return oldest != NULL;
}

/* The kernel's PID_MAX_LIMIT. Only those pages of the table that have a member take memory. */
enum { ID_LIMIT = 4 << 20 };

/* MAX_ANCESTORS also ends a cycle of parents, which reused ids could fake. */
enum { TEXT_SIZE = 1024, MAX_ANCESTORS = 4096 };

#define SECOND UINT64_C(1000000000)

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static uint64_t ticks_now(void)
{
    return read_clock(CLOCK_BOOTTIME) / (SECOND / sysconf(_SC_CLK_TCK));
}

static bool is_id(pid_t id)
{
    return id > 0 && id < ID_LIMIT;
}

/* In ticks since the boot, or UINT64_MAX if it has ended. `task` is from task_open(). */
static uint64_t read_birth(int task, pid_t tid)
{
    enum { NAME_FIELD = 2, BIRTH_FIELD = 22 };
    char path[sizeof "task/-2147483648/stat"], text[TEXT_SIZE];
    snprintf(path, sizeof path, "task/%d/stat", tid);
    const char *at = task_read(task, path, text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int field = NAME_FIELD; at && field < BIRTH_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : UINT64_MAX;
}

static uint64_t find_birth(pid_t tid)
{
    int task = task_open(tid);
    if (task < 0)
        return UINT64_MAX;
    uint64_t birth = read_birth(task, tid);
    close(task);
    return birth;
}

/* A thread's process, or a process's parent, or 0. The kernel escapes a newline in the name. */
static pid_t read_parent(int task, pid_t tid)
{
    char text[TEXT_SIZE];
    if (!task_read(task, "status", text, sizeof text))
        return 0;
    const char *process = strstr(text, "\nTgid:"), *parent = strstr(text, "\nPPid:");
    if (!process || !parent)
        return 0;
    pid_t pid = (pid_t)strtol(process + strlen("\nTgid:"), NULL, 10);
    return pid != tid ? pid : (pid_t)strtol(parent + strlen("\nPPid:"), NULL, 10);
}

static bool is_known(const Family *family, pid_t tid, uint64_t birth)
{
    return family->held_at[tid] != 0 && birth <= family->held_at[tid];
}

/* A parent that is younger than its child is a stranger that has got the parent's id. */
static bool descends_from_member(const Family *family, pid_t parent, uint64_t child_birth)
{
    for (int i = 0; i < MAX_ANCESTORS && is_id(parent) && parent != family->recorder; i++) {
        int task = task_open(parent);
        if (task < 0)
            return false;
        uint64_t birth = read_birth(task, parent);
        pid_t next = read_parent(task, parent);
        close(task);
        if (birth > child_birth || birth < family->target_birth)
            return false;
        if (is_known(family, parent, birth))
            return true;
        parent = next;
        child_birth = birth;
    }
    return false;
}

static bool admit(Family *family, int task, pid_t tid)
{
    uint64_t now = ticks_now(), birth = read_birth(task, tid);
    if (is_known(family, tid, birth))
        return true;
    if (birth == UINT64_MAX || birth < family->target_birth || tid == family->recorder ||
        tid == getpid() || !descends_from_member(family, read_parent(task, tid), birth))
        return false;
    family->held_at[tid] = now;
    return true;
}

int family_open_task(Family *family, pid_t tid)
{
    errno = EINVAL;
    int task = is_id(tid) ? task_open(tid) : -1;
    if (task < 0 || admit(family, task, tid))
        return task;
    close(task);
    errno = EPERM;
    return -1;
}

static void search(Family *family)
{
    DIR *proc = opendir("/proc");
    if (!proc)
        return;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        int task = family_open_task(family, (pid_t)strtol(entry->d_name, NULL, 10));
        if (task >= 0)
            close(task);
    }
    closedir(proc);
}

bool family_open(Family *family, pid_t target, pid_t recorder)
{
    family->recorder = recorder;
    family->held_at = calloc(ID_LIMIT, sizeof *family->held_at);
    if (!family->held_at || !forks_open(&family->forks))
        return false;
    uint64_t now = ticks_now();
    family->target_birth = is_id(target) ? find_birth(target) : UINT64_MAX;
    /* A target that has just ended leaves a family of none. */
    if (family->target_birth != UINT64_MAX) {
        family->held_at[target] = now;
        search(family);
    }
    return true;
}

static void forget_ended(Family *family)
{
    for (pid_t id = 1; id < ID_LIMIT; id++)
        if (family->held_at[id] && !is_known(family, id, find_birth(id)))
            family->held_at[id] = 0;
}

/* A fork by a non-member takes its id out of the family. If forks were lost, /proc is searched. */
static void follow_forks(Family *family)
{
    uint64_t now = ticks_now(), horizon = read_clock(CLOCK_MONOTONIC);
    if (forks_discard_if_incomplete(&family->forks)) {
        forget_ended(family);
        search(family);
    }
    for (Fork fork; forks_take(&family->forks, horizon, &fork);) {
        bool is_member = is_id(fork.creator) && family->held_at[fork.creator];
        if (is_id(fork.child) && (is_member || family->held_at[fork.child]))
            family->held_at[fork.child] = is_member ? now : 0;
    }
}

void family_wait(Family *family, int fd)
{
    for (bool is_readable = false; !is_readable; follow_forks(family))
        is_readable = forks_wait(&family->forks, fd);
}
