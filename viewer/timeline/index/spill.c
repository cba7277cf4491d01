#include "spill.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "viewer/format/error.h"
#include "workers.h"

/* A block fits the cache. A stretch is one job, and the file shrinks after each round. */
enum { BLOCK_SIZE = 256 << 10, BLOCKS_A_STRETCH = 16, STRETCHES_A_ROUND = 16 };

enum { MOST_SPARES = 15 };

gboolean spill_init(Spill *spill, gsize record_size, const IndexWriter *writer, GError **error)
{
    int fd = index_writer_open_scratch(writer, error);
    if (fd >= 0)
        *spill = (Spill){.buffer = g_malloc0(BLOCK_SIZE),
                         .record_size = record_size,
                         .capacity = BLOCK_SIZE - BLOCK_SIZE % record_size,
                         .fd = fd};
    return fd >= 0;
}

void spill_keep_in_memory(Spill *spill, gsize size)
{
    size -= size % BLOCK_SIZE;
    guint8 *kept = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kept == MAP_FAILED)
        return;
    /* A short recording does not pay for a huge page. */
    madvise(kept + BLOCK_SIZE, size - BLOCK_SIZE, MADV_HUGEPAGE);
    g_free(spill->buffer);
    spill->buffer = spill->kept = kept;
    spill->kept_blocks = size / BLOCK_SIZE;
}

static gboolean is_kept(const Spill *spill, const guint8 *block)
{
    return (guintptr)block - (guintptr)spill->kept < spill->kept_blocks * BLOCK_SIZE;
}

/* Waits for the blocks that are on their way. */
static void end_writer(Spill *spill)
{
    if (spill->writer)
        g_thread_pool_free(g_steal_pointer(&spill->writer), FALSE, TRUE);
    g_clear_pointer(&spill->spares, g_async_queue_unref);
}

void spill_clear(Spill *spill)
{
    end_writer(spill);
    if (spill->buffer)
        close(spill->fd);
    if (!is_kept(spill, spill->buffer))
        g_free(spill->buffer);
    if (spill->kept)
        munmap(spill->kept, spill->kept_blocks * BLOCK_SIZE);
}

/* Blocks keep their full size in the file, where aligned ones are cheaper. */
static void write_block(void *block, void *data)
{
    Spill *spill = data;
    for (gsize done = 0; !spill->failure && done < BLOCK_SIZE;) {
        ssize_t count = write(spill->fd, (guint8 *)block + done, BLOCK_SIZE - done);
        spill->failure = count < 0 ? errno : 0;
        done += count;
    }
    g_async_queue_push(spill->spares, block);
}

static void start_writer(Spill *spill)
{
    spill->spares = g_async_queue_new_full(g_free);
    g_autoptr(GError) refusal = NULL;
    spill->writer = g_thread_pool_new(write_block, spill, 1, TRUE, &refusal);
    if (refusal && spill->writer)
        g_thread_pool_free(g_steal_pointer(&spill->writer), TRUE, FALSE);
}

static void *take_spare(Spill *spill)
{
    if (spill->spare_count == MOST_SPARES || g_async_queue_length(spill->spares) > 0)
        return g_async_queue_pop(spill->spares);
    spill->spare_count++;
    return g_malloc0(BLOCK_SIZE);
}

/* Returns the next buffer. */
static void *send_to_file(Spill *spill)
{
    if (!spill->spares)
        start_writer(spill);
    if (spill->writer)
        g_thread_pool_push(spill->writer, spill->buffer, NULL);
    else
        write_block(spill->buffer, spill);
    return take_spare(spill);
}

void spill_flush(Spill *spill)
{
    if (++spill->blocks < spill->kept_blocks)
        spill->buffer += BLOCK_SIZE;
    else if (spill->blocks == spill->kept_blocks)
        spill->buffer = g_malloc0(BLOCK_SIZE);
    else
        spill->buffer = send_to_file(spill);
    spill->used = 0;
}

guint64 spill_count(const Spill *spill)
{
    return (spill->blocks * spill->capacity + spill->used) / spill->record_size;
}

typedef struct {
    const Spill *spill;
    SpillVisitor visit;
    void *data;
    atomic_int failure;
} Draining;

/* Returns the block in memory, or `room` with a copy, or NULL with errno set. */
static const void *fetch_block(const Spill *spill, guint64 block, void *room)
{
    if (block < spill->kept_blocks)
        return spill->kept + block * BLOCK_SIZE;
    ssize_t size =
        pread(spill->fd, room, BLOCK_SIZE, (off_t)((block - spill->kept_blocks) * BLOCK_SIZE));
    errno = size < 0 ? errno : EIO;
    return size == BLOCK_SIZE ? room : NULL;
}

/* Stretches are numbered from the file's end. */
static void drain_stretch(gsize number, void *data)
{
    Draining *draining = data;
    const Spill *spill = draining->spill;
    gsize count = spill->capacity / spill->record_size;
    g_autofree void *room = g_malloc(BLOCK_SIZE);
    guint64 block = spill->blocks - number * BLOCKS_A_STRETCH;
    for (int i = 0; i < BLOCKS_A_STRETCH && block-- > 0; i++) {
        const void *records = fetch_block(spill, block, room);
        if (records)
            draining->visit(records, count, block * count, draining->data);
        else
            draining->failure = errno;
    }
}

gboolean spill_drain(Spill *spill, gboolean is_parallel, SpillVisitor visit, void *data,
                     GError **error)
{
    end_writer(spill);
    Draining draining = {spill, visit, data, spill->failure};
    gsize unwritten = spill->used / spill->record_size;
    visit(spill->buffer, unwritten, spill_count(spill) - unwritten, data);
    spill->used = 0;
    while (spill->blocks > 0 && !draining.failure) {
        gsize stretches =
            MIN((spill->blocks - 1) / BLOCKS_A_STRETCH + 1, is_parallel ? STRETCHES_A_ROUND : 1);
        workers_run(stretches, drain_stretch, &draining);
        spill->blocks -= MIN(spill->blocks, stretches * BLOCKS_A_STRETCH);
        guint64 in_file = spill->blocks - MIN(spill->blocks, spill->kept_blocks);
        if (ftruncate(spill->fd, (off_t)(in_file * BLOCK_SIZE)) < 0)
            draining.failure = errno;
    }
    errno = draining.failure;
    return !draining.failure || fail_errno(error, "cannot write the index");
}
