#include "batches.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "batch-tail.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/machine/cycle-rate.h"

/* A pool grows by whole words of its bitmap. A thread that finds it full makes plain markers. */
enum { STEP = 64, FIRST_CAPACITY = 4 * STEP };

struct Batches {
    int fd;
    struct cv_pool *pool;
    guint32 capacity; /* our own copy, as the program can write to the pool */
    guint64 pid_namespace;
    CtfStream *stream;
    guint64 lost;
    gint64 saved;
    guint32 copy[CV_SLOT_UNITS];
    BatchTail tail;
};

/* The memory is allocated here, where a lack of it is an error and no SIGBUS in the program. */
static gboolean allocate(Batches *batches, guint32 capacity)
{
    off_t size = (off_t)offsetof(struct cv_pool, slots) + (off_t)capacity * CV_SLOT_SIZE;
    if (fallocate(batches->fd, 0, 0, size) < 0)
        return FALSE;
    batches->capacity = capacity;
    atomic_store_explicit(&batches->pool->capacity, capacity, memory_order_release);
    return TRUE;
}

/* It takes at most a quarter of what is free: LTTng allocates when the program starts. */
static void grow(Batches *batches, guint32 wanted)
{
    struct statvfs space;
    guint64 more = MIN(wanted, CV_SLOTS) - batches->capacity;
    if (fstatvfs(batches->fd, &space) == 0 && space.f_blocks)
        more = MIN(more, (guint64)space.f_bavail * space.f_frsize / 4 / CV_SLOT_SIZE);
    if (more >= STEP)
        allocate(batches, batches->capacity + more / STEP * STEP);
}

static gboolean open_pool(Batches *batches, const char *home, GError **error)
{
    g_autofree char *path = g_build_filename(home, CV_POOL_FILE, NULL);
    batches->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    void *memory = batches->fd < 0 ? MAP_FAILED
                                   : mmap(NULL, sizeof *batches->pool, PROT_READ | PROT_WRITE,
                                          MAP_SHARED, batches->fd, 0);
    if (memory == MAP_FAILED)
        return fail_errno(error, "cannot make %s for --batch", path);
    batches->pool = memory;
    if (!allocate(batches, STEP))
        return fail_errno(error,
                          "--batch needs %d KiB more in /dev/shm. Use a smaller --buffer-size, or "
                          "enlarge it (Docker: --shm-size)",
                          STEP * CV_SLOT_SIZE >> 10);
    grow(batches, FIRST_CAPACITY);
    batches->pool->scale = cycle_rate_measure();
    return TRUE;
}

Batches *batches_new(const char *home, CtfWriter *writer, GError **error)
{
    Batches *batches = g_new0(Batches, 1);
    struct stat status;
    batches->pid_namespace = stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : G_MAXUINT64;
    batches->stream = ctf_writer_add_stream(writer, STREAM_MARKERS, "markers", 0);
    batches->saved = clock_now();
    if (!open_pool(batches, home, error))
        g_clear_pointer(&batches, batches_free);
    return batches;
}

void batches_free(Batches *batches)
{
    if (!batches)
        return;
    if (batches->pool)
        munmap(batches->pool, sizeof *batches->pool);
    if (batches->fd >= 0)
        close(batches->fd);
    g_free(batches);
}

static void take(Batches *batches, struct cv_slot *slot, guint64 claim)
{
    /* We see the records that the thread has published. */
    guint32 used = atomic_load_explicit(&slot->used, memory_order_acquire);
    guint32 taken = cv_claim_taken(claim);
    if (used <= taken || used > CV_SLOT_UNITS)
        return;
    gint32 pid = slot->pid, tid = slot->tid;
    guint64 first_span = slot->first_span, pid_ns = slot->pid_namespace;
    memcpy(batches->copy, slot->units, (gsize)used * CV_UNIT);
    /* If this succeeds, the thread had not begun to overwrite what we copied. */
    if (!atomic_compare_exchange_strong(&slot->claim, &claim, claim - taken + used))
        return;
    BatchTail *tail = &batches->tail;
    batch_tail_cut(tail, batches->copy, taken, used);
    CTF_WRITE(batches->stream, KERNEL_BATCH, clock_now(), NUMBER(pid), NUMBER(tid),
              NUMBER(first_span + tail->dropped), WORDS(tail->units, tail->size / 2), NUMBER(0),
              NUMBER(pid_ns));
}

/* Ids of another PID namespace mean nothing here, so such a thread counts as alive. */
static gboolean is_abandoned(const Batches *batches, struct cv_slot *slot)
{
    guint64 generation = slot->claim >> 32;
    gint32 tid = slot->tid;
    return tid > 0 && slot->pid_namespace == batches->pid_namespace &&
           tgkill(slot->pid, tid, 0) < 0 && errno == ESRCH && slot->tid == tid &&
           slot->claim >> 32 == generation;
}

/*
 * A thread sends its sealed batch itself. We take it only if the thread or the session has ended.
 */
static void visit(Batches *batches, struct cv_slot *slot, gboolean has_stopped)
{
    gboolean is_left = is_abandoned(batches, slot);
    guint64 claim = slot->claim;
    if (is_left || has_stopped == ((claim & CV_CLAIM_SEALED) != 0))
        take(batches, slot, claim);
    if (is_left)
        cv_pool_release(batches->pool, slot);
}

/* Returns the number of slots that were owned. */
static guint32 visit_all(Batches *batches, gboolean has_stopped)
{
    guint32 count = 0;
    for (guint32 word = 0; word < batches->capacity / STEP; word++)
        for (guint64 owned = batches->pool->owned[word]; owned; owned &= owned - 1, count++)
            visit(batches, &batches->pool->slots[word * STEP + __builtin_ctzll(owned)],
                  has_stopped);
    return count;
}

void batches_save(Batches *batches)
{
    if (!batches)
        return;
    if (visit_all(batches, FALSE) > batches->capacity / 2)
        grow(batches, batches->capacity * 4);
    guint64 lost = atomic_exchange(&batches->pool->lost, 0);
    gint64 now = clock_now();
    if (lost)
        ctf_stream_lose(batches->stream, lost, batches->saved, now);
    batches->lost += lost;
    batches->saved = now;
}

guint64 batches_finish(Batches *batches)
{
    if (!batches)
        return 0;
    visit_all(batches, TRUE);
    return batches->lost;
}
