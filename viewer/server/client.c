#include "client.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

enum { CHECK_INTERVAL = 10 * G_TIME_SPAN_MILLISECOND, PROBE_INTERVAL = G_TIME_SPAN_SECOND };

typedef struct {
    ClientJob job;
    void *data;
    atomic_bool is_cancelled; /* no other data depends on it */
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

/* POLLHUP and POLLERR are reported without being asked for. */
static gboolean has_event(Client client, short events)
{
    return poll(&(struct pollfd){client.socket, events, 0}, 1, 0) > 0;
}

/*
 * A client that has closed its socket looks like one that has only finished sending, as `nc -N`
 * does, until we write to it. The first then answers with a reset, which over the loopback usually
 * arrives before send() returns. The second skips an interim response, and gets one in each
 * PROBE_INTERVAL, since a later close would not show otherwise.
 */
static gboolean has_left(Client client, gint64 *next_probe)
{
    static const char probe[] = "HTTP/1.1 100 Continue\r\n\r\n";
    gint64 now = g_get_monotonic_time();
    if (client.takes_interim_responses && now >= *next_probe && has_event(client, POLLRDHUP)) {
        *next_probe = now + PROBE_INTERVAL;
        if (send(client.socket, probe, strlen(probe), MSG_DONTWAIT | MSG_NOSIGNAL) !=
            (ssize_t)strlen(probe))
            return TRUE;
    }
    return has_event(client, 0);
}

gboolean client_run_job(Client client, ClientJob job, void *data, GError **error)
{
    g_autoptr(GAsyncQueue) end = g_async_queue_new();
    Work work = {job, data, FALSE, end};
    GThread *thread = g_thread_try_new("answer", run, &work, error);
    if (!thread)
        return FALSE;
    gint64 next_probe = 0;
    while (!work.is_cancelled && !g_async_queue_timeout_pop(end, CHECK_INTERVAL))
        work.is_cancelled = has_left(client, &next_probe);
    g_thread_join(thread);
    return TRUE;
}
