#include "perf-events.h"

#include <poll.h>
#include <unistd.h>

#include "block-events.h"
#include "perf-buffer-set.h"
#include "quiet-cores.h"
#include "sched-events.h"
#include "switch-records.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/privileged/cpus.h"
#include "viewer/record/stacks/sampler.h"
#include "viewer/symbols/arch.h"

/* A record is stamped before it is visible. Newer ones wait, so that CPUs merge in order. */
#define SETTLING_TIME (MILLISECOND / 2)

/* How long stacks may keep us from the state rings. */
#define STACK_SLICE (2 * MILLISECOND)

/* A sample takes the room of its whole stack copy, so the stack rings are the larger. */
enum { STACK_BUFFER_FACTOR = 4, MAX_STACK_BUFFER = 512 << 20 };

/* A user may lock 8 MiB, and half of one more for each CPU. */
enum { MAX_USER_BUFFER = 512 << 10 };

struct PerfEvents {
    EventPlan plan;
    Tracepoints tracepoints;
    SymbolTable symbols;
    TaskIds *ids;
    Scheduler *scheduler;
    OwnSwitches *own_switches; /* in its place, without privileges */
    Sampler *sampler;
    NestedThreads *nested;  /* or NULL */
    Restricted *restricted; /* may be NULL */
    gboolean takes_all_chains;
    Disks disks;
    PerfBufferSet sets[BUFFER_KINDS];
    GPtrArray *state_streams; /* by CPU */
    GPtrArray *quiet_streams; /* the same, with NULL where the CPU has switched in this chunk */
    CtfStream *stack_stream;
    gint64 start, end;
    gint64 drained[BUFFER_KINDS];
    guint64 lost[BUFFER_KINDS];
};

EventPlan perf_events_plan(Scope scope, gsize buffer_size, gsize stack_size, int frequency)
{
    gsize size = scope == SCOPE_PROCESS ? MIN(buffer_size, MAX_USER_BUFFER) : buffer_size;
    return (EventPlan){.scope = scope,
                       .frequency = frequency,
                       .stack_size = stack_size & ~(sizeof(guint64) - 1),
                       .registers = arch.perf_mask,
                       .ring_size = {size, MIN(size * STACK_BUFFER_FACTOR, MAX_STACK_BUFFER)}};
}

gboolean perf_events_shrink_plan(EventPlan *plan, gsize page_size)
{
    /* The least stack ring holds two samples of the largest stack copy. */
    static const gsize least[BUFFER_KINDS] = {
        [BUFFER_STATE] = 32 << 10, [BUFFER_STACK] = 128 << 10};
    gboolean has_shrunk = FALSE;
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        if (plan->ring_size[kind] > MAX(least[kind], page_size)) {
            plan->ring_size[kind] /= 2;
            has_shrunk = TRUE;
        }
    }
    return has_shrunk;
}

static gboolean take_reply(PerfEvents *kernel, const Reply *reply, int fd, GError **error)
{
    if (reply->type == REPLY_FORMAT)
        return tracepoints_learn(&kernel->tracepoints, reply->event.source, reply->text, error);
    if (reply->type == REPLY_SYMBOLS) {
        symbol_table_add_kernel(&kernel->symbols, fd);
        symbol_table_sort(&kernel->symbols);
        return TRUE;
    }
    PerfBuffer *ring = perf_buffer_set_for_cpu(&kernel->sets[reply->ring], (int)reply->cpu,
                                               kernel->plan.ring_size[reply->ring]);
    return perf_buffer_add_event(ring, fd, &reply->event, error);
}

static gboolean request_events(PerfEvents *kernel, Helper *helper, Request request, Stage *stage,
                               GError **error)
{
    Reply reply = {0};
    int fd;
    gboolean ok = helper_send(helper, request, error);
    while (ok && (ok = helper_receive(helper, &reply, &fd, error)) && reply.type != REPLY_DONE)
        ok = take_reply(kernel, &reply, fd, error);
    *stage = reply.type == REPLY_EVENT ? STAGE_MEMORY : reply.stage;
    /* The helper's next answer must not begin with the rest of this one. */
    while (reply.type < REPLY_DONE && helper_receive(helper, &reply, &fd, NULL))
        if (fd >= 0)
            close(fd);
    return ok;
}

PerfEvents *perf_events_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error)
{
    PerfEvents *kernel = g_new0(PerfEvents, 1);
    kernel->plan = *plan;
    symbol_table_init(&kernel->symbols);
    kernel->ids = task_ids_new();
    kernel->disks =
        (Disks){.tracepoints = &kernel->tracepoints, .named = g_hash_table_new(NULL, NULL)};
    kernel->state_streams = g_ptr_array_new();
    kernel->end = G_MAXINT64;
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        perf_buffer_set_init(&kernel->sets[kind]);

    Request request = {.type = REQUEST_OPEN, .plan = *plan};
    if (!request_events(kernel, helper, request, stage, error) ||
        (kernel->sets[BUFFER_STATE].rings->len == 0 &&
         !fail(error, "no CPU accepted a perf event")))
        g_clear_pointer(&kernel, perf_events_free);
    return kernel;
}

