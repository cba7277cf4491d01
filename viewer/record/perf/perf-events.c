#include "perf-events.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bpf-records.h"
#include "bpf-rings.h"
#include "members.h"
#include "quiet-cores.h"
#include "sample-clock.h"
#include "state-readers.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/privileged/cpus.h"
#include "viewer/record/stacks/sampler.h"
#include "viewer/symbols/arch.h"

/* A record is stamped before it is visible. Newer ones wait, so that CPUs merge in order. */
#define SETTLING_TIME (MILLISECOND / 2)

/* How long stacks may keep us from the state buffers. */
#define STACK_SLICE (2 * MILLISECOND)

/* A perf sample takes the room of its whole stack copy, so those buffers are the larger. */
enum { STACK_BUFFER_FACTOR = 4, MAX_STACK_BUFFER = 512 << 20 };

/*
 * A CPU that does nothing but switch fills the largest state buffer in 50 ms, and the least in
 * about 4. On a wide machine few do so at once, and a reader then has a core to itself.
 */
enum { MOST_STATE_BUFFER = 8 << 20, LEAST_STATE_BUFFER = 512 << 10, ALL_STATE_BUFFERS = 32 << 20 };

/* With eBPF they must hold the copies from thousands of threads that reach new code at once. */
enum { ALL_BPF_STACK_BUFFERS = 64 << 20 };

/* The verifier takes no larger offsets. */
enum { MOST_RING = 256 << 20 };

/* A user may lock 8 MiB, and half of one more for each CPU. */
enum { MAX_USER_BUFFER = 512 << 10 };

struct PerfEvents {
    EventPlan plan;
    int nice; /* the recorder's, before the helper raised it */
    Tracepoints tracepoints;
    KernelSymbols *symbols;
    TaskIds *ids;
    GPtrArray *buffers[BUFFER_KINDS];
    GArray *links;    /* the descriptors that keep the eBPF programs attached */
    RuleTable *rules; /* with eBPF */
    Members *members; /* the same */
    BpfRings rings;
    StateReaders *readers;
    PerfBufferSet changes, stacks;
    GPtrArray *stack_buffers; /* by CPU */
    Sampler *sampler;
    NestedThreads *nested;
    Commands *commands;
    Restricted *restricted; /* may be NULL */
    gboolean takes_all_chains;
    BlockEvents block_events;
    GPtrArray *state_streams; /* by CPU */
    GPtrArray *quiet_streams; /* the same, with NULL where the CPU has switched in this chunk */
    CtfStream *stack_stream;
    gint64 start, end;
    gint64 next_period; /* when the samples' period is to change */
    gint64 drained[BUFFER_KINDS];
    guint64 lost[BUFFER_KINDS];
};

EventPlan perf_events_plan(Scope scope, gboolean uses_bpf, StackSizes stacks, int frequency)
{
    return (EventPlan){.scope = scope,
                       .uses_bpf = uses_bpf,
                       .frequency = frequency,
                       .stack_size = stacks.wait & ~(sizeof(guint64) - 1),
                       .deepest_stack = stacks.sample & ~(sizeof(guint64) - 1),
                       .registers = arch.perf_mask};
}

