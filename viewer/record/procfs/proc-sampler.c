#include "proc-sampler.h"

#include <string.h>
#include <unistd.h>

#include "lock-owners.h"
#include "viewer/format/pattern.h"
#include "viewer/format/stops.h"
#include "viewer/record/clock.h"
#include "viewer/record/stacks/maps.h"
#include "viewer/record/stacks/system-call.h"
#include "viewer/record/stacks/unwind/unwind.h"
#include "viewer/symbols/kernel-chain.h"

/* A program that maps and unmaps data all the time must not have its maps read at each look. */
#define MAPS_PERIOD (50 * MILLISECOND)

enum { NO_CALL = -1 };

/* One process, up to its next exec. */
typedef struct {
    int memory;
    guint64 stack_start, size; /* as of the last reading of its maps */
    gint64 maps_time;
} Process;

typedef struct {
    ProcSystemCall state;
    guint32 stack;
} LastStack;

struct ProcSampler {
    Catalog *catalog;
    Helper *helper;
    Endpoints *endpoints;
    AddressSpaces *spaces;
    GHashTable *processes;   /* by pid */
    GHashTable *last_stacks; /* by tid: its last stack that held still */
    gboolean lacks_kernel_stacks;
    gsize stack_size;
    guint8 stack[];
};

static void process_free(void *data)
{
    Process *process = data;
    if (process->memory >= 0)
        close(process->memory);
    g_free(process);
}

ProcSampler *proc_sampler_new(Catalog *catalog, Helper *helper, Endpoints *endpoints,
                              gsize stack_size)
{
    ProcSampler *sampler = g_malloc(sizeof *sampler + stack_size);
    *sampler = (ProcSampler){.catalog = catalog,
                             .helper = helper,
                             .endpoints = endpoints,
                             .spaces = address_spaces_new(catalog, FALSE),
                             .processes = g_hash_table_new_full(NULL, NULL, NULL, process_free),
                             .last_stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .lacks_kernel_stacks = !helper && geteuid() != 0,
                             .stack_size = arch.perf_mask ? stack_size : 0};
    return sampler;
}

void proc_sampler_free(ProcSampler *sampler)
{
    if (!sampler)
        return;
    g_hash_table_unref(sampler->processes);
    g_hash_table_unref(sampler->last_stacks);
    address_spaces_free(sampler->spaces);
    g_free(sampler);
}

void proc_sampler_renew(ProcSampler *sampler)
{
    g_hash_table_remove_all(sampler->last_stacks);
    address_spaces_renew(sampler->spaces);
    endpoints_renew(sampler->endpoints);
}

void proc_sampler_forget(ProcSampler *sampler, gint32 tid)
{
    g_hash_table_remove(sampler->last_stacks, GINT_TO_POINTER(tid));
    if (g_hash_table_remove(sampler->processes, GINT_TO_POINTER(tid)))
        address_spaces_drop(sampler->spaces, tid);
}

static gboolean read_system_call(const ProcSampler *sampler, gint32 tid, ProcSystemCall *state)
{
    g_autofree char *text = helper_read(sampler->helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = tid});
    /* A 32-bit program has other numbers for its calls, so it is left out. */
    return proc_parse_system_call(text, state) &&
           (state->stack_pointer > G_MAXUINT32 || state->program_counter > G_MAXUINT32);
}

static gboolean is_same_call(const ProcSystemCall *a, const ProcSystemCall *b)
{
    return a->number == b->number && a->arguments[0] == b->arguments[0] &&
           a->stack_pointer == b->stack_pointer && a->program_counter == b->program_counter;
}

static void read_maps(ProcSampler *sampler, const Process *process, gint32 pid, gint32 tid)
{
    g_autoptr(GArray) mappings = maps_read(sampler->catalog, sampler->helper, pid, tid);
    address_spaces_adopt(sampler->spaces, pid, mappings);
    address_space_watch(address_spaces_find(sampler->spaces, pid), process->memory);
}

