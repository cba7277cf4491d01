#include "proc-sampler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "joins.h"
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
} View;

/* What /proc/TID/syscall says. */
typedef struct {
    gint64 number;
    guint64 arguments[ARCH_ARGUMENTS], stack_pointer, program_counter;
} Halt;

typedef struct {
    Halt halt;
    guint32 stack;
} Memory;

struct ProcSampler {
    Catalog *catalog;
    Helper *helper;
    AddressSpaces *address_spaces;
    GHashTable *views;    /* by pid */
    GHashTable *memories; /* by tid: its last stack that held still */
    gboolean lacks_kernel_stacks;
    gsize stack_size;
    guint8 stack[];
};

static void view_free(void *data)
{
    View *view = data;
    if (view->memory >= 0)
        close(view->memory);
    g_free(view);
}

ProcSampler *proc_sampler_new(Catalog *catalog, Helper *helper, gsize stack_size)
{
    ProcSampler *proc_sampler = g_malloc(sizeof *proc_sampler + stack_size);
    *proc_sampler = (ProcSampler){.catalog = catalog,
                                  .helper = helper,
                                  .address_spaces = address_spaces_new(catalog, FALSE),
                                  .views = g_hash_table_new_full(NULL, NULL, NULL, view_free),
                                  .memories = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                  .lacks_kernel_stacks = !helper && geteuid() != 0,
                                  .stack_size = arch.perf_mask ? stack_size : 0};
    return proc_sampler;
}

void proc_sampler_free(ProcSampler *proc_sampler)
{
    if (!proc_sampler)
        return;
    g_hash_table_unref(proc_sampler->views);
    g_hash_table_unref(proc_sampler->memories);
    address_spaces_free(proc_sampler->address_spaces);
    g_free(proc_sampler);
}

void proc_sampler_renew(ProcSampler *proc_sampler)
{
    g_hash_table_remove_all(proc_sampler->memories);
    address_spaces_renew(proc_sampler->address_spaces);
}

void proc_sampler_forget(ProcSampler *proc_sampler, gint32 tid)
{
    g_hash_table_remove(proc_sampler->memories, GINT_TO_POINTER(tid));
    if (g_hash_table_remove(proc_sampler->views, GINT_TO_POINTER(tid)))
        address_spaces_drop(proc_sampler->address_spaces, tid);
}

/* The number, six arguments unless it is NO_CALL, and two registers. Or else "running". */
static gboolean read_halt(const ProcSampler *proc_sampler, gint32 tid, Halt *halt)
{
    enum { ALL_ARGUMENTS = 6 };
    g_autofree char *text =
        helper_read(proc_sampler->helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = tid});
    char *cursor = text;
    *halt = (Halt){.number = text ? strtoll(text, &cursor, 10) : 0};
    if (cursor == text)
        return FALSE;
    for (int i = 0; halt->number >= 0 && i < ALL_ARGUMENTS; i++) {
        guint64 value = strtoull(cursor, &cursor, 16);
        if (i < ARCH_ARGUMENTS)
            halt->arguments[i] = value;
    }
    halt->stack_pointer = strtoull(cursor, &cursor, 16);
    halt->program_counter = strtoull(cursor, &cursor, 16);
    /* A 32-bit program has other numbers for its calls. */
    return halt->stack_pointer > G_MAXUINT32 || halt->program_counter > G_MAXUINT32;
}

static gboolean is_same_halt(const Halt *a, const Halt *b)
{
    return a->number == b->number && a->arguments[0] == b->arguments[0] &&
           a->stack_pointer == b->stack_pointer && a->program_counter == b->program_counter;
}

static void read_maps(ProcSampler *proc_sampler, const View *view, gint32 pid, gint32 tid)
{
    g_autoptr(GArray) mappings = maps_read(proc_sampler->catalog, proc_sampler->helper, pid, tid);
    address_spaces_adopt(proc_sampler->address_spaces, pid, mappings);
    address_space_watch(address_spaces_find(proc_sampler->address_spaces, pid), view->memory);
}

static const View *find_view(ProcSampler *proc_sampler, gint32 pid, gint32 tid,
                             const ProcStat *stat, const Halt *halt)
{
    View *view = g_hash_table_lookup(proc_sampler->views, GINT_TO_POINTER(pid));
    if (!view || view->stack_start != stat->stack_start) {
        proc_sampler_forget(proc_sampler, pid);
        view = g_new(View, 1);
        *view = (View){.memory =
                           helper_open(proc_sampler->helper, (TaskQuery){TASK_MEMORY, .tid = tid}),
                       .stack_start = stat->stack_start};
        g_hash_table_insert(proc_sampler->views, GINT_TO_POINTER(pid), view);
    }
    const AddressSpace *space = address_spaces_find(proc_sampler->address_spaces, pid);
    gboolean is_mapped = space && address_space_find_mapping(space, halt->program_counter);
    if (!space || (view->size != stat->size &&
                   (!is_mapped || clock_now() - view->maps_time >= MAPS_PERIOD))) {
        read_maps(proc_sampler, view, pid, tid);
        view->size = stat->size;
        view->maps_time = clock_now();
    }
    return view;
}

static Machine machine_at(const Halt *halt)
{
    Machine machine = {.stack_base = halt->stack_pointer};
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        machine.registers[arch.arguments[i]] = halt->arguments[i];
    machine.registers[arch.stack_pointer] = halt->stack_pointer;
    machine.registers[arch.program_counter] = halt->program_counter;
    return machine;
}