gboolean perf_events_follow(PerfEvents *kernel, Helper *helper, gint32 tid, GError **error)
{
    Stage stage;
    return request_events(kernel, helper, (Request){.type = REQUEST_FOLLOW, .task.tid = tid},
                          &stage, error);
}

void perf_events_close_events(PerfEvents *kernel)
{
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        perf_buffer_set_clear(&kernel->sets[kind]);
}

void perf_events_free(PerfEvents *kernel)
{
    if (!kernel)
        return;
    perf_events_close_events(kernel);
    g_ptr_array_unref(kernel->state_streams);
    g_clear_pointer(&kernel->quiet_streams, g_ptr_array_unref);
    g_hash_table_unref(kernel->disks.named);
    sampler_free(kernel->sampler);
    scheduler_free(kernel->scheduler);
    own_switches_free(kernel->own_switches);
    task_ids_free(kernel->ids);
    symbol_table_clear(&kernel->symbols);
    g_free(kernel);
}

const char *perf_events_shortfall(const PerfEvents *kernel)
{
    if (!arch.perf_mask)
        return "Stacks and the reasons for waits are captured only on x86-64 and aarch64.";
    if (kernel->plan.scope != SCOPE_PROCESS && kernel->symbols.symbols->len == 0)
        return "/proc/kallsyms shows no addresses, so waits have no reason. It needs root, and "
               "kernel.kptr_restrict below 2.";
    return NULL;
}

void perf_events_add_poll_fds(const PerfEvents *kernel, GArray *fds)
{
    for (const PerfBufferSet *set = kernel->sets; set < kernel->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            g_array_append_vals(
                fds, &(struct pollfd){perf_buffer_fd(set->rings->pdata[i]), POLLIN, 0}, 1);
}

static void note_loss(PerfEvents *kernel, BufferKind kind, int cpu, guint64 count, gint64 until)
{
    CtfStream *stream =
        kind == BUFFER_STATE ? kernel->state_streams->pdata[cpu] : kernel->stack_stream;
    kernel->lost[kind] += count;
    ctf_stream_lose(stream, count, kernel->start, MIN(until, kernel->end));
}

/* A chain at each switch of the machine has its cost, so it is taken only once it is needed. */
static void take_all_chains(PerfEvents *kernel, gboolean takes)
{
    const GPtrArray *rings = kernel->sets[BUFFER_STACK].rings;
    kernel->takes_all_chains = takes;
    for (guint i = 0; kernel->plan.scope == SCOPE_FULL && i < rings->len; i++)
        perf_buffer_enable_source(rings->pdata[i], SOURCE_WAIT_CHAIN, takes);
}

static void observe_restricted(PerfEvents *kernel, const Record *record)
{
    restricted_observe(kernel->restricted, record);
    if (!kernel->takes_all_chains && restricted_has_found_any(kernel->restricted) &&
        kernel->end == G_MAXINT64)
        take_all_chains(kernel, TRUE);
}

static gboolean is_wanted_sample(const PerfEvents *kernel, const Record *record)
{
    if (record->type != PERF_RECORD_SAMPLE || record->tid <= 0)
        return FALSE;
    return record->source != SOURCE_WAIT_CHAIN || kernel->plan.scope != SCOPE_FULL ||
           (kernel->restricted && restricted_is_unfollowed(kernel->restricted, record->pid));
}

static void translate(PerfEvents *kernel, BufferKind kind, const Record *record)
{
    if (kind == BUFFER_STATE) {
        CtfStream *stream = kernel->state_streams->pdata[record->cpu];
        if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_SWITCH)
            kernel->quiet_streams->pdata[record->cpu] = NULL;
        if (kernel->scheduler)
            scheduler_translate(kernel->scheduler, record, stream);
        else
            own_switches_translate(kernel->own_switches, record, stream);
        disks_translate(&kernel->disks, record, stream);
        sampler_observe(kernel->sampler, record);
        if (kernel->nested)
            nested_threads_observe(kernel->nested, record);
        if (kernel->restricted)
            observe_restricted(kernel, record);
    } else if (is_wanted_sample(kernel, record)) {
        sampler_translate(kernel->sampler, record);
    }
}

/* Returns FALSE if the deadline came first. */
static gboolean drain(PerfEvents *kernel, BufferKind kind, gint64 horizon, gint64 deadline)
{
    PerfBufferSet *set = &kernel->sets[kind];
    perf_buffer_set_begin(set, horizon);
    for (const Record *record; (record = perf_buffer_set_peek(set)); perf_buffer_set_pop(set)) {
        if (deadline != G_MAXINT64 && clock_now() > deadline)
            return FALSE;
        kernel->drained[kind] = record->time;
        if (record->type == PERF_RECORD_LOST)
            note_loss(kernel, kind, record->cpu, record_lost_count(record), record->time);
        if (record->time > kernel->start && record->time < kernel->end)
            translate(kernel, kind, record);
    }
    kernel->drained[kind] = MAX(kernel->drained[kind], horizon);
    return TRUE;
}

