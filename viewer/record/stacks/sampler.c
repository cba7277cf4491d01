#include "sampler.h"

#include "file-names.h"
#include "maps.h"
#include "system-call.h"
#include "viewer/record/perf/bpf-records.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/record/stacks/unwind/unwind.h"

/* A wait's reason and a copy of its stack come in two buffers, in either order. */
typedef struct {
    gint32 tid; /* 0 if none is begun */
    gboolean has_reason, has_stack, has_arguments;
    Site site;
    const char *call;
    TracedCall traced;
} Wait;

struct Sampler {
    SamplerContext context;
    Catalog *catalog;
    AddressSpaces *spaces;
    FileNames *file_names;
    GArray *waits; /* by CPU: the one of which a half has come */
};

Sampler *sampler_new(const SamplerContext *context)
{
    Sampler *sampler = g_new(Sampler, 1);
    sampler->context = *context;
    sampler->catalog = context->catalog;
    sampler->file_names = file_names_new();
    sampler->waits = g_array_new(FALSE, TRUE, sizeof(Wait));
    sampler->spaces = address_spaces_new(
        sampler->catalog, tracepoints_has(context->tracepoints, SOURCE_CLOSE, RAW_ARGUMENTS));
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    address_spaces_free(sampler->spaces);
    g_array_unref(sampler->waits);
    file_names_free(sampler->file_names);
    g_free(sampler);
}

void sampler_renew(Sampler *sampler)
{
    address_spaces_renew(sampler->spaces);
    g_array_set_size(sampler->waits, 0);
}

/* No perf record tells what it had mapped. Its first thread may have ended, and shows no maps. */
void sampler_adopt(Sampler *sampler, gint32 pid)
{
    g_autoptr(GArray) tids = proc_list_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        g_autoptr(GArray) mappings = maps_read(sampler->catalog, catalog_helper(sampler->catalog),
                                               pid, g_array_index(tids, gint32, i));
        if (mappings->len > 0) {
            address_spaces_adopt(sampler->spaces, pid, mappings);
            return;
        }
    }
}

static void set_closed(Change *change, const Tracepoints *tracepoints, const Record *record)
{
    guint64 raw[CALL_ARGUMENTS];
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        raw[i] = tracepoints_argument(tracepoints, record, i);
    const char *name = system_call_native_name(tracepoints_number(tracepoints, record, RAW_ID));
    CallArguments arguments = system_call_decode(system_call_find(name), raw);
    change->first_fd = arguments.first_closed;
    change->last_fd = arguments.last_closed;
}

void sampler_observe(Sampler *sampler, const Record *record)
{
    Change change = {.time = record->time, .pid = record->pid};
    const ForkRecord *task = record->body;
    /* An event that asks for mappings gets a second copy of each fork and exit. */
    gboolean is_first_copy = record->source != SOURCE_RESUME;
    if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_CLOSE) {
        change.type = CHANGE_CLOSE;
        set_closed(&change, sampler->context.tracepoints, record);
    } else if (record->flags & IS_RESTRICTED) {
        change.type = CHANGE_EXEC;
    } else if (record->type == PERF_RECORD_LOST) {
        change.type = CHANGE_LOST;
    } else if (record->type == PERF_RECORD_MMAP2) {
        change.type = CHANGE_MAP;
        change.mapping = maps_decode(sampler->catalog, record);
    } else if (is_first_copy &&
               (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)) {
        change.type = record->type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
        change.pid = task->pid;
        change.parent_pid = task->parent_pid;
    } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        change.type = CHANGE_EXEC;
        change.is_programs = record_is_programs_exec(record);
    } else {
        return;
    }
    address_spaces_queue(sampler->spaces, &change);
}

static Machine machine_of(const Record *sample)
{
    Machine machine = {.stack = sample->stack, .stack_size = sample->stack_size};
    for (int i = 0; sample->registers && i < arch.register_count; i++)
        machine.registers[arch.dwarf_numbers[i]] = sample->registers[i];
    machine.stack_base = machine.registers[arch.stack_pointer];
    return machine;
}