void perf_events_size_buffers(EventPlan *plan, gsize wanted, guint cpus)
{
    gsize size = wanted ? wanted : MOST_STATE_BUFFER;
    while (!wanted && size > LEAST_STATE_BUFFER && size * cpus > ALL_STATE_BUFFERS)
        size /= 2;
    size = plan->scope == SCOPE_PROCESS ? MIN(size, MAX_USER_BUFFER) : size;
    gsize for_stacks = MIN(size * STACK_BUFFER_FACTOR, MAX_STACK_BUFFER);
    while (plan->uses_bpf && !wanted && for_stacks > size &&
           for_stacks * cpus > ALL_BPF_STACK_BUFFERS)
        for_stacks /= 2;
    /* In a PID namespace, only perf gives a task's ids cheaply. */
    plan->ring_size = plan->uses_bpf && !pid_namespace_is_nested() ? MIN(size, MOST_RING) : 0;
    plan->buffer_size[BUFFER_STATE] =
        plan->ring_size && !wanted ? MAX(size / 4, LEAST_STATE_BUFFER / 2) : size;
    plan->buffer_size[BUFFER_STACK] =
        plan->scope == SCOPE_MACHINE ? (gsize)getpagesize() : for_stacks;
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

static PerfBuffer *get_buffer(PerfEvents *events, BufferKind kind, int cpu)
{
    GPtrArray *buffers = events->buffers[kind];
    for (guint i = 0; i < buffers->len; i++)
        if (perf_buffer_cpu(buffers->pdata[i]) == cpu)
            return buffers->pdata[i];
    g_ptr_array_add(buffers, perf_buffer_new(cpu, events->plan.buffer_size[kind]));
    return buffers->pdata[buffers->len - 1];
}

static gboolean take_reply(PerfEvents *events, const Reply *reply, int fd, GError **error)
{
    switch (reply->type) {
    case REPLY_FORMAT:
        return tracepoints_learn(&events->tracepoints, reply->event.source, reply->text, error);
    case REPLY_SYMBOLS:
        events->symbols = kernel_symbols_new(fd);
        return TRUE;
    case REPLY_LINK:
        g_array_append_val(events->links, fd);
        return TRUE;
    case REPLY_RULES:
        bpf_records_describe(&events->tracepoints);
        return (events->rules = rule_table_map(fd, error)) != NULL;
    case REPLY_DOORBELL:
        return bpf_rings_map_doorbell(&events->rings, fd, error);
    case REPLY_RINGS:
        return bpf_rings_map(&events->rings, fd, events->plan.ring_size, reply->cpu, error);
    default:
        return perf_buffer_add_event(get_buffer(events, reply->buffer, (int)reply->cpu), fd,
                                     &reply->event, error);
    }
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

static void close_link(void *fd)
{
    close(*(int *)fd);
}

PerfEvents *perf_events_open(Helper *helper, const EventPlan *plan, Stage *stage, GError **error)
{
    PerfEvents *events = g_new0(PerfEvents, 1);
    events->plan = *plan;
    events->nice = getpriority(PRIO_PROCESS, 0);
    events->ids = task_ids_new();
    events->block_events =
        (BlockEvents){.tracepoints = &events->tracepoints, .named = g_hash_table_new(NULL, NULL)};
    events->links = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(events->links, close_link);
    events->state_streams = g_ptr_array_new();
    events->quiet_streams = g_ptr_array_new();
    events->stack_buffers = g_ptr_array_new();
    events->end = G_MAXINT64;
    perf_buffer_set_init(&events->changes);
    perf_buffer_set_init(&events->stacks);
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        events->buffers[kind] = g_ptr_array_new_with_free_func((GDestroyNotify)perf_buffer_free);

    Request request = {.type = REQUEST_OPEN, .plan = *plan};
    gboolean ok =
        request_events(events, helper, request, stage, error) &&
        (events->buffers[BUFFER_STATE]->len > 0 || fail(error, "no CPU accepted a perf event"));
    events->symbols = events->symbols ? events->symbols : kernel_symbols_new(-1);
    GPtrArray *states = events->buffers[BUFFER_STATE];
    for (guint i = 0, count = states->len; ok && i < count; i++) {
        PerfBuffer *ring = bpf_rings_open(&events->rings, perf_buffer_cpu(states->pdata[i]));
        if (ring)
            g_ptr_array_add(states, ring);
    }
    if (!ok)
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
    g_array_set_size(events->links, 0);
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        g_ptr_array_set_size(events->buffers[kind], 0);
    bpf_rings_clear(&events->rings);
}

void perf_events_free(PerfEvents *events)
{
    if (!events)
        return;
    if (getpriority(PRIO_PROCESS, 0) < events->nice)
        setpriority(PRIO_PROCESS, 0, events->nice);
    g_array_unref(events->links);
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        g_ptr_array_unref(events->buffers[kind]);
    perf_buffer_set_clear(&events->changes);
    perf_buffer_set_clear(&events->stacks);
    g_ptr_array_unref(events->stack_buffers);
    g_ptr_array_unref(events->state_streams);
    g_ptr_array_unref(events->quiet_streams);
    g_hash_table_unref(events->block_events.named);
    sampler_free(events->sampler);
    state_readers_free(events->readers);
    members_free(events->members);
    rule_table_free(events->rules);
    bpf_rings_clear(&events->rings);
    task_ids_free(events->ids);
    kernel_symbols_free(events->symbols);
    g_free(events);
}

const char *perf_events_shortfall(const PerfEvents *events)
{
    if (!arch.perf_mask)
        return "Stacks and the reasons for waits are captured only on x86-64 and aarch64.";
    if (events->plan.scope != SCOPE_PROCESS && kernel_symbols_are_hidden(events->symbols))
        return "/proc/kallsyms shows no addresses, so waits have no reason. It needs root, and "
               "kernel.kptr_restrict below 2.";
    return NULL;
}

static void for_each_buffer(const PerfEvents *events, void (*visit)(PerfBuffer *buffer))
{
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++)
        for (guint i = 0; i < events->buffers[kind]->len; i++)
            visit(events->buffers[kind]->pdata[i]);
}

void perf_events_add_poll_fds(const PerfEvents *events, GArray *fds)
{
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        for (guint i = 0; i < events->buffers[kind]->len; i++) {
            const PerfBuffer *buffer = events->buffers[kind]->pdata[i];
            if (!perf_buffer_is_ring(buffer))
                g_array_append_vals(fds, &(struct pollfd){perf_buffer_fd(buffer), POLLIN, 0}, 1);
        }
    }
    if (events->rings.doorbell)
        g_array_append_vals(fds, &(struct pollfd){events->rings.doorbell, POLLIN, 0}, 1);
}

