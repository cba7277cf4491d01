#include "events.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpus.h"
#include "sources.h"
#include "tracefs.h"

static size_t mapping_size(const Events *events, BufferKind kind)
{
    return events->plan.buffer_size[kind] + sysconf(_SC_PAGESIZE);
}

static void events_clear(Events *events)
{
    for (int cpu = 0; cpu < events->cpu_count; cpu++) {
        for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++) {
            const BufferOwner *owner = &events->buffers[cpu][kind];
            if (owner->mapping)
                munmap(owner->mapping, mapping_size(events, kind));
            if (owner->fd)
                close(owner->fd);
        }
    }
    free(events->buffers);
    tracer_free(events->tracer);
    *events = (Events){0};
}

static bool send_formats(Events *events, const Channel *channel, int tracefs)
{
    for (SourceId id = 0; id < SOURCES; id++) {
        if (sources[id].attributes.type != PERF_TYPE_TRACEPOINT)
            continue;
        Reply reply = {.type = REPLY_FORMAT, .event.source = id};
        uint64_t number =
            tracefs_read_format(tracefs, sources[id].name, reply.text, sizeof reply.text);
        if (!number && sources[id].is_optional)
            continue;
        if (!number)
            return channel_give_up(channel, STAGE_TRACEFS, "cannot read the tracepoint %s",
                                   sources[id].name);
        events->tracepoint_ids[id] = number;
        if (!channel_send(channel, &reply, -1))
            return false;
    }
    return true;
}

static bool learn_tracepoints(Events *events, const Channel *channel)
{
    int tracefs = tracefs_open(false);
    if (tracefs < 0)
        return channel_give_up(channel, STAGE_TRACEFS, "cannot read tracefs");
    bool ok = send_formats(events, channel, tracefs);
    close(tracefs);
    return ok;
}

/* /proc/kallsyms shows addresses only if a privileged process opened it. */
static bool send_symbols(const Channel *channel)
{
    int symbols = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (symbols < 0)
        return true;
    bool ok = channel_send(channel, &(Reply){.type = REPLY_SYMBOLS}, symbols);
    close(symbols);
    return ok;
}

static int open_event(struct perf_event_attr *attributes, pid_t task, int cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EINVAL || !attributes->build_id)
        return fd;
    /* Before Linux 5.12, a mapping's record can only have its inode. */
    attributes->build_id = 0;
    return (int)syscall(SYS_perf_event_open, attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool send_event(const Channel *channel, SourceId id, BufferKind kind, int cpu,
                       const struct perf_event_attr *attributes, int fd)
{
    Reply reply = {.type = REPLY_EVENT,
                   .buffer = kind,
                   .cpu = cpu,
                   .event = {id, attributes->enable_on_exec, attributes->sample_type}};
    return channel_send(channel, &reply, fd);
}

/*
 * A perf buffer belongs to an event that outlives every thread of the program. The first to map it
 * pays for it against the locked-memory limit, from which root is exempt. Some kernels charge a
 * second mapping too, so without privileges the recorder's is the only one.
 */
static bool open_buffer(Events *events, const Channel *channel, int cpu, BufferKind kind)
{
    struct perf_event_attr attributes =
        source_attributes(&sources[SOURCE_BUFFER], 0, &events->plan);
    attributes.watermark = 1;
    attributes.wakeup_watermark = (uint32_t)(events->plan.buffer_size[kind] / 4);
    int fd =
        open_event(&attributes, events->plan.scope == SCOPE_PROCESS ? channel->recorder : -1, cpu);
    if (fd < 0 && errno == ENODEV)
        return true; /* The CPU is offline. */
    if (fd < 0)
        return channel_give_up(channel, STAGE_EVENTS, "cannot open perf events");
    void *mapping =
        events->plan.scope == SCOPE_PROCESS
            ? NULL
            : mmap(NULL, mapping_size(events, kind), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping != MAP_FAILED) {
        events->buffers[cpu][kind] = (BufferOwner){fd, mapping};
        return send_event(channel, SOURCE_BUFFER, kind, cpu, &attributes, fd);
    }
    channel_give_up(channel, STAGE_MEMORY,
                    "cannot lock memory for the kernel's buffers (try a smaller --buffer-size)");
    close(fd);
    return false;
}

/* `task` is -1 for every task. */
static bool add_source(const Events *events, const Channel *channel, SourceId id, pid_t task,
                       int cpu)
{
    const Source *source = &sources[id];
    struct perf_event_attr attributes =
        source_attributes(source, events->tracepoint_ids[id], &events->plan);
    attributes.enable_on_exec = task == channel->recorder;
    int fd = open_event(&attributes, task, cpu);
    if (fd < 0 && errno == ESRCH)
        return true; /* The thread has ended. */
    bool ok = (fd >= 0 &&
               (!source->filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, source->filter) == 0) &&
               ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->buffers[cpu][source->buffer].fd) == 0 &&
               (!events->tracer || tracer_take_event(events->tracer, id, cpu, fd))) ||
              channel_give_up(channel, STAGE_EVENTS, "cannot open the perf event %s", source->name);
    ok = ok && send_event(channel, id, source->buffer, cpu, &attributes, fd);
    if (fd >= 0)
        close(fd);
    return ok;
}