void perf_events_enable(PerfEvents *kernel)
{
    for (const PerfBufferSet *set = kernel->sets; set < kernel->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            perf_buffer_enable(set->rings->pdata[i]);
    take_all_chains(kernel, FALSE);
}

static void add_streams(PerfEvents *kernel, CtfWriter *writer)
{
    kernel->stack_stream = ctf_writer_add_stream(writer, STREAM_STACKS, "stacks", 0);
    const GPtrArray *rings = kernel->sets[BUFFER_STATE].rings;
    for (guint i = 0; i < rings->len; i++) {
        int cpu = perf_buffer_cpu(rings->pdata[i]);
        g_ptr_array_set_size(kernel->state_streams, cpu + 1);
        kernel->state_streams->pdata[cpu] =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", cpu);
    }
}

void perf_events_start(PerfEvents *kernel, const PerfOutput *output)
{
    add_streams(kernel, output->writer);
    kernel->quiet_streams = g_ptr_array_copy(kernel->state_streams, NULL, NULL);
    kernel->start = kernel->disks.start = output->start;
    kernel->disks.symbols = output->symbols;
    if (kernel->plan.scope == SCOPE_PROCESS)
        kernel->own_switches = own_switches_new(output->thread_table);
    else
        kernel->scheduler = scheduler_new(&kernel->tracepoints, kernel->ids, &kernel->symbols);
    kernel->sampler =
        sampler_new(&(SamplerContext){output->catalog, kernel->stack_stream, &kernel->tracepoints,
                                      kernel->ids, &kernel->symbols});
}

void perf_events_report_forks(PerfEvents *kernel, NestedThreads *nested)
{
    kernel->nested = nested;
}

void perf_events_watch_restricted(PerfEvents *kernel, Restricted *restricted)
{
    kernel->restricted = restricted;
}

void perf_events_adopt(PerfEvents *kernel, gint32 pid, const GArray *mappings)
{
    sampler_adopt(kernel->sampler, pid, mappings);
}

void perf_events_renew(PerfEvents *kernel, gint64 stamp)
{
    g_ptr_array_unref(kernel->quiet_streams);
    kernel->quiet_streams = g_ptr_array_copy(kernel->state_streams, NULL, NULL);
    kernel->disks.start = stamp;
    g_hash_table_remove_all(kernel->disks.named);
    if (kernel->scheduler)
        scheduler_renew(kernel->scheduler);
    sampler_renew(kernel->sampler);
}

gboolean perf_events_drain(PerfEvents *kernel, gint64 until)
{
    gint64 horizon = MIN(clock_now() - SETTLING_TIME, until);
    drain(kernel, BUFFER_STATE, horizon, G_MAXINT64);
    if (!drain(kernel, BUFFER_STACK, horizon, clock_now() + STACK_SLICE))
        return TRUE;
    sampler_advance(kernel->sampler, horizon);
    if (kernel->restricted)
        restricted_advance(kernel->restricted, horizon);
    task_ids_forget_ended(kernel->ids);
    return FALSE;
}

gint64 perf_events_drained(const PerfEvents *kernel)
{
    return kernel->drained[BUFFER_STACK];
}

void perf_events_look_at_quiet_cores(const PerfEvents *kernel, CtfStream *stream)
{
    if (kernel->scheduler)
        quiet_cores_look(kernel->quiet_streams, kernel->disks.start,
                         MAX(kernel->drained[BUFFER_STATE], kernel->start + 1), stream);
}

void perf_events_stop(PerfEvents *kernel, gint64 end)
{
    kernel->end = end;
    for (const PerfBufferSet *set = kernel->sets; set < kernel->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            perf_buffer_disable(set->rings->pdata[i]);
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        drain(kernel, kind, G_MAXINT64, G_MAXINT64);
        const GPtrArray *rings = kernel->sets[kind].rings;
        for (guint i = 0; i < rings->len; i++) {
            guint64 count = perf_buffer_unreported_loss(rings->pdata[i]);
            if (count > 0)
                note_loss(kernel, kind, perf_buffer_cpu(rings->pdata[i]), count, kernel->end);
        }
    }
    sampler_advance(kernel->sampler, kernel->end);
}

char *perf_events_describe_new_cpus(const PerfEvents *kernel)
{
    const GPtrArray *streams = kernel->state_streams;
    Cpus online = cpus_online();
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint cpu = 0; cpu < MAX_CPUS; cpu++)
        if (cpus_have(&online, (int)cpu) && (cpu >= streams->len || !streams->pdata[cpu]))
            g_string_append_printf(list, "%s%u", list->len ? ", " : "", cpu);
    return list->len ? g_strdup_printf("CPU %s came online during the recording, so what ran there "
                                       "is missing. Record again.",
                                       list->str)
                     : NULL;
}

guint64 perf_events_lost(const PerfEvents *kernel, BufferKind kind)
{
    return kernel->lost[kind];
}