static void note_loss(PerfEvents *events, BufferKind kind, int cpu, guint64 count, gint64 until)
{
    CtfStream *stream =
        kind == BUFFER_STATE ? events->state_streams->pdata[cpu] : events->stack_stream;
    events->lost[kind] += count;
    if (count > 0)
        ctf_stream_lose(stream, count, events->start, MIN(until, events->end));
}

/* A chain at each switch of the machine has its cost, so it is taken only once it is needed. */
static void take_all_chains(PerfEvents *events, gboolean takes)
{
    const GPtrArray *buffers = events->buffers[BUFFER_STATE];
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

static void observe(PerfEvents *events, const Record *record)
{
    if (events->members && !members_observe(events->members, record))
        return;
    sampler_observe(events->sampler, record);
    nested_threads_observe(events->nested, record);
    if (record_is_programs_exec(record))
        commands_note_exec(events->commands, record->pid, record->time);
    if (events->restricted)
        observe_restricted(events, record);
}

static void drain_states(PerfEvents *events, gint64 horizon)
{
    bpf_rings_answer(&events->rings);
    Losses losses = state_readers_drain(events->readers, events->start, horizon, events->end);
    events->lost[BUFFER_STATE] += losses.states;
    note_loss(events, BUFFER_STACK, 0, losses.stacks, events->drained[BUFFER_STACK]);
    PerfBufferSet *set = &events->changes;
    perf_buffer_set_begin(set, G_MAXINT64);
    for (const Record *record; (record = perf_buffer_set_peek(set)); perf_buffer_set_pop(set))
        observe(events, record);
    events->drained[BUFFER_STATE] = MAX(events->drained[BUFFER_STATE], horizon);
    commands_advance(events->commands);
}

static gboolean is_wanted_sample(const PerfEvents *events, const Record *record)
{
    if (record->source == SOURCE_FILE)
        return TRUE;
    if (record->type != PERF_RECORD_SAMPLE || record->tid <= 0 || record->time <= events->start ||
        record->time >= events->end)
        return FALSE;
    return record->source != SOURCE_WAIT_CHAIN || events->plan.scope != SCOPE_FULL ||
           (events->restricted && restricted_is_unfollowed(events->restricted, record->pid));
}

static void take_sample(PerfEvents *events, const Record *record)
{
    /* The eBPF programs know a process whose fork we have lost. */
    if (events->lost[BUFFER_STATE] > 0 && (record->flags & IS_MEMBER) &&
        members_add(events->members, record->pid))
        sampler_adopt(events->sampler, record->pid);
    PerfBuffer *stacks = events->stack_buffers->pdata[record->cpu];
    sampler_translate(events->sampler, record, stacks ? perf_buffer_peek(stacks) : NULL);
}

/* Returns FALSE if the deadline came first. */
static gboolean drain_stacks(PerfEvents *events, gint64 horizon, gint64 deadline)
{
    enum { BETWEEN_LOOKS_AT_CLOCK = 16 };
    PerfBufferSet *set = &events->stacks;
    guint count = 0;
    perf_buffer_set_begin(set, horizon);
    for (const Record *record; (record = perf_buffer_set_peek(set)); perf_buffer_set_pop(set)) {
        if ((record->stack || ++count % BETWEEN_LOOKS_AT_CLOCK == 0) && clock_now() > deadline)
            return FALSE;
        events->drained[BUFFER_STACK] = record->time;
        if (record->type == PERF_RECORD_LOST)
            note_loss(events, BUFFER_STACK, record->cpu, record_lost_count(record), record->time);
        if (is_wanted_sample(events, record))
            take_sample(events, record);
    }
    events->drained[BUFFER_STACK] = MAX(events->drained[BUFFER_STACK], horizon);
    return TRUE;
}

void perf_events_enable(PerfEvents *events)
{
    for_each_buffer(events, perf_buffer_enable);
    take_all_chains(events, FALSE);
}

static void mark_all_quiet(PerfEvents *events)
{
    g_ptr_array_set_size(events->quiet_streams, 0);
    g_ptr_array_extend(events->quiet_streams, events->state_streams, NULL, NULL);
}

static void add_streams(PerfEvents *events, CtfWriter *writer)
{
    events->stack_stream = ctf_writer_add_stream(writer, STREAM_STACKS, "stacks", 0);
    const GPtrArray *states = events->buffers[BUFFER_STATE],
                    *stacks = events->buffers[BUFFER_STACK];
    for (guint i = 0; i < states->len && !perf_buffer_is_ring(states->pdata[i]); i++) {
        int cpu = perf_buffer_cpu(states->pdata[i]);
        g_ptr_array_set_size(events->state_streams, cpu + 1);
        events->state_streams->pdata[cpu] =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER, "scheduler", cpu);
    }
    mark_all_quiet(events);
    g_ptr_array_set_size(events->stack_buffers, (int)events->state_streams->len);
    for (guint i = 0; i < stacks->len; i++) {
        if ((guint)perf_buffer_cpu(stacks->pdata[i]) >= events->stack_buffers->len)
            continue;
        events->stack_buffers->pdata[perf_buffer_cpu(stacks->pdata[i])] = stacks->pdata[i];
        g_ptr_array_add(events->stacks.buffers, stacks->pdata[i]);
    }
}

