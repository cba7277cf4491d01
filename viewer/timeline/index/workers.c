#include "workers.h"

#include <stdatomic.h>

/* The jobs are bound by memory, which more threads do not make faster. */
enum { MOST_WORKERS = 8 };

typedef struct {
    atomic_size_t next; /* it orders nothing: starting and joining the threads does */
    gsize count;
    Job job;
    void *data;
} Queue;

static void *work(void *data)
{
    Queue *queue = data;
    for (gsize number; (number = queue->next++) < queue->count;)
        queue->job(number, queue->data);
    return NULL;
}

void workers_run(gsize count, Job job, void *data)
{
    Queue queue = {0, count, job, data};
    GThread *others[MOST_WORKERS];
    gsize started = 0, wanted = MIN(MIN(count, g_get_num_processors()), MOST_WORKERS);
    while (started + 1 < wanted &&
           (others[started] = g_thread_try_new("worker", work, &queue, NULL)))
        started++;
    work(&queue);
    while (started > 0)
        g_thread_join(others[--started]);
}