static const Process *find_process(ProcSampler *sampler, gint32 pid, gint32 tid,
                                   const ProcStat *stat, const ProcSystemCall *state)
{
    Process *process = g_hash_table_lookup(sampler->processes, GINT_TO_POINTER(pid));
    if (!process || process->stack_start != stat->stack_start) {
        proc_sampler_forget(sampler, pid);
        process = g_new(Process, 1);
        *process =
            (Process){.memory = helper_open(sampler->helper, (TaskQuery){TASK_MEMORY, .tid = tid}),
                      .stack_start = stat->stack_start};
        g_hash_table_insert(sampler->processes, GINT_TO_POINTER(pid), process);
    }
    const AddressSpace *space = address_spaces_find(sampler->spaces, pid);
    gboolean is_mapped = space && address_space_find_mapping(space, state->program_counter);
    if (!space || (process->size != stat->size &&
                   (!is_mapped || clock_now() - process->maps_time >= MAPS_PERIOD))) {
        read_maps(sampler, process, pid, tid);
        process->size = stat->size;
        process->maps_time = clock_now();
    }
    return process;
}

static Machine machine_at(const ProcSystemCall *state)
{
    Machine machine = {.stack_base = state->stack_pointer};
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        machine.registers[arch.arguments[i]] = state->arguments[i];
    machine.registers[arch.stack_pointer] = state->stack_pointer;
    machine.registers[arch.program_counter] = state->program_counter;
    return machine;
}

/* A stack that changed under us is of no use. The last one from just that place may stand in. */
static guint32 find_stack(ProcSampler *sampler, AddressSpace *space, gint32 tid,
                          const ProcSystemCall *state, const Machine *machine)
{
    ProcSystemCall after;
    LastStack *last = g_hash_table_lookup(sampler->last_stacks, GINT_TO_POINTER(tid));
    if (!read_system_call(sampler, tid, &after) || !is_same_call(state, &after))
        return last && is_same_call(state, &last->state) ? last->stack : 0;
    LastStack found = {
        *state, unwind(sampler->catalog, space, *machine, (StackSample){.time = clock_now()})};
    g_hash_table_insert(sampler->last_stacks, GINT_TO_POINTER(tid),
                        g_memdup2(&found, sizeof found));
    return found.stack;
}

/* Without an offset, or a suffix of the compiler's. It lasts as long as the process. */
static const char *intern_function(char *name)
{
    name[strcspn(name, ".+\n")] = '\0';
    return g_intern_string(name);
}

/* Root may see the whole chain, in lines such as "[<0>] do_futex+0x1c/0x90". */
static guint32 find_kernel_stack(ProcSampler *sampler, gint32 tid)
{
    g_autofree char *text =
        sampler->lacks_kernel_stacks
            ? NULL
            : helper_read(sampler->helper, (TaskQuery){TASK_KERNEL_STACK, .tid = tid});
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "] ", CHAIN_MAX + 1);
    guint32 locations[CHAIN_MAX];
    int count = 0;
    for (; parts[count] && parts[count + 1]; count++)
        locations[count] =
            catalog_named_location(sampler->catalog, intern_function(parts[count + 1]));
    return catalog_stack(sampler->catalog, locations, count);
}

/* The kernel function in which the thread waits, or "". */
static const char *read_wait_channel(const ProcSampler *sampler, gint32 tid)
{
    g_autofree char *name =
        helper_read(sampler->helper, (TaskQuery){TASK_WAIT_CHANNEL, .tid = tid});
    return !name || g_ascii_isdigit(*name) ? "" : intern_function(name);
}

static guint32 chain_of_one(const ProcSampler *sampler, const char *name)
{
    if (!*name)
        return 0;
    return catalog_stack(sampler->catalog,
                         &(guint32){catalog_named_location(sampler->catalog, name)}, 1);
}

/* cgroup v1 freezes a thread within these interruptible sleeps, and it then shows as 'D'. */
static gboolean freezes_in_place(const char *channel)
{
    static const char *const sleeps[] = {"*futex*wait*", "*nanosleep*", "do_sigtimedwait",
                                         "unix_stream_*"};
    for (gsize i = 0; i < G_N_ELEMENTS(sleeps); i++)
        if (pattern_matches(sleeps[i], channel))
            return TRUE;
    return FALSE;
}