/* A stack that changed under us is of no use. The last one from just that place may stand in. */
static guint32 find_stack(ProcSampler *proc_sampler, const AddressSpace *space, gint32 tid,
                          const Halt *halt, const Machine *machine)
{
    Halt after;
    Memory *memory = g_hash_table_lookup(proc_sampler->memories, GINT_TO_POINTER(tid));
    if (!read_halt(proc_sampler, tid, &after) || !is_same_halt(halt, &after))
        return memory && is_same_halt(halt, &memory->halt) ? memory->stack : 0;
    Memory found = {*halt, unwind(proc_sampler->catalog, space, *machine, NULL)};
    g_hash_table_insert(proc_sampler->memories, GINT_TO_POINTER(tid),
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
static guint32 find_kernel_stack(ProcSampler *proc_sampler, gint32 tid)
{
    g_autofree char *text =
        proc_sampler->lacks_kernel_stacks
            ? NULL
            : helper_read(proc_sampler->helper, (TaskQuery){TASK_KERNEL_STACK, .tid = tid});
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "] ", CHAIN_MAX + 1);
    guint32 locations[CHAIN_MAX];
    int count = 0;
    for (; parts[count] && parts[count + 1]; count++)
        locations[count] =
            catalog_named_location(proc_sampler->catalog, intern_function(parts[count + 1]));
    return catalog_stack(proc_sampler->catalog, locations, count);
}

/* The kernel function in which the thread waits, or "". */
static const char *read_wait_channel(const ProcSampler *proc_sampler, gint32 tid)
{
    g_autofree char *name =
        helper_read(proc_sampler->helper, (TaskQuery){TASK_WAIT_CHANNEL, .tid = tid});
    return !name || g_ascii_isdigit(*name) ? "" : intern_function(name);
}

static guint32 chain_of_one(const ProcSampler *proc_sampler, const char *name)
{
    if (!*name)
        return 0;
    return catalog_stack(proc_sampler->catalog,
                         &(guint32){catalog_named_location(proc_sampler->catalog, name)}, 1);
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

/* Only a fault blocks outside a system call. A timed wait that was broken off goes on in another.
 */
static const char *name_call(const Halt *halt, const char *channel)
{
    const char *call = halt->number == NO_CALL ? CALL_FAULT : system_call_name(halt->number);
    return g_str_equal(call, "restart_syscall") && strstr(channel, "futex") ? "futex" : call;
}

static guint32 find_object(ProcSampler *proc_sampler, AddressSpace *space, gint32 tid,
                           Awaited awaited)
{
    if (awaited.futex)
        return address_spaces_futex(proc_sampler->address_spaces, space, awaited.futex);
    if (awaited.descriptor < 0)
        return 0;
    g_autofree char *name = helper_read(
        proc_sampler->helper, (TaskQuery){TASK_DESCRIPTOR, tid, .descriptor = awaited.descriptor});
    return address_spaces_named_descriptor(proc_sampler->address_spaces, space, awaited.descriptor,
                                           name ? name : "");
}

/* It is read apart from the call and may be of a later wait, so only where the call leaves doubt.
 */
static guint32 find_chain(ProcSampler *proc_sampler, gint32 tid, const char *call,
                          const char *channel)
{
    static const char *const telling[] = {"futex", "nanosleep", "clock_nanosleep", CALL_FAULT,
                                          NULL};
    if (g_strv_contains(telling, call) || call_is_stop(call))
        return 0;
    guint32 chain = find_kernel_stack(proc_sampler, tid);
    return chain ? chain : chain_of_one(proc_sampler, channel);
}

guint32 proc_sampler_find_site(ProcSampler *proc_sampler, gint32 pid, gint32 tid,
                               const ProcStat *stat)
{
    Halt halt;
    Site site = {0};
    gboolean has_halt = read_halt(proc_sampler, tid, &halt);
    const char *channel = read_wait_channel(proc_sampler, tid),
               *stop = find_stop(tid, stat, channel);
    if (!has_halt) {
        /* Where tracing is forbidden, as by Yama, the wait channel can still be read. */
        site.kernel_stack = chain_of_one(proc_sampler, stop ? stop : channel);
        return site.kernel_stack ? catalog_site(proc_sampler->catalog, &site, stop ? stop : "") : 0;
    }
    /* A stopped thread still shows the call that it was in. */
    const char *call = stop ? stop : name_call(&halt, channel);
    Machine machine = machine_at(&halt);
    if (proc_sampler->stack_size) {
        const View *view = find_view(proc_sampler, pid, tid, stat, &halt);
        ssize_t size = pread(view->memory, proc_sampler->stack, proc_sampler->stack_size,
                             (off_t)halt.stack_pointer);
        machine.stack = proc_sampler->stack;
        machine.stack_size = MAX(size, 0);
        AddressSpace *space = address_spaces_find(proc_sampler->address_spaces, pid);
        site.stack = find_stack(proc_sampler, space, tid, &halt, &machine);
        if (address_space_is_outdated(space, view->memory)) {
            g_hash_table_remove_all(proc_sampler->memories);
            read_maps(proc_sampler, view, pid, tid);
            site.stack = find_stack(proc_sampler, space, tid, &halt, &machine);
        }
        Awaited awaited = system_call_describe(call, &machine, &site);
        site.object = find_object(proc_sampler, space, tid, awaited);
        gint32 joined =
            awaited.futex ? join_find_thread(tid, awaited.futex, site.operation, site.value) : 0;
        site.value = joined ? (guint32)joined : site.value;
    }
    /* The catalog tells sites apart by all but their call. */
    site.kernel_stack = find_chain(proc_sampler, tid, call, channel);
    if (!site.kernel_stack)
        site.kernel_stack = chain_of_one(proc_sampler, call);
    return catalog_site(proc_sampler->catalog, &site, call);
}
