#include "kernel.h"

#include <poll.h>

#include "clock.h"
#include "ring-set.h"
#include "scheduler.h"
#include "viewer/format/error.h"

/* A record is stamped before it is visible. Newer ones wait, so that CPUs merge in order. */
#define SETTLING_TIME (MILLISECOND / 2)

struct Kernel {
    Tracepoints tracepoints;
    TaskIds *ids;
    Scheduler *scheduler;
    RingSet states;
    GPtrArray *state_streams; /* by CPU */
    gint64 start, end;
    guint64 lost_events;
};

static gboolean receive_events(Kernel *kernel, Helper *helper, const Request *request,
                               GError **error)
{
    g_autofree Reply *reply = g_new(Reply, 1);
    for (int fd; helper_receive(helper, reply, &fd, error);) {
        if (reply->type == REPLY_DONE)
            return kernel->states.rings->len > 0 || fail(error, "no CPU accepted a perf event");
        if (reply->type == REPLY_FORMAT &&
            !tracepoints_learn(&kernel->tracepoints, reply->event.source, reply->text, error))
            return FALSE;
        if (reply->type != REPLY_EVENT)
            continue;
        Ring *ring =
            ring_set_for_cpu(&kernel->states, (int)reply->cpu, request->ring_size[reply->ring]);
        if (!ring_add_event(ring, fd, &reply->event, error))
            return FALSE;
    }
    return FALSE;
}

Kernel *kernel_open(Helper *helper, CtfWriter *writer, gsize buffer_size, GError **error)
{
    Kernel *kernel = g_new0(Kernel, 1);
    kernel->ids = task_ids_new();
    kernel->scheduler = scheduler_new(&kernel->tracepoints, kernel->ids);
    kernel->state_streams = g_ptr_array_new();
    kernel->end = G_MAXINT64;
    ring_set_init(&kernel->states);

    Request request = {.version = PROTOCOL_VERSION, .ring_size = {[RING_STATE] = buffer_size}};
    if (!helper_send(helper, &request, error) || !receive_events(kernel, helper, &request, error)) {
        kernel_free(kernel);
        return NULL;
    }
    for (guint i = 0; i < kernel->states.rings->len; i++) {
        int cpu = ring_cpu(kernel->states.rings->pdata[i]);
        g_ptr_array_set_size(kernel->state_streams, cpu + 1);
        kernel->state_streams->pdata[cpu] =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", cpu);
    }
    return kernel;
}

void kernel_free(Kernel *kernel)
{
    if (!kernel)
        return;
    ring_set_clear(&kernel->states);
    g_ptr_array_unref(kernel->state_streams);
    scheduler_free(kernel->scheduler);
    task_ids_free(kernel->ids);
    g_free(kernel);
}

void kernel_add_poll_fds(const Kernel *kernel, GArray *fds)
{
    for (guint i = 0; i < kernel->states.rings->len; i++)
        g_array_append_vals(
            fds, &(struct pollfd){ring_fd(kernel->states.rings->pdata[i]), POLLIN, 0}, 1);
}

static void note_loss(Kernel *kernel, int cpu, guint64 count, gint64 until)
{
    kernel->lost_events += count;
    ctf_stream_lose(kernel->state_streams->pdata[cpu], count, kernel->start,
                    MIN(until, kernel->end));
}

static void drain_states(Kernel *kernel, gint64 horizon)
{
    ring_set_begin(&kernel->states, horizon);
    for (const Record *record; (record = ring_set_peek(&kernel->states));
         ring_set_pop(&kernel->states)) {
        if (record->type == PERF_RECORD_LOST)
            note_loss(kernel, record->cpu, record_lost_count(record), record->time);
        else if (record->time > kernel->start && record->time < kernel->end)
            scheduler_translate(kernel->scheduler, record,
                                kernel->state_streams->pdata[record->cpu]);
    }
}

gint64 kernel_start(Kernel *kernel)
{
    for (guint i = 0; i < kernel->states.rings->len; i++)
        ring_enable(kernel->states.rings->pdata[i]);
    return kernel->start = clock_now();
}

void kernel_drain(Kernel *kernel)
{
    drain_states(kernel, clock_now() - SETTLING_TIME);
}

gint64 kernel_stop(Kernel *kernel)
{
    GPtrArray *rings = kernel->states.rings;
    kernel->end = clock_now();
    for (guint i = 0; i < rings->len; i++)
        ring_disable(rings->pdata[i]);
    drain_states(kernel, G_MAXINT64);
    for (guint i = 0; i < rings->len; i++) {
        guint64 count = ring_unreported_loss(rings->pdata[i]);
        if (count > 0)
            note_loss(kernel, ring_cpu(rings->pdata[i]), count, kernel->end);
    }
    return kernel->end;
}

guint64 kernel_lost_events(const Kernel *kernel)
{
    return kernel->lost_events;
}
