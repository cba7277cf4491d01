#include "forks.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* It holds 2,048 forks and exits, and is a whole number of pages of any size. */
enum { RING_SIZE = 64 << 10 };

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. The only other record, PERF_RECORD_LOST, is shorter. */
typedef struct {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
} TaskRecord;

static void add_ring(Forks *forks, int cpu)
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
    void *ring =
        mmap(NULL, RING_SIZE + sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) {
        close(fd);
        return;
    }
    forks->rings[forks->count++] = ring;
    forks->polls[forks->count] = (struct pollfd){.fd = fd, .events = POLLIN};
}

bool forks_open(Forks *forks)
{
    int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    forks->rings = calloc(cpus, sizeof(void *));
    forks->polls = calloc(cpus + 1, sizeof *forks->polls);
    if (!forks->rings || !forks->polls)
        return false;
    for (int cpu = 0; cpu < cpus; cpu++)
        add_ring(forks, cpu);
    return true;
}

bool forks_wait(const Forks *forks, int fd)
{
    if (forks->count == 0)
        return true;
    forks->polls[0] = (struct pollfd){.fd = fd, .events = POLLIN};
    return poll(forks->polls, forks->count + 1, -1) < 0 || forks->polls[0].revents;
}

/* The acquire pairs with the kernel's writing of the records. */
static uint64_t count_unread(const struct perf_event_mmap_page *ring)
{
    return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) - ring->data_tail;
}

/* The release keeps the kernel from overwriting what is still being read. */
static void skip(struct perf_event_mmap_page *ring, uint64_t size)
{
    __atomic_store_n(&ring->data_tail, ring->data_tail + size, __ATOMIC_RELEASE);
}

bool forks_discard_if_incomplete(const Forks *forks)
{
    bool was_full = false;
    for (int i = 0; i < forks->count; i++)
        was_full |= count_unread(forks->rings[i]) >= RING_SIZE - 2 * sizeof(TaskRecord);
    for (int i = 0; was_full && i < forks->count; i++)
        skip(forks->rings[i], count_unread(forks->rings[i]));
    return was_full;
}

/* Skips to the ring's next fork, and leaves that unread. */
static bool peek(struct perf_event_mmap_page *ring, TaskRecord *record)
{
    const char *data = (const char *)ring + ring->data_offset;
    for (; count_unread(ring) > 0; skip(ring, record->header.size)) {
        size_t at = ring->data_tail % RING_SIZE;
        size_t first = RING_SIZE - at < sizeof *record ? RING_SIZE - at : sizeof *record;
        memcpy(record, data + at, first);
        memcpy((char *)record + first, data, sizeof *record - first);
        if (record->header.type == PERF_RECORD_FORK)
            return true;
    }
    return false;
}

bool forks_take(const Forks *forks, uint64_t time, Fork *fork)
{
    struct perf_event_mmap_page *oldest = NULL;
    for (int i = 0; i < forks->count; i++) {
        TaskRecord record;
        if (!peek(forks->rings[i], &record) || record.time > time)
            continue;
        oldest = forks->rings[i];
        time = record.time;
        *fork = (Fork){record.parent_pid, record.tid};
    }
    if (oldest)
        skip(oldest, sizeof(TaskRecord));
    return oldest != NULL;
}
