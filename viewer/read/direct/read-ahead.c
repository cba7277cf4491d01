#include "read-ahead.h"

/*
 * A wake-up is expensive, so a thread that had to wait sleeps until half of the blocks are ready.
 */
enum { BLOCKS = 16, SLACK = BLOCKS / 2 };

struct ReadAhead {
    DirectReader *reader;
    EventBlock *blocks;
    GThread *thread; /* NULL if the consumer fills each block itself */
    gboolean holds_block;

    GMutex lock; /* over the rest; it also orders a block's filling and its use */
    GCond changed;
    guint64 filled, used;
    gboolean has_ended;
};

/* Counts the block that was filled. Returns whether to fill another. */
static gboolean hand_over(ReadAhead *ahead, gboolean is_filled)
{
    g_mutex_lock(&ahead->lock);
    ahead->filled += is_filled;
    ahead->has_ended |= !is_filled;
    if (ahead->has_ended || ahead->filled - ahead->used == SLACK)
        g_cond_signal(&ahead->changed);
    if (ahead->filled - ahead->used == BLOCKS)
        while (!ahead->has_ended && ahead->filled - ahead->used > SLACK)
            g_cond_wait(&ahead->changed, &ahead->lock);
    gboolean goes_on = !ahead->has_ended;
    g_mutex_unlock(&ahead->lock);
    return goes_on;
}

static void *fill_blocks(void *data)
{
    ReadAhead *ahead = data;
    for (guint i = 0; hand_over(ahead, direct_reader_fill(ahead->reader, &ahead->blocks[i]));)
        i = (i + 1) % BLOCKS;
    return NULL;
}

ReadAhead *read_ahead_new(DirectReader *reader)
{
    ReadAhead *ahead = g_new0(ReadAhead, 1);
    ahead->reader = reader;
    ahead->blocks = g_new(EventBlock, BLOCKS);
    g_mutex_init(&ahead->lock);
    g_cond_init(&ahead->changed);
    if (g_get_num_processors() > 1)
        ahead->thread = g_thread_try_new("decoder", fill_blocks, ahead, NULL);
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    if (ahead->thread) {
        g_mutex_lock(&ahead->lock);
        ahead->has_ended = TRUE;
        g_cond_signal(&ahead->changed);
        g_mutex_unlock(&ahead->lock);
        g_thread_join(ahead->thread);
    }
    g_mutex_clear(&ahead->lock);
    g_cond_clear(&ahead->changed);
    g_free(ahead->blocks);
    g_free(ahead);
}

const EventBlock *read_ahead_next(ReadAhead *ahead)
{
    if (!ahead->thread)
        return direct_reader_fill(ahead->reader, ahead->blocks) ? ahead->blocks : NULL;
    g_mutex_lock(&ahead->lock);
    ahead->used += ahead->holds_block;
    if (ahead->filled - ahead->used == SLACK)
        g_cond_signal(&ahead->changed);
    if (ahead->filled == ahead->used)
        while (!ahead->has_ended && ahead->filled - ahead->used < SLACK)
            g_cond_wait(&ahead->changed, &ahead->lock);
    ahead->holds_block = ahead->filled > ahead->used;
    g_mutex_unlock(&ahead->lock);
    return ahead->holds_block ? &ahead->blocks[ahead->used % BLOCKS] : NULL;
}
