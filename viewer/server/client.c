#include "client.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

enum { CHECK_INTERVAL = 50 * G_TIME_SPAN_MILLISECOND };

typedef struct {
    ClientJob job;
    void *data;
    atomic_bool is_cancelled; /* it orders nothing */
    GAsyncQueue *end;         /* gets an item when the job has returned */
} Work;

static gboolean is_cancelled(void *data)
{
    return atomic_load_explicit(&((Work *)data)->is_cancelled, memory_order_relaxed);
}

static void *run(void *data)
{
    Work *work = data;
    work->job(&(Cancellation){is_cancelled, work}, work->data);
    g_async_queue_push(work->end, work);
    return NULL;
}

/*
 * A client that has closed its socket looks like one that has only finished sending, as `nc -N`
 * does, until we write to it: then the first answers with a reset, which the next check sees. The
 * second skips an interim response.
 */
static gboolean has_left(Client client)
{
    static const char probe[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct pollfd state = {client.socket, POLLRDHUP, 0};
    if (poll(&state, 1, 0) <= 0)
        return FALSE;
    if (state.revents & (POLLHUP | POLLERR))
        return TRUE;
    return client.takes_interim_responses &&
           send(client.socket, probe, strlen(probe), MSG_DONTWAIT | MSG_NOSIGNAL) !=
               (ssize_t)strlen(probe);
}

gboolean client_run_job(Client client, ClientJob job, void *data, GError **error)
{
    g_autoptr(GAsyncQueue) end = g_async_queue_new();
    Work work = {job, data, FALSE, end};
    GThread *thread = g_thread_try_new("answer", run, &work, error);
    if (!thread)
        return FALSE;
    while (!work.is_cancelled && !g_async_queue_timeout_pop(end, CHECK_INTERVAL))
        work.is_cancelled = has_left(client);
    g_thread_join(thread);
    return TRUE;
}
