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

/* How long stacks may keep us from the state buffers. */
#define STACK_SLICE (2 * MILLISECOND)

/* A sample takes the room of its whole stack copy, so the stack buffers are the larger. */
enum { STACK_BUFFER_FACTOR = 4, MAX_STACK_BUFFER = 512 << 20 };

/* A user may lock 8 MiB, and half of one more for each CPU. */
enum { MAX_USER_BUFFER = 512 << 10 };

struct PerfEvents {
    EventPlan plan;
    Tracepoints tracepoints;
    SymbolTable symbols;
    TaskIds *ids;
    SchedEvents *sched_events;
    SwitchRecords *switch_records; /* in its place, without privileges */
    Sampler *sampler;
    NestedThreads *nested;
    Commands *commands;
    Restricted *restricted; /* may be NULL */
    gboolean takes_all_chains;
    BlockEvents block_events;
    PerfBufferSet sets[BUFFER_KINDS];
    GPtrArray *state_streams; /* by CPU */
    GPtrArray *quiet_streams; /* the same, with NULL where the CPU has switched in this chunk */
    CtfStream *stack_stream;
    gint64 start, end;
    gint64 drained[BUFFER_KINDS];
    guint64 lost[BUFFER_KINDS];
};

EventPlan perf_events_plan(Scope scope, gsize buffer_size, StackSizes stacks, int frequency)
{
    gsize size = scope == SCOPE_PROCESS ? MIN(buffer_size, MAX_USER_BUFFER) : buffer_size;
    return (EventPlan){.scope = scope,
                       .frequency = frequency,
                       .stack_size = stacks.wait & ~(sizeof(guint64) - 1),
                       .deepest_stack = stacks.sample & ~(sizeof(guint64) - 1),
                       .registers = arch.perf_mask,
                       .buffer_size = {size, MIN(size * STACK_BUFFER_FACTOR, MAX_STACK_BUFFER)}};
}

gboolean perf_events_shrink_plan(EventPlan *plan, gsize page_size)
{
    /* The least stack buffer holds two samples of the largest stack copy. */
    static const gsize least[BUFFER_KINDS] = {
        [BUFFER_STATE] = 32 << 10, [BUFFER_STACK] = 128 << 10};
    gboolean has_shrunk = FALSE;
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        if (plan->buffer_size[kind] > MAX(least[kind], page_size)) {
            plan->buffer_size[kind] /= 2;
            has_shrunk = TRUE;
        }
    }
    return has_shrunk;
}

static gboolean take_reply(PerfEvents *events, const Reply *reply, int fd, GError **error)
{
    if (reply->type == REPLY_FORMAT)
        return tracepoints_learn(&events->tracepoints, reply->event.source, reply->text, error);
    if (reply->type == REPLY_SYMBOLS) {
        symbol_table_add_kernel(&events->symbols, fd);
        symbol_table_sort(&events->symbols);
        return TRUE;
    }
    PerfBuffer *buffer = perf_buffer_set_for_cpu(&events->sets[reply->buffer], (int)reply->cpu,
                                                 events->plan.buffer_size[reply->buffer]);
    return perf_buffer_add_event(buffer, fd, &reply->event, error);
}

static gboolean request_events(PerfEvents *events, Helper *helper, Request request, Stage *stage,
                               GError **error)
{
    Reply reply = {0};
    int fd;
    gboolean ok = helper_send(helper, request, error);
    while (ok && (ok = helper_receive(helper, &reply, &fd, error)) && reply.type != REPLY_DONE)
        ok = take_reply(events, &reply, fd, error);
    *stage = reply.type == REPLY_EVENT ? STAGE_MEMORY : reply.stage;
    /* The helper's next answer must not begin with the rest of this one. */
    while (reply.type < REPLY_DONE && helper_receive(helper, &reply, &fd, NULL))
        if (fd >= 0)
            close(fd);
    return ok;
}

PerfEvents *perf_events_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error)
{
    PerfEvents *events = g_new0(PerfEvents, 1);
    events->plan = *plan;
    symbol_table_init(&events->symbols);
    events->ids = task_ids_new();
    events->block_events =
        (BlockEvents){.tracepoints = &events->tracepoints, .named = g_hash_table_new(NULL, NULL)};
    events->state_streams = g_ptr_array_new();
    events->end = G_MAXINT64;
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        perf_buffer_set_init(&events->sets[kind]);

    Request request = {.type = REQUEST_OPEN, .plan = *plan};
    if (!request_events(events, helper, request, stage, error) ||
        (events->sets[BUFFER_STATE].buffers->len == 0 &&
         !fail(error, "no CPU accepted a perf event")))
        g_clear_pointer(&events, perf_events_free);
    return events;
}