/* One of stops.h, or NULL. `stat` is as old as the round, so a state that matters is read again. */
static const char *find_stop(gint32 tid, const ProcStat *stat, const char *channel)
{
    const char *stop = stat->state == 'T'                                ? CALL_STOPPED_BY_SIGNAL
                       : stat->state == 't'                              ? CALL_STOPPED_BY_DEBUGGER
                       : stat->state == 'D' && freezes_in_place(channel) ? CALL_STOPPED_BY_FREEZER
                                                                         : NULL;
    ProcStat now;
    return stop && proc_read_stat(tid, &now) && now.state == stat->state
               ? stop
               : stop_in_function(channel);
}

/*
 * Only a fault blocks outside a system call. A timed wait that was broken off goes on in another.
 */
static const char *name_call(const ProcSystemCall *state, const char *channel)
{
    const char *call =
        state->number == NO_CALL ? CALL_FAULT : system_call_native_name(state->number);
    return g_str_equal(call, "restart_syscall") && strstr(channel, "futex") ? "futex" : call;
}

static guint32 find_object(ProcSampler *sampler, AddressSpace *space, gint32 tid, Awaited awaited)
{
    if (awaited.futex)
        return address_spaces_futex(sampler->spaces, space, awaited.futex);
    if (awaited.descriptor < 0)
        return 0;
    g_autofree char *name = helper_read(
        sampler->helper, (TaskQuery){TASK_DESCRIPTOR, tid, .descriptor = awaited.descriptor});
    if (name)
        endpoints_note_wait(sampler->endpoints, address_space_pid(space), name);
    return address_spaces_named_descriptor(sampler->spaces, space, awaited.descriptor,
                                           name ? name : "");
}

/*
 * It is read apart from the call and may be of a later wait, so only where the call leaves doubt.
 */
static guint32 find_chain(ProcSampler *sampler, gint32 tid, const char *call, const char *channel)
{
    static const char *const self_explanatory[] = {"futex", "nanosleep", "clock_nanosleep",
                                                   CALL_FAULT, NULL};
    if (g_strv_contains(self_explanatory, call) || call_is_stop(call))
        return 0;
    guint32 chain = find_kernel_stack(sampler, tid);
    return chain ? chain : chain_of_one(sampler, channel);
}

guint32 proc_sampler_find_site(ProcSampler *sampler, gint32 pid, gint32 tid, const ProcStat *stat)
{
    ProcSystemCall state;
    Site site = {0};
    gboolean has_state = read_system_call(sampler, tid, &state);
    const char *channel = read_wait_channel(sampler, tid), *stop = find_stop(tid, stat, channel);
    if (!has_state) {
        /* Where tracing is forbidden, as by Yama, the wait channel can still be read. */
        site.kernel_stack = chain_of_one(sampler, stop ? stop : channel);
        return site.kernel_stack ? catalog_site(sampler->catalog, &site, stop ? stop : "") : 0;
    }
    /* A stopped thread still shows the call that it was in. */
    const char *call = stop ? stop : name_call(&state, channel);
    Machine machine = machine_at(&state);
    if (sampler->stack_size) {
        const Process *process = find_process(sampler, pid, tid, stat, &state);
        ssize_t size =
            pread(process->memory, sampler->stack, sampler->stack_size, (off_t)state.stack_pointer);
        machine.stack = sampler->stack;
        machine.stack_size = MAX(size, 0);
        AddressSpace *space = address_spaces_find(sampler->spaces, pid);
        site.stack = find_stack(sampler, space, tid, &state, &machine);
        if (address_space_is_outdated(space, process->memory)) {
            g_hash_table_remove_all(sampler->last_stacks);
            read_maps(sampler, process, pid, tid);
            site.stack = find_stack(sampler, space, tid, &state, &machine);
        }
        TracedCall traced = system_call_gather(&machine);
        Awaited awaited = system_call_describe(call, &traced, &site);
        site.object = find_object(sampler, space, tid, awaited);
        gint32 joined =
            awaited.futex ? lock_owners_find_joined(tid, awaited.futex, site.operation, site.value)
                          : 0;
        site.value = joined ? (guint32)joined : site.value;
    }
    /* The catalog tells sites apart by all but their call. */
    site.kernel_stack = find_chain(sampler, tid, call, channel);
    if (!site.kernel_stack)
        site.kernel_stack = chain_of_one(sampler, call);
    return catalog_site(sampler->catalog, &site, call);
}
