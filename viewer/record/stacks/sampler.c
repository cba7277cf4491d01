#include "sampler.h"

#include "maps.h"
#include "system-call.h"
#include "viewer/record/stacks/unwind/unwind.h"
#include "viewer/symbols/kernel-chain.h"

struct Sampler {
    SamplerContext context;
    Catalog *catalog;
    AddressSpaces *spaces;
};

Sampler *sampler_new(const SamplerContext *context)
{
    Sampler *sampler = g_new(Sampler, 1);
    sampler->context = *context;
    sampler->catalog = context->catalog;
    sampler->spaces = address_spaces_new(
        sampler->catalog, tracepoints_has(context->tracepoints, SOURCE_CLOSE, RAW_ARGUMENTS));
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    address_spaces_free(sampler->spaces);
    g_free(sampler);
}

void sampler_renew(Sampler *sampler)
{
    address_spaces_renew(sampler->spaces);
}

void sampler_adopt(Sampler *sampler, gint32 pid, const GArray *mappings)
{
    address_spaces_adopt(sampler->spaces, pid, mappings);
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

static guint32 make_site(Sampler *sampler, AddressSpace *space, const Record *sample,
                         const Machine *machine, guint32 stack)
{
    Chain chain;
    guint32 locations[CHAIN_MAX];
    chain_resolve(&chain, sampler->context.kernel_symbols, sample->chain, sample->chain_length);
    for (int i = 0; i < chain.count; i++)
        locations[i] = catalog_named_location(sampler->catalog, chain.names[i]);

    Site site = {.stack = stack,
                 .kernel_stack = catalog_stack(sampler->catalog, locations, chain.count)};
    const char *call = chain_system_call(&chain);
    if (sample->registers && space) {
        Awaited awaited = system_call_describe(call, machine, &site);
        site.object = awaited.futex ? address_spaces_futex(sampler->spaces, space, awaited.futex)
                                    : address_spaces_descriptor(sampler->spaces, space, sample->tid,
                                                                awaited.descriptor);
    }
    return catalog_site(sampler->catalog, &site, call);
}

static void translate_transfer(Sampler *sampler, AddressSpace *space, const Record *sample,
                               const Machine *machine)
{
    const SamplerContext *context = &sampler->context;
    Chain chain;
    chain_resolve(&chain, context->kernel_symbols, sample->chain, sample->chain_length);
    const SystemCall *call = system_call_find(chain_system_call(&chain));
    if (!space || !sample->registers || chain_is_paging(&chain) ||
        !system_call_takes(call, ARGUMENT_DESCRIPTOR))
        return;
    CTF_WRITE(
        context->stacks, KERNEL_TRANSFER, sample->time,
        NUMBER(tracepoints_number(context->tracepoints, sample, RAW_DEV)),
        NUMBER(tracepoints_number(context->tracepoints, sample, RAW_SECTOR)),
        NUMBER(address_spaces_descriptor(sampler->spaces, space, sample->tid,
                                         system_call_read_arguments(call, machine).descriptor)));
}

static const char *note_for(const Sampler *sampler, const Record *sample)
{
    static const char kernel[] = FRAME_KERNEL, fault[] = FRAME_FAULT;
    if (sample->source != SOURCE_CLOCK ||
        (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
        return NULL;
    Chain chain;
    chain_resolve(&chain, sampler->context.kernel_symbols, sample->chain, sample->chain_length);
    return chain_is_paging(&chain) ? fault : kernel;
}

static StackSample describe(const Sampler *sampler, const Record *sample)
{
    gsize user = 0;
    while (user < sample->chain_length && sample->chain[user] != PERF_CONTEXT_USER)
        user++;
    /* After that mark comes the program counter, and then the return addresses. */
    gsize first = MIN(user + 2, sample->chain_length);
    return (StackSample){.time = sample->time,
                         .note = note_for(sampler, sample),
                         .stack_room = sample->stack_room,
                         .has_all_registers = TRUE,
                         .callers = sample->chain ? sample->chain + first : NULL,
                         .caller_count = sample->chain_length - first};
}

void sampler_translate(Sampler *sampler, const Record *sample)
{
    const SamplerContext *context = &sampler->context;
    address_spaces_advance(sampler->spaces, sample->time);

    /*
     * The kernel also gives a wake-up to the events of the thread that is woken, with the stack of
     * whoever woke it. So only a process that we know for the program's is ever unwound.
     */
    AddressSpace *space = address_spaces_find(sampler->spaces, sample->pid);
    Machine machine = machine_of(sample);
    if (sample->source == SOURCE_BIO_CALL) {
        translate_transfer(sampler, space, sample, &machine);
        return;
    }
    guint32 stack = space ? unwind(sampler->catalog, space, machine, describe(sampler, sample)) : 0;

    if (sample->source == SOURCE_CLOCK)
        CTF_WRITE(context->stacks, KERNEL_SAMPLE, sample->time, NUMBER(sample->tid), NUMBER(stack));
    else if (sample->source == SOURCE_WAIT_STACK || sample->source == SOURCE_WAIT_CHAIN)
        CTF_WRITE(context->stacks, KERNEL_WAIT, sample->time, NUMBER(sample->tid),
                  NUMBER(make_site(sampler, space, sample, &machine, stack)));
    else if (space)
        CTF_WRITE(context->stacks, KERNEL_WAKER, sample->time,
                  NUMBER(task_ids_local_at(
                      context->ids, tracepoints_number(context->tracepoints, sample, RAW_PID),
                      sample->time)),
                  NUMBER(sample->tid), NUMBER(stack));
}

void sampler_advance(Sampler *sampler, gint64 time)
{
    address_spaces_advance(sampler->spaces, time);
}
