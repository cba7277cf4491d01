#include "sampler.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kernel-chain.h"
#include "unwind.h"

struct Sampler {
    SamplerContext context;
    Catalog *catalog;
    Spaces *spaces;
};

typedef struct {
    gint32 pid, tid;
    guint64 address, length, offset;
    guint32 major, minor;
    guint64 inode, generation;
    guint32 protection, flags;
    char path[];
} MapRecord;

Sampler *sampler_new(const SamplerContext *context)
{
    Sampler *sampler = g_new(Sampler, 1);
    sampler->context = *context;
    sampler->catalog = catalog_new(context->symbols, context->start);
    sampler->spaces = spaces_new(
        sampler->catalog, tracepoints_has(context->tracepoints, SOURCE_CLOSE, RAW_ARGUMENTS));
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    if (!sampler)
        return;
    spaces_free(sampler->spaces);
    catalog_free(sampler->catalog);
    g_free(sampler);
}

static Mapping mapping_of(Sampler *sampler, const MapRecord *record)
{
    /* The kernel's name for code without a file, such as a JIT's. */
    const char *path = g_str_equal(record->path, "//anon") ? "[anonymous]" : record->path;
    Binary *binary = catalog_binary(sampler->catalog, path, record->pid, record->inode);
    guint64 bias = record->address - binary_address_of(binary, record->inode ? record->offset : 0);
    return (Mapping){record->address, record->address + record->length, bias, binary};
}

/* close and close_range close from their first argument on, and dup2 and dup3 their second. */
static void set_closed(Change *change, const Tracepoints *tracepoints, const Record *record)
{
    gint64 call = tracepoints_number(tracepoints, record, RAW_ID);
    guint32 first = tracepoints_argument(tracepoints, record, 0),
            second = tracepoints_argument(tracepoints, record, 1);
    change->first_fd = call == SYS_close || call == SYS_close_range ? first : second;
    change->last_fd = call == SYS_close ? first : second;
}

void sampler_observe(Sampler *sampler, const Record *record)
{
    Change change = {.time = record->time, .pid = record->pid};
    const ForkRecord *task = record->body;
    /* An event that asks for mappings gets a second copy of each fork and exit. */
    gboolean is_first_copy = record->source == SOURCE_SWITCH;
    if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_CLOSE) {
        change.type = CHANGE_CLOSE;
        set_closed(&change, sampler->context.tracepoints, record);
    } else if (record->type == PERF_RECORD_LOST) {
        change.type = CHANGE_LOST;
    } else if (record->type == PERF_RECORD_MMAP2) {
        change.type = CHANGE_MAP;
        change.mapping = mapping_of(sampler, record->body);
    } else if (is_first_copy &&
               (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)) {
        change.type = record->type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
        change.pid = task->pid;
        change.parent_pid = task->parent_pid;
    } else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
        change.type = CHANGE_EXEC;
    } else {
        return;
    }
    spaces_queue(sampler->spaces, &change);
}

static Machine machine_of(const Record *sample)
{
    Machine machine = {.stack = sample->stack, .stack_size = sample->stack_size};
    for (int i = 0; sample->registers && i < arch.register_count; i++)
        machine.registers[arch.dwarf_numbers[i]] = sample->registers[i];
    machine.stack_base = machine.registers[arch.stack_pointer];
    return machine;
}

/* The system calls that wait on the descriptor in their first argument. */
static const char *const descriptor_calls[] = {
    "read",         "readv",      "pread64",        "preadv",          "preadv2",    "write",
    "writev",       "pwrite64",   "pwritev",        "pwritev2",        "recvfrom",   "recvmsg",
    "recvmmsg",     "sendto",     "sendmsg",        "sendmmsg",        "accept",     "accept4",
    "connect",      "fsync",      "fdatasync",      "sync_file_range", "syncfs",     "ftruncate",
    "fallocate",    "flock",      "fcntl",          "ioctl",           "epoll_wait", "epoll_pwait",
    "epoll_pwait2", "getdents64", "io_uring_enter", "readahead",       "fadvise64",  NULL,
};