/*
 * The kernel may swap the recorder's events with a child's, if all were inherited. That child's
 * exec would use up enable_on_exec for every later one. An event that is not inherited forbids it.
 */
static bool pin_events(const Events *events, const Channel *channel, pid_t task)
{
    int cpu = 0;
    while (cpu < events->cpu_count && !events->buffers[cpu][BUFFER_STATE].fd)
        cpu++;
    return task != channel->recorder || cpu == events->cpu_count ||
           add_source(events, channel, SOURCE_BUFFER, task, cpu);
}

static bool add_sources(const Events *events, const Channel *channel, pid_t task)
{
    if (!pin_events(events, channel, task))
        return false;
    for (int cpu = 0; cpu < events->cpu_count; cpu++) {
        for (SourceId id = 0; id < SOURCES; id++) {
            const Source *source = &sources[id];
            if (events->buffers[cpu][source->buffer].fd &&
                source->attributes.inherit == (task > 0) &&
                source_is_wanted(source, &events->plan) &&
                (!source->is_optional || events->tracepoint_ids[id]) &&
                !add_source(events, channel, id, task, cpu))
                return false;
        }
    }
    return true;
}

/*
 * Among thousands of runnable threads, the recorder would get no core until its buffers had
 * overflowed. What it starts has the usual priority, and one that the user has chosen stays.
 */
static void favour_recorder(pid_t recorder)
{
    enum { NICE = -20 };
    if (sched_getscheduler(recorder) >= 0 &&
        (sched_getscheduler(recorder) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
        getpriority(PRIO_PROCESS, recorder) == 0 &&
        sched_setscheduler(recorder, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0}) ==
            0)
        setpriority(PRIO_PROCESS, recorder, NICE);
}

bool events_open(Events *events, const Channel *channel, const EventPlan *plan)
{
    Cpus online = cpus_online();
    int count = MAX(cpus_end(&online), (int)sysconf(_SC_NPROCESSORS_CONF));
    events_clear(events);
    events->plan = *plan;
    events->buffers = calloc(count, sizeof *events->buffers);
    if (!events->buffers)
        return channel_give_up(channel, STAGE_START, "cannot allocate memory");
    events->cpu_count = count;

    if (plan->scope != SCOPE_PROCESS && !send_symbols(channel))
        return false;
    if (plan->uses_bpf ? !(events->tracer = tracer_load(channel, plan))
                       : plan->scope != SCOPE_PROCESS && !learn_tracepoints(events, channel))
        return false;
    for (int cpu = 0; cpu < count; cpu++) {
        /*
         * A task's event opens even on an absent CPU, but the locked-memory limit counts online
         * ones.
         */
        if (plan->scope == SCOPE_PROCESS && !cpus_have(&online, cpu))
            continue;
        for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++)
            if (!open_buffer(events, channel, cpu, kind))
                return false;
    }
    if (!add_sources(events, channel, -1))
        return false;
    if (plan->scope != SCOPE_PROCESS)
        favour_recorder(channel->recorder);
    return true;
}

bool events_follow(Events *events, const Channel *channel, pid_t tid)
{
    pid_t task = tid > 0 ? tid : channel->recorder;
    if (!events->tracer)
        return add_sources(events, channel, task);
    return tracer_add_member(events->tracer, task, tid <= 0) ||
           channel_give_up(channel, STAGE_EVENTS, "cannot follow process %d", task);
}

void events_seal(Events *events)
{
    tracer_free(events->tracer);
    events->tracer = NULL;
}
