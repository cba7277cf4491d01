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
enum { STACK_RING_FACTOR = 4, MAX_STACK_RING = 512 << 20 };

/* A user may lock 8 MiB, and half of one more for each CPU. */
enum { MAX_USER_RING = 512 << 10 };

struct Kernel {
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
    RingSet sets[RING_KINDS];
    GPtrArray *state_streams; /* by CPU */
    GPtrArray *quiet_streams; /* the same, with NULL where the CPU has switched in this chunk */
    CtfStream *stack_stream;
    gint64 start, end;
    gint64 drained[RING_KINDS];
    guint64 lost[RING_KINDS];
};

EventPlan kernel_plan(Scope scope, gsize buffer_size, gsize stack_size, int frequency)
{
    gsize size = scope == SCOPE_PROCESS ? MIN(buffer_size, MAX_USER_RING) : buffer_size;
    return (EventPlan){.scope = scope,
                       .frequency = frequency,
                       .stack_size = stack_size & ~(sizeof(guint64) - 1),
                       .registers = arch.perf_mask,
                       .ring_size = {size, MIN(size * STACK_RING_FACTOR, MAX_STACK_RING)}};
}

gboolean kernel_shrink_plan(EventPlan *plan, gsize page_size)
{
    /* The least stack ring holds two samples of the largest stack copy. */
    static const gsize least[RING_KINDS] = {[RING_STATE] = 32 << 10, [RING_STACK] = 128 << 10};
    gboolean has_shrunk = FALSE;
    for (RingKind kind = 0; kind < RING_KINDS; kind++) {
        if (plan->ring_size[kind] > MAX(least[kind], page_size)) {
            plan->ring_size[kind] /= 2;
            has_shrunk = TRUE;
        }
    }
    return has_shrunk;
}

static gboolean take_reply(Kernel *kernel, const Reply *reply, int fd, GError **error)
{
    if (reply->type == REPLY_FORMAT)
        return tracepoints_learn(&kernel->tracepoints, reply->event.source, reply->text, error);
    if (reply->type == REPLY_SYMBOLS) {
        symbol_table_add_kernel(&kernel->symbols, fd);
        symbol_table_sort(&kernel->symbols);
        return TRUE;
    }
    Ring *ring = ring_set_for_cpu(&kernel->sets[reply->ring], (int)reply->cpu,
                                  kernel->plan.ring_size[reply->ring]);
    return ring_add_event(ring, fd, &reply->event, error);
}

static gboolean request_events(Kernel *kernel, Helper *helper, Request request, Stage *stage,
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

Kernel *kernel_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error)
{
    Kernel *kernel = g_new0(Kernel, 1);
    kernel->plan = *plan;
    symbol_table_init(&kernel->symbols);
    kernel->ids = task_ids_new();
    kernel->disks =
        (Disks){.tracepoints = &kernel->tracepoints, .named = g_hash_table_new(NULL, NULL)};
    kernel->state_streams = g_ptr_array_new();
    kernel->end = G_MAXINT64;
    for (int kind = 0; kind < RING_KINDS; kind++)
        ring_set_init(&kernel->sets[kind]);

    Request request = {.type = REQUEST_OPEN, .plan = *plan};
    if (!request_events(kernel, helper, request, stage, error) ||
        (kernel->sets[RING_STATE].rings->len == 0 && !fail(error, "no CPU accepted a perf event")))
        g_clear_pointer(&kernel, kernel_free);
    return kernel;
}

gboolean kernel_follow(Kernel *kernel, Helper *helper, gint32 tid, GError **error)
{
    Stage stage;
    return request_events(kernel, helper, (Request){.type = REQUEST_FOLLOW, .task.tid = tid},
                          &stage, error);
}

void kernel_close_events(Kernel *kernel)
{
    for (int kind = 0; kind < RING_KINDS; kind++)
        ring_set_clear(&kernel->sets[kind]);
}