gboolean perf_events_follow(PerfEvents *events, Helper *helper, gint32 tid, GError **error)
{
    Stage stage;
    return request_events(events, helper, (Request){.type = REQUEST_FOLLOW, .task.tid = tid},
                          &stage, error);
}

void perf_events_close_events(PerfEvents *events)
{
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        perf_buffer_set_clear(&events->sets[kind]);
}

void perf_events_free(PerfEvents *events)
{
    if (!events)
        return;
    perf_events_close_events(events);
    g_ptr_array_unref(events->state_streams);
    g_clear_pointer(&events->quiet_streams, g_ptr_array_unref);
    g_hash_table_unref(events->block_events.named);
    sampler_free(events->sampler);
    sched_events_free(events->sched_events);
    switch_records_free(events->switch_records);
    task_ids_free(events->ids);
    symbol_table_clear(&events->symbols);
    g_free(events);
}

const char *perf_events_shortfall(const PerfEvents *events)
{
    if (!arch.perf_mask)
        return "Stacks and the reasons for waits are captured only on x86-64 and aarch64.";
    if (events->plan.scope != SCOPE_PROCESS && events->symbols.symbols->len == 0)
        return "/proc/kallsyms shows no addresses, so waits have no reason. It needs root, and "
               "kernel.kptr_restrict below 2.";
    return NULL;
}

void perf_events_add_poll_fds(const PerfEvents *events, GArray *fds)
{
    for (const PerfBufferSet *set = events->sets; set < events->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->buffers->len; i++)
            g_array_append_vals(
                fds, &(struct pollfd){perf_buffer_fd(set->buffers->pdata[i]), POLLIN, 0}, 1);
}

static void note_loss(PerfEvents *events, BufferKind kind, int cpu, guint64 count, gint64 until)
{
    CtfStream *stream =
        kind == BUFFER_STATE ? events->state_streams->pdata[cpu] : events->stack_stream;
    events->lost[kind] += count;
    ctf_stream_lose(stream, count, events->start, MIN(until, events->end));
}

/* A chain at each switch of the machine has its cost, so it is taken only once it is needed. */
static void take_all_chains(PerfEvents *events, gboolean takes)
{
    const GPtrArray *buffers = events->sets[BUFFER_STACK].buffers;
    events->takes_all_chains = takes;
    for (guint i = 0; events->plan.scope == SCOPE_FULL && i < buffers->len; i++)
        perf_buffer_enable_source(buffers->pdata[i], SOURCE_WAIT_CHAIN, takes);
}

static void observe_restricted(PerfEvents *events, const Record *record)
{
    restricted_observe(events->restricted, record);
    if (!events->takes_all_chains && restricted_has_found_any(events->restricted) &&
        events->end == G_MAXINT64)
        take_all_chains(events, TRUE);
}

static gboolean is_wanted_sample(const PerfEvents *events, const Record *record)
{
    if (record->type != PERF_RECORD_SAMPLE || record->tid <= 0)
        return FALSE;
    return record->source != SOURCE_WAIT_CHAIN || events->plan.scope != SCOPE_FULL ||
           (events->restricted && restricted_is_unfollowed(events->restricted, record->pid));
}

static void translate(PerfEvents *events, BufferKind kind, const Record *record)
{
    if (kind == BUFFER_STATE) {
        CtfStream *stream = events->state_streams->pdata[record->cpu];
        if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_SWITCH)
            events->quiet_streams->pdata[record->cpu] = NULL;
        if (events->sched_events)
            sched_events_translate(events->sched_events, record, stream);
        else
            switch_records_translate(events->switch_records, record, stream);
        block_events_translate(&events->block_events, record, stream);
        sampler_observe(events->sampler, record);
        nested_threads_observe(events->nested, record);
        if (record_is_programs_exec(record))
            commands_note_exec(events->commands, record->pid, record->time);
        if (events->restricted)
            observe_restricted(events, record);
    } else if (is_wanted_sample(events, record)) {
        sampler_translate(events->sampler, record);
    }
}

/* Returns FALSE if the deadline came first. */
static gboolean drain(PerfEvents *events, BufferKind kind, gint64 horizon, gint64 deadline)
{
    PerfBufferSet *set = &events->sets[kind];
    perf_buffer_set_begin(set, horizon);
    for (const Record *record; (record = perf_buffer_set_peek(set)); perf_buffer_set_pop(set)) {
        if (deadline != G_MAXINT64 && clock_now() > deadline)
            return FALSE;
        events->drained[kind] = record->time;
        if (record->type == PERF_RECORD_LOST)
            note_loss(events, kind, record->cpu, record_lost_count(record), record->time);
        if (record->time > events->start && record->time < events->end)
            translate(events, kind, record);
    }
    events->drained[kind] = MAX(events->drained[kind], horizon);
    return TRUE;
}