void perf_events_start(PerfEvents *events, const PerfOutput *output)
{
    add_streams(events, output->writer);
    events->start = events->block_events.start = output->start;
    events->block_events.symbols = output->symbols;
    events->nested = output->nested;
    events->commands = output->commands;
    events->restricted = output->restricted;
    events->members =
        events->plan.uses_bpf ? members_new(output->is_launched ? getpid() : 0) : NULL;
    StateContext states = {events->buffers[BUFFER_STATE],
                           events->state_streams,
                           events->quiet_streams,
                           &events->tracepoints,
                           events->ids,
                           events->symbols,
                           &events->block_events,
                           events->plan.scope == SCOPE_PROCESS ? output->thread_table : NULL,
                           output->readers};
    events->readers = state_readers_new(&states, &events->changes, &events->stacks);
    events->sampler =
        sampler_new(&(SamplerContext){output->catalog, events->stack_stream, &events->tracepoints,
                                      events->ids, events->symbols, events->rules});
}

void perf_events_adopt(PerfEvents *events, gint32 pid)
{
    if (events->members)
        members_add(events->members, pid);
    sampler_adopt(events->sampler, pid);
}

void perf_events_renew(PerfEvents *events, gint64 stamp)
{
    mark_all_quiet(events);
    events->block_events.start = stamp;
    g_hash_table_remove_all(events->block_events.named);
    state_readers_renew(events->readers);
    sampler_renew(events->sampler);
}

gboolean perf_events_drain(PerfEvents *events, gint64 until)
{
    gint64 now = clock_now(), horizon = MIN(now - SETTLING_TIME, until);
    if (events->plan.uses_bpf && events->plan.frequency > 0 && now >= events->next_period)
        events->next_period =
            now + sample_clock_vary(events->buffers[BUFFER_STACK], (int)events->plan.frequency);
    drain_states(events, horizon);
    if (!drain_stacks(events, horizon, clock_now() + STACK_SLICE))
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
    for_each_buffer(events, perf_buffer_disable);
    drain_states(events, G_MAXINT64);
    drain_stacks(events, G_MAXINT64, G_MAXINT64);
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
        for (guint i = 0; i < events->buffers[kind]->len; i++) {
            const PerfBuffer *buffer = events->buffers[kind]->pdata[i];
            note_loss(events, kind, perf_buffer_cpu(buffer), perf_buffer_unreported_loss(buffer),
                      end);
        }
    }
    sampler_advance(events->sampler, end);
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