/* The chain knows a call that is restarted, and the number one that a tail call has hidden. */
static const char *name_call(const Record *sample, const Chain *chain)
{
    const char *call = chain_system_call(chain);
    return *call || !sample->call || sample->call->number < 0
               ? call
               : system_call_native_name(sample->call->number);
}

static TracedCall gather_call(const Record *sample)
{
    if (sample->call)
        return *sample->call;
    Machine machine = machine_of(sample);
    return system_call_gather(&machine);
}

static gboolean has_arguments(const Record *sample)
{
    return sample->registers || (sample->flags & IS_MEMBER);
}

/* eBPF has said which file it is. Otherwise /proc is asked, a moment later. */
static guint32 find_descriptor(Sampler *sampler, AddressSpace *space, gint32 tid, int fd,
                               const TracedCall *call)
{
    if (!sampler->context.rules || fd < 0)
        return address_spaces_descriptor(sampler->spaces, space, tid, fd);
    const char *name = file_names_find(sampler->file_names, call->file);
    return address_spaces_named_descriptor(sampler->spaces, space, fd, name ? name : "");
}

static void translate_transfer(Sampler *sampler, AddressSpace *space, const Record *sample)
{
    const SamplerContext *context = &sampler->context;
    Chain chain;
    kernel_symbols_resolve(context->kernel_symbols, sample, &chain);
    const SystemCall *call = system_call_find(name_call(sample, &chain));
    if (!space || !has_arguments(sample) || chain_is_paging(&chain) ||
        !system_call_takes(call, ARGUMENT_DESCRIPTOR))
        return;
    TracedCall traced = gather_call(sample);
    CTF_WRITE(
        context->stacks, KERNEL_TRANSFER, sample->time,
        NUMBER(tracepoints_number(context->tracepoints, sample, RAW_DEV)),
        NUMBER(tracepoints_number(context->tracepoints, sample, RAW_SECTOR)),
        NUMBER(find_descriptor(sampler, space, sample->tid,
                               system_call_read_arguments(call, &traced).descriptor, &traced)));
}