void kernel_free(Kernel *kernel)
{
    if (!kernel)
        return;
    kernel_close_events(kernel);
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

const char *kernel_shortfall(const Kernel *kernel)
{
    if (!arch.perf_mask)
        return "Stacks and the reasons for waits are captured only on x86-64 and aarch64.";
    if (kernel->plan.scope != SCOPE_PROCESS && kernel->symbols.symbols->len == 0)
        return "/proc/kallsyms shows no addresses, so waits have no reason. It needs root, and "
               "kernel.kptr_restrict below 2.";
    return NULL;
}

void kernel_add_poll_fds(const Kernel *kernel, GArray *fds)
{
    for (const RingSet *set = kernel->sets; set < kernel->sets + RING_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            g_array_append_vals(fds, &(struct pollfd){ring_fd(set->rings->pdata[i]), POLLIN, 0}, 1);
}

static void note_loss(Kernel *kernel, RingKind kind, int cpu, guint64 count, gint64 until)
{
    CtfStream *stream =
        kind == RING_STATE ? kernel->state_streams->pdata[cpu] : kernel->stack_stream;
    kernel->lost[kind] += count;
    ctf_stream_lose(stream, count, kernel->start, MIN(until, kernel->end));
}

/* A chain at each switch of the machine has its cost, so it is taken only once it is needed. */
static void take_all_chains(Kernel *kernel, gboolean takes)
{
    const GPtrArray *rings = kernel->sets[RING_STACK].rings;
    kernel->takes_all_chains = takes;
    for (guint i = 0; kernel->plan.scope == SCOPE_FULL && i < rings->len; i++)
        ring_enable_source(rings->pdata[i], SOURCE_WAIT_CHAIN, takes);
}

static void observe_restricted(Kernel *kernel, const Record *record)
{
    restricted_observe(kernel->restricted, record);
    if (!kernel->takes_all_chains && restricted_has_found_any(kernel->restricted) &&
        kernel->end == G_MAXINT64)
        take_all_chains(kernel, TRUE);
}

static gboolean is_wanted_sample(const Kernel *kernel, const Record *record)
{
    if (record->type != PERF_RECORD_SAMPLE || record->tid <= 0)
        return FALSE;
    return record->source != SOURCE_WAIT_CHAIN || kernel->plan.scope != SCOPE_FULL ||
           (kernel->restricted && restricted_is_unfollowed(kernel->restricted, record->pid));
}

static void translate(Kernel *kernel, RingKind kind, const Record *record)
{
    if (kind == RING_STATE) {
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
static gboolean drain(Kernel *kernel, RingKind kind, gint64 horizon, gint64 deadline)
{
    RingSet *set = &kernel->sets[kind];
    ring_set_begin(set, horizon);
    for (const Record *record; (record = ring_set_peek(set)); ring_set_pop(set)) {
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

void kernel_enable(Kernel *kernel)
{
    for (const RingSet *set = kernel->sets; set < kernel->sets + RING_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            ring_enable(set->rings->pdata[i]);
    take_all_chains(kernel, FALSE);
}

static void add_streams(Kernel *kernel, CtfWriter *writer)
{
    kernel->stack_stream = ctf_writer_add_stream(writer, STREAM_STACKS, "stacks", 0);
    const GPtrArray *rings = kernel->sets[RING_STATE].rings;
    for (guint i = 0; i < rings->len; i++) {
        int cpu = ring_cpu(rings->pdata[i]);
        g_ptr_array_set_size(kernel->state_streams, cpu + 1);
        kernel->state_streams->pdata[cpu] =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", cpu);
    }
}

void kernel_start(Kernel *kernel, const KernelOutput *output)
{
    add_streams(kernel, output->writer);
    kernel->quiet_streams = g_ptr_array_copy(kernel->state_streams, NULL, NULL);
    kernel->start = kernel->disks.start = output->start;
    kernel->disks.symbols = output->symbols;
    if (kernel->plan.scope == SCOPE_PROCESS)
        kernel->own_switches = own_switches_new(output->roster);
    else
        kernel->scheduler = scheduler_new(&kernel->tracepoints, kernel->ids, &kernel->symbols);
    kernel->sampler =
        sampler_new(&(SamplerContext){output->catalog, kernel->stack_stream, &kernel->tracepoints,
                                      kernel->ids, &kernel->symbols});
}

void kernel_report_forks(Kernel *kernel, NestedThreads *nested)
{
    kernel->nested = nested;
}

void kernel_watch_restricted(Kernel *kernel, Restricted *restricted)
{
    kernel->restricted = restricted;
}

void kernel_adopt(Kernel *kernel, gint32 pid, const GArray *mappings)
{
    sampler_adopt(kernel->sampler, pid, mappings);
}

void kernel_renew(Kernel *kernel, gint64 stamp)
{
    g_ptr_array_unref(kernel->quiet_streams);
    kernel->quiet_streams = g_ptr_array_copy(kernel->state_streams, NULL, NULL);
    kernel->disks.start = stamp;
    g_hash_table_remove_all(kernel->disks.named);
    if (kernel->scheduler)
        scheduler_renew(kernel->scheduler);
    sampler_renew(kernel->sampler);
}

gboolean kernel_drain(Kernel *kernel, gint64 until)
{
    gint64 horizon = MIN(clock_now() - SETTLING_TIME, until);
    drain(kernel, RING_STATE, horizon, G_MAXINT64);
    if (!drain(kernel, RING_STACK, horizon, clock_now() + STACK_SLICE))
        return TRUE;
    sampler_advance(kernel->sampler, horizon);
    if (kernel->restricted)
        restricted_advance(kernel->restricted, horizon);
    task_ids_forget_ended(kernel->ids);
    return FALSE;
}

gint64 kernel_drained(const Kernel *kernel)
{
    return kernel->drained[RING_STACK];
}

void kernel_look_at_quiet_cores(const Kernel *kernel, CtfStream *stream)
{
    if (kernel->scheduler)
        quiet_cores_look(kernel->quiet_streams, kernel->disks.start,
                         MAX(kernel->drained[RING_STATE], kernel->start + 1), stream);
}

void kernel_stop(Kernel *kernel, gint64 end)
{
    kernel->end = end;
    for (const RingSet *set = kernel->sets; set < kernel->sets + RING_KINDS; set++)
        for (guint i = 0; i < set->rings->len; i++)
            ring_disable(set->rings->pdata[i]);
    for (RingKind kind = 0; kind < RING_KINDS; kind++) {
        drain(kernel, kind, G_MAXINT64, G_MAXINT64);
        const GPtrArray *rings = kernel->sets[kind].rings;
        for (guint i = 0; i < rings->len; i++) {
            guint64 count = ring_unreported_loss(rings->pdata[i]);
            if (count > 0)
                note_loss(kernel, kind, ring_cpu(rings->pdata[i]), count, kernel->end);
        }
    }
    sampler_advance(kernel->sampler, kernel->end);
}

char *kernel_describe_new_cpus(const Kernel *kernel)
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

guint64 kernel_lost(const Kernel *kernel, RingKind kind)
{
    return kernel->lost[kind];
}