static gboolean has_timeout(const char *call, const guint64 *argument)
{
    static const struct {
        const char *call;
        int argument;
        gboolean is_pointer; /* or else milliseconds, and negative for none */
    } timeouts[] = {
        {"futex", 3, TRUE},           {"futex_waitv", 3, TRUE},  {"poll", 2, FALSE},
        {"ppoll", 2, TRUE},           {"select", 4, TRUE},       {"pselect6", 4, TRUE},
        {"epoll_wait", 3, FALSE},     {"epoll_pwait", 3, FALSE}, {"epoll_pwait2", 3, TRUE},
        {"rt_sigtimedwait", 2, TRUE}, {"semtimedop", 3, TRUE},   {"mq_timedreceive", 4, TRUE},
        {"mq_timedsend", 4, TRUE},    {"nanosleep", 0, TRUE},    {"clock_nanosleep", 2, TRUE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(timeouts); i++) {
        guint64 value = argument[timeouts[i].argument];
        if (g_str_equal(call, timeouts[i].call))
            return timeouts[i].is_pointer ? value != 0 : (int)value >= 0;
    }
    /* A wait that a signal broke off is restarted this way only if it has one. */
    return g_str_equal(call, "restart_syscall");
}

/* While a thread is in a system call, its user registers still hold the arguments. */
static void describe_call(Sampler *sampler, Space *space, gint32 tid, const Machine *machine,
                          const char *call, Site *site)
{
    guint64 argument[ARCH_ARGUMENTS];
    for (int i = 0; i < ARCH_ARGUMENTS; i++)
        argument[i] = machine->registers[arch.arguments[i]];
    site->has_timeout = has_timeout(call, argument);
    int fd;
    if (g_str_equal(call, "futex")) {
        site->object = spaces_futex(sampler->spaces, space, argument[0]);
        site->operation = argument[1];
        /* A join waits, not privately, for a word that holds the thread's id. */
        site->value = argument[1] & FUTEX_PRIVATE_FLAG ? 0 : argument[2];
    } else if (g_strv_contains(descriptor_calls, call)) {
        site->object = spaces_descriptor(sampler->spaces, space, tid, (int)argument[0]);
    } else if (g_str_equal(call, "poll") || g_str_equal(call, "ppoll")) {
        site->value = argument[1] > 0;
        if (argument[1] == 1 && machine_read(machine, argument[0], &fd, sizeof fd))
            site->object = spaces_descriptor(sampler->spaces, space, tid, fd);
    } else if (g_str_equal(call, "select") || g_str_equal(call, "pselect6")) {
        site->value = (int)argument[0] > 0;
    } else if (g_str_equal(call, "wait4")) {
        site->value = MAX((int)argument[0], 0);
    } else if (g_str_equal(call, "waitid") && argument[0] == P_PID) {
        site->value = argument[1];
    }
}

static guint32 make_site(Sampler *sampler, Space *space, const Record *sample,
                         const Machine *machine, guint32 stack)
{
    Chain chain;
    guint32 locations[CHAIN_MAX];
    chain_resolve(&chain, sampler->context.kernel_symbols, sample);
    for (int i = 0; i < chain.count; i++)
        locations[i] = catalog_named_location(sampler->catalog, chain.names[i]);

    Site site = {.stack = stack,
                 .kernel_stack = catalog_stack(sampler->catalog, locations, chain.count)};
    const char *call = chain_system_call(&chain);
    if (sample->registers && space)
        describe_call(sampler, space, sample->tid, machine, call, &site);
    return catalog_site(sampler->catalog, &site, call);
}

static void translate_transfer(Sampler *sampler, Space *space, const Record *sample,
                               const Machine *machine)
{
    const SamplerContext *context = &sampler->context;
    Chain chain;
    chain_resolve(&chain, context->kernel_symbols, sample);
    if (!space || !sample->registers || chain_is_paging(&chain) ||
        !g_strv_contains(descriptor_calls, chain_system_call(&chain)))
        return;
    CTF_WRITE(context->stacks, KERNEL_TRANSFER, sample->time,
              NUMBER(tracepoints_number(context->tracepoints, sample, RAW_DEV)),
              NUMBER(tracepoints_number(context->tracepoints, sample, RAW_SECTOR)),
              NUMBER(spaces_descriptor(sampler->spaces, space, sample->tid,
                                       (int)machine->registers[arch.arguments[0]])));
}

static const char *note_for(const Sampler *sampler, const Record *sample)
{
    static const char kernel[] = FRAME_KERNEL, fault[] = FRAME_FAULT;
    if (sample->source != SOURCE_CLOCK ||
        (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
        return NULL;
    Chain chain;
    chain_resolve(&chain, sampler->context.kernel_symbols, sample);
    return chain_is_paging(&chain) ? fault : kernel;
}

void sampler_translate(Sampler *sampler, const Record *sample)
{
    const SamplerContext *context = &sampler->context;
    spaces_advance(sampler->spaces, sample->time);

    /*
     * The kernel also gives a wake-up to the events of the thread that is woken, with the stack of
     * whoever woke it. So only a process that we know for the program's is ever unwound.
     */
    Space *space = spaces_find(sampler->spaces, sample->pid);
    Machine machine = machine_of(sample);
    if (sample->source == SOURCE_BIO_CALL) {
        translate_transfer(sampler, space, sample, &machine);
        return;
    }
    guint32 stack = space ? unwind(sampler->catalog, space, machine, note_for(sampler, sample)) : 0;

    if (sample->source == SOURCE_CLOCK)
        CTF_WRITE(context->stacks, KERNEL_SAMPLE, sample->time, NUMBER(sample->tid), NUMBER(stack));
    else if (sample->source == SOURCE_WAIT_STACK)
        CTF_WRITE(context->stacks, KERNEL_WAIT, sample->time, NUMBER(sample->tid),
                  NUMBER(make_site(sampler, space, sample, &machine, stack)));
    else if (space)
        CTF_WRITE(context->stacks, KERNEL_WAKER, sample->time,
                  NUMBER(task_ids_local(context->ids,
                                        tracepoints_number(context->tracepoints, sample, RAW_PID))),
                  NUMBER(sample->tid), NUMBER(stack));
}

void sampler_advance(Sampler *sampler, gint64 time)
{
    spaces_advance(sampler->spaces, time);
}

void sampler_finish(Sampler *sampler, char *const *symbol_path, GPtrArray *warnings)
{
    catalog_finish(sampler->catalog, symbol_path, warnings);
}