void perf_events_enable(PerfEvents *events)
{
    for (const PerfBufferSet *set = events->sets; set < events->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->buffers->len; i++)
            perf_buffer_enable(set->buffers->pdata[i]);
    take_all_chains(events, FALSE);
}

static void add_streams(PerfEvents *events, CtfWriter *writer)
{
    events->stack_stream = ctf_writer_add_stream(writer, STREAM_STACKS, "stacks", 0);
    const GPtrArray *buffers = events->sets[BUFFER_STATE].buffers;
    for (guint i = 0; i < buffers->len; i++) {
        int cpu = perf_buffer_cpu(buffers->pdata[i]);
        g_ptr_array_set_size(events->state_streams, cpu + 1);
        events->state_streams->pdata[cpu] =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", cpu);
    }
}

void perf_events_start(PerfEvents *events, const PerfOutput *output)
{
    add_streams(events, output->writer);
    events->quiet_streams = g_ptr_array_copy(events->state_streams, NULL, NULL);
    events->start = events->block_events.start = output->start;
    events->block_events.symbols = output->symbols;
    events->nested = output->nested;
    events->commands = output->commands;
    events->restricted = output->restricted;
    if (events->plan.scope == SCOPE_PROCESS)
        events->switch_records = switch_records_new(output->thread_table);
    else
        events->sched_events =
            sched_events_new(&events->tracepoints, events->ids, &events->symbols);
    events->sampler =
        sampler_new(&(SamplerContext){output->catalog, events->stack_stream, &events->tracepoints,
                                      events->ids, &events->symbols});
}

void perf_events_adopt(PerfEvents *events, gint32 pid, const GArray *mappings)
{
    sampler_adopt(events->sampler, pid, mappings);
}

void perf_events_renew(PerfEvents *events, gint64 stamp)
{
    g_ptr_array_unref(events->quiet_streams);
    events->quiet_streams = g_ptr_array_copy(events->state_streams, NULL, NULL);
    events->block_events.start = stamp;
    g_hash_table_remove_all(events->block_events.named);
    if (events->sched_events)
        sched_events_renew(events->sched_events);
    sampler_renew(events->sampler);
}

gboolean perf_events_drain(PerfEvents *events, gint64 until)
{
    gint64 horizon = MIN(clock_now() - SETTLING_TIME, until);
    drain(events, BUFFER_STATE, horizon, G_MAXINT64);
    commands_advance(events->commands);
    if (!drain(events, BUFFER_STACK, horizon, clock_now() + STACK_SLICE))
        return TRUE;
    sampler_advance(events->sampler, horizon);
    if (events->restricted)
        restricted_advance(events->restricted, horizon);
    task_ids_forget_ended(events->ids);
    return FALSE;
}

gint64 perf_events_drained(const PerfEvents *events)
{
    return events->drained[BUFFER_STACK];
}

void perf_events_look_at_quiet_cores(const PerfEvents *events, CtfStream *stream)
{
    quiet_cores_look(events->quiet_streams, events->block_events.start,
                     MAX(events->drained[BUFFER_STATE], events->start + 1), stream);
}

void perf_events_stop(PerfEvents *events, gint64 end)
{
    events->end = end;
    for (const PerfBufferSet *set = events->sets; set < events->sets + BUFFER_KINDS; set++)
        for (guint i = 0; i < set->buffers->len; i++)
            perf_buffer_disable(set->buffers->pdata[i]);
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        drain(events, kind, G_MAXINT64, G_MAXINT64);
        const GPtrArray *buffers = events->sets[kind].buffers;
        for (guint i = 0; i < buffers->len; i++) {
            guint64 count = perf_buffer_unreported_loss(buffers->pdata[i]);
            if (count > 0)
                note_loss(events, kind, perf_buffer_cpu(buffers->pdata[i]), count, events->end);
        }
    }
    commands_advance(events->commands);
    sampler_advance(events->sampler, events->end);
}

char *perf_events_describe_new_cpus(const PerfEvents *events)
{
    const GPtrArray *streams = events->state_streams;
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

guint64 perf_events_lost(const PerfEvents *events, BufferKind kind)
{
    return events->lost[kind];
}