static const char *note_for(const Sampler *sampler, const Record *sample)
{
    static const char kernel[] = FRAME_KERNEL, fault[] = FRAME_FAULT;
    if (sample->source != SOURCE_CLOCK ||
        (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
        return NULL;
    Chain chain;
    kernel_symbols_resolve(sampler->context.kernel_symbols, sample, &chain);
    return chain_is_paging(&chain) ? fault : kernel;
}

static guint32 find_stack(const Sampler *sampler, AddressSpace *space, const Record *sample)
{
    if (!space || (sample->walk && sample->walk->ending == WALK_NONE))
        return 0;
    StackSample stack = {.time = sample->time,
                         .note = note_for(sampler, sample),
                         .stack_room = sample->stack_room,
                         .has_all_registers = TRUE,
                         .callers = sample->callers,
                         .caller_count = sample->caller_count,
                         .walk = sample->walk,
                         .frames = sample->frames,
                         .rules = sampler->context.rules};
    guint32 known = unwind_recall(space, &stack);
    return known ? known : unwind(sampler->catalog, space, machine_of(sample), stack);
}

static gboolean is_blocked(const Sampler *sampler, const Record *sample)
{
    gint64 state = tracepoints_number(sampler->context.tracepoints, sample, RAW_PREV_STATE);
    return state != 0 && state != TASK_STATE_PREEMPTED;
}

static void add_reason(Sampler *sampler, Wait *wait, const Record *sample)
{
    Chain chain;
    guint32 locations[CHAIN_MAX];
    kernel_symbols_resolve(sampler->context.kernel_symbols, sample, &chain);
    for (int i = 0; i < chain.count; i++)
        locations[i] = catalog_named_location(sampler->catalog, chain.names[i]);
    wait->has_reason = TRUE;
    wait->site.kernel_stack = catalog_stack(sampler->catalog, locations, chain.count);
    wait->site.call_number = sample->call ? sample->call->number + 1 : 0;
    wait->call = name_call(sample, &chain);
    /* A thread that is only displaced waits for nothing, and just a yield tells by its call. */
    if (sample->call && !is_blocked(sampler, sample) && !g_str_equal(wait->call, "sched_yield")) {
        wait->call = "";
        wait->site.call_number = 0;
    }
}

static void write_wait(Sampler *sampler, AddressSpace *space, Wait *wait, gint64 time)
{
    if (wait->has_arguments && space && *wait->call) {
        Awaited awaited = system_call_describe(wait->call, &wait->traced, &wait->site);
        wait->site.object =
            awaited.futex
                ? address_spaces_futex(sampler->spaces, space, awaited.futex)
                : find_descriptor(sampler, space, wait->tid, awaited.descriptor, &wait->traced);
    }
    CTF_WRITE(sampler->context.stacks, KERNEL_WAIT, time, NUMBER(wait->tid),
              NUMBER(catalog_site(sampler->catalog, &wait->site, wait->call)));
    wait->tid = 0;
}

/*
 * Interrupts are off between the two halves, so no other record of the CPU comes between them. If
 * the copy was lost, the next record in its buffer says so.
 */
static void translate_wait(Sampler *sampler, AddressSpace *space, const Record *sample,
                           const Record *next)
{
    if (sampler->waits->len <= (guint)sample->cpu)
        g_array_set_size(sampler->waits, sample->cpu + 1);
    Wait *wait = &g_array_index(sampler->waits, Wait, sample->cpu);
    gboolean is_copy = sample->source == SOURCE_WAIT_STACK;
    gboolean has_copy = sample->source == SOURCE_WAIT_CALL || (sample->flags & HAS_COMPANION);
    if (wait->tid != sample->tid || (is_copy ? wait->has_stack : wait->has_reason || !has_copy))
        *wait = (Wait){.tid = sample->tid};
    if (!is_copy)
        add_reason(sampler, wait, sample);
    if (has_arguments(sample) && (is_copy || !wait->has_arguments)) {
        wait->has_arguments = TRUE;
        wait->traced = gather_call(sample);
    }
    if (is_copy || !has_copy) {
        wait->has_stack = TRUE;
        wait->site.stack = is_copy || sample->walk ? find_stack(sampler, space, sample) : 0;
    }
    gboolean awaits_copy = !wait->has_stack && next && next->type == PERF_RECORD_SAMPLE &&
                           next->source == SOURCE_WAIT_STACK && next->tid == sample->tid;
    if (wait->has_reason && !awaits_copy)
        write_wait(sampler, space, wait, sample->time);
}

void sampler_translate(Sampler *sampler, const Record *sample, const Record *next)
{
    const SamplerContext *context = &sampler->context;
    if (sample->source == SOURCE_FILE) {
        const TracedFile *file = (const TracedFile *)sample->raw;
        file_names_add(sampler->file_names, file->identity, bpf_record_name_file(file),
                       sample->time);
        return;
    }
    address_spaces_advance(sampler->spaces, sample->time);

    /*
     * The kernel also gives a wake-up to the events of the thread that is woken, with the stack of
     * whoever woke it. So only a process that we know for the program's is ever unwound.
     */
    AddressSpace *space = address_spaces_find(sampler->spaces, sample->pid);
    if (sample->source == SOURCE_BIO_CALL || sample->source == SOURCE_BIO_QUEUE)
        translate_transfer(sampler, space, sample);
    else if (sample->source == SOURCE_CLOCK)
        CTF_WRITE(context->stacks, KERNEL_SAMPLE, sample->time, NUMBER(sample->tid),
                  NUMBER(find_stack(sampler, space, sample)));
    else if (sample->source != SOURCE_WAKER_STACK && sample->source != SOURCE_WAKING)
        translate_wait(sampler, space, sample, next);
    else if (space)
        CTF_WRITE(context->stacks, KERNEL_WAKER, sample->time,
                  NUMBER(task_ids_local_at(
                      context->ids, tracepoints_number(context->tracepoints, sample, RAW_PID),
                      sample->time)),
                  NUMBER(sample->tid), NUMBER(find_stack(sampler, space, sample)));
}

void sampler_advance(Sampler *sampler, gint64 time)
{
    address_spaces_advance(sampler->spaces, time);
}
