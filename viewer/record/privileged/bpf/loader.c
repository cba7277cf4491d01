#include "loader.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "records.h"
#include "viewer/record/privileged/cpus.h"

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_NAMESPACE_INODE 0xeffffffcU

/* The compiled scheduler.bpf.c. */
extern const unsigned char bpf_object_bytes[];
extern const size_t bpf_object_size;

struct Tracer {
    struct bpf_object *object;
    volatile uint8_t *members;
};

static struct bpf_map *find_map(const Tracer *tracer, const char *name)
{
    return bpf_object__find_map_by_name(tracer->object, name);
}

static bool configure(const Tracer *tracer, const EventPlan *plan)
{
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) < 0)
        return false;
    TracerSettings settings = {
        .pid_namespace = namespace.st_ino == INITIAL_NAMESPACE_INODE ? 0 : namespace.st_ino,
        .is_for_machine = plan->scope == SCOPE_MACHINE,
        .wait_copy = MIN(plan->stack_size, MOST_COPIED_BYTES),
        .sample_copy = MIN(plan->deepest_stack, MOST_COPIED_BYTES),
        .uses_rings = plan->ring_size > 0,
        .ring_size = MAX(plan->ring_size, sizeof(RingControl))};
    Cpus online = cpus_online();
    return bpf_map__set_initial_value(find_map(tracer, ".rodata.settings"), &settings,
                                      sizeof settings) == 0 &&
           bpf_map__set_max_entries(find_map(tracer, "scratches"), cpus_end(&online)) == 0 &&
           bpf_map__set_max_entries(find_map(tracer, "rings"), cpus_end(&online)) == 0 &&
           bpf_map__set_value_size(find_map(tracer, "rings"),
                                   sizeof(RingControl) + settings.ring_size) == 0;
}

/* A member's bytes are written one by one, since the programs may be writing their neighbours. */
static bool map_members(Tracer *tracer)
{
    void *members = mmap(NULL, MOST_PIDS, PROT_READ | PROT_WRITE, MAP_SHARED,
                         bpf_map__fd(find_map(tracer, "members")), 0);
    tracer->members = members == MAP_FAILED ? NULL : members;
    return tracer->members != NULL;
}

static bool attach(const Tracer *tracer, const Channel *channel)
{
    struct bpf_program *program;
    bpf_object__for_each_program(program, tracer->object)
    {
        if (bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT)
            continue;
        struct bpf_link *link = bpf_program__attach(program);
        if (!link && errno == ENOENT && strcmp(bpf_program__name(program), "cvviz_resume") == 0)
            continue;
        if (!link)
            return channel_give_up(channel, STAGE_EVENTS, "cannot attach eBPF to %s",
                                   bpf_program__section_name(program));
        bool ok = channel_send(channel, &(Reply){.type = REPLY_LINK}, bpf_link__fd(link));
        bpf_link__destroy(link);
        if (!ok)
            return false;
    }
    const struct bpf_map *rings = find_map(tracer, "rings");
    return channel_send(channel, &(Reply){.type = REPLY_RULES},
                        bpf_map__fd(find_map(tracer, "rules"))) &&
           channel_send(channel, &(Reply){.type = REPLY_DOORBELL},
                        bpf_map__fd(find_map(tracer, "doorbell"))) &&
           channel_send(channel, &(Reply){.type = REPLY_RINGS, .cpu = bpf_map__max_entries(rings)},
                        bpf_map__fd(rings));
}

Tracer *tracer_load(const Channel *channel, const EventPlan *plan)
{
    Tracer *tracer = calloc(1, sizeof *tracer);
    libbpf_set_print(NULL);
    bool is_loaded =
        tracer &&
        (tracer->object = bpf_object__open_mem(bpf_object_bytes, bpf_object_size, NULL)) &&
        configure(tracer, plan) && bpf_object__load(tracer->object) == 0 && map_members(tracer);
    if (is_loaded ? attach(tracer, channel)
                  : channel_give_up(channel, STAGE_EVENTS,
                                    "the kernel does not load our eBPF programs, which need root, "
                                    "BTF and Linux 6.1"))
        return tracer;
    tracer_free(tracer);
    return NULL;
}

void tracer_free(Tracer *tracer)
{
    if (!tracer)
        return;
    if (tracer->members)
        munmap((void *)tracer->members, MOST_PIDS);
    bpf_object__close(tracer->object);
    free(tracer);
}

bool tracer_take_event(Tracer *tracer, SourceId source, int cpu, int fd)
{
    if (source == SOURCE_BPF_CLOCK)
        return ioctl(fd, PERF_EVENT_IOC_SET_BPF,
                     bpf_program__fd(
                         bpf_object__find_program_by_name(tracer->object, "cvviz_sample"))) == 0;
    return (source != SOURCE_BPF_STATES && source != SOURCE_BPF_STACKS) ||
           bpf_map__update_elem(
               find_map(tracer, source == SOURCE_BPF_STATES ? "state_buffers" : "stack_buffers"),
               &cpu, sizeof cpu, &fd, sizeof fd, BPF_ANY) == 0;
}

bool tracer_add_member(Tracer *tracer, pid_t pid, bool is_launcher)
{
    errno = ESRCH;
    if (pid <= 0 || pid >= MOST_PIDS)
        return false;
    if (tracer->members[pid] == MEMBERSHIP_NONE)
        tracer->members[pid] = is_launcher ? MEMBERSHIP_LAUNCHER : MEMBERSHIP_FULL;
    return true;
}
