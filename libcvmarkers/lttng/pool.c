#include "pool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Within this, a clock that is slewed by 1% parts from the cycle counter by half a microsecond. */
enum { WINDOW_NS = 50000 };

/*
 * The kernel zeroes this in every child, which also stops the fast paths of libcvmarkers/batch.h.
 */
struct process {
    uint64_t window;
    bool is_usable;
};

static struct cv_pool *pool;
static struct process *process;

static void describe_process(void)
{
    *process = (struct process){
        .window = pool->scale ? ((uint64_t)WINDOW_NS << 32) / pool->scale : 0, .is_usable = true};
}

static struct cv_pool *map_pool(const char *home)
{
    char *path;
    if (!home || asprintf(&path, "%s/" CV_POOL_FILE, home) < 0)
        return NULL;
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return NULL;
    /* Whoever can write to it can reach our memory, so it must be our own user's. */
    struct stat status;
    void *memory = fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
                           status.st_size >= (off_t)offsetof(struct cv_pool, slots)
                       ? mmap(NULL, sizeof *pool, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

static struct process *map_process(void)
{
    void *page =
        mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    if (madvise(page, sizeof *process, MADV_WIPEONFORK) == 0)
        return page;
    munmap(page, sizeof *process);
    return NULL;
}

bool cv_pool_open(void)
{
    pool = map_pool(secure_getenv("LTTNG_HOME"));
    process = pool ? map_process() : NULL;
    if (process)
        describe_process();
    else if (pool)
        munmap(pool, sizeof *pool);
    return process != NULL;
}

bool cv_pool_is_usable(void)
{
    return process && process->is_usable;
}

void cv_pool_inherit(bool is_midway)
{
    if (is_midway)
        (void)mmap(pool, sizeof *pool, PROT_READ | PROT_WRITE,
                   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    else
        describe_process();
}

static struct cv_slot *find_free_slot(void)
{
    /* The slots' memory was there before the recorder raised this, a multiple of 64. */
    uint32_t capacity = atomic_load_explicit(&pool->capacity, memory_order_acquire);
    for (uint32_t word = 0; word < capacity / 64; word++) {
        uint64_t owned = atomic_load_explicit(&pool->owned[word], memory_order_relaxed);
        while (~owned) {
            int bit = __builtin_ctzll(~owned);
            /* We see the slot as cv_pool_release() left it. */
            if (atomic_compare_exchange_weak(&pool->owned[word], &owned,
                                             owned | UINT64_C(1) << bit))
                return &pool->slots[word * 64 + bit];
        }
    }
    return NULL;
}

bool cv_pool_acquire(struct cv_batch *batch, const struct cv_identity *self)
{
    struct cv_slot *slot = find_free_slot();
    if (!slot)
        return false;
    slot->pid = self->pid;
    slot->pid_namespace = self->pid_namespace;
    /* Release: a reader that sees the tid also sees the other ids. */
    atomic_store_explicit(&slot->tid, self->tid, memory_order_release);
    batch->scale = pool->scale;
    batch->window = &process->window;
    batch->slot = slot;
    return true;
}

void cv_pool_give_back(struct cv_slot *slot)
{
    cv_pool_release(pool, slot);
}

void cv_pool_count_lost(uint64_t events)
{
    atomic_fetch_add_explicit(&pool->lost, events, memory_order_relaxed);
}
