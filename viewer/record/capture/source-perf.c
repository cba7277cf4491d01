/*
 * The sources that use perf's buffers. At level "full" they are filled by eBPF programs, or else by
 * the scheduler's tracepoints, on all CPUs. At "process" they have the program's own switch
 * records, and polling /proc adds the reasons for waits and the time in the run queue.
 */
#include <unistd.h>

#include "source.h"
#include "viewer/format/error.h"
#include "viewer/record/perf/perf-events.h"
#include "viewer/record/perf/switch-records.h"
#include "viewer/record/procfs/estimator.h"
#include "viewer/record/procfs/proc.h"

typedef struct {
    PerfEvents *events;
    gboolean uses_bpf;
    const SourceContext *context;
    CtfStream *estimates; /* at level "process" */
} PerfSource;

/* Without privileges little memory may be locked, and other recordings may have some of that. */
static PerfEvents *open_what_fits(Helper *helper, EventPlan plan, GError **error)
{
    do {
        Stage stage;
        PerfEvents *events = perf_events_open(helper, &plan, &stage, error);
        if (events || stage != STAGE_MEMORY || plan.scope != SCOPE_PROCESS)
            return events;
        g_clear_error(error);
    } while (perf_events_shrink_plan(&plan, getpagesize()));
    g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED, SOURCE_LACKS_LOCKED_MEMORY);
    return NULL;
}

static PerfSource *open_scope(Helper *helper, const LevelRequest *request, Scope scope,
                              gboolean uses_bpf, GError **error)
{
    EventPlan plan =
        perf_events_plan(scope, uses_bpf, (StackSizes){request->stack_size, request->deepest_stack},
                         request->frequency);
    perf_events_size_buffers(&plan, request->buffer_size, sysconf(_SC_NPROCESSORS_ONLN));
    PerfSource source = {.events = open_what_fits(helper, plan, error), .uses_bpf = uses_bpf};
    return source.events ? g_memdup2(&source, sizeof source) : NULL;
}

static void *open_bpf(Helper *helper, const LevelRequest *request, GError **error)
{
    return open_scope(helper, request, request->is_for_machine ? SCOPE_MACHINE : SCOPE_FULL, TRUE,
                      error);
}

static void *open_full(Helper *helper, const LevelRequest *request, GError **error)
{
    return open_scope(helper, request, request->is_for_machine ? SCOPE_MACHINE : SCOPE_FULL, FALSE,
                      error);
}

static void *open_process(Helper *helper, const LevelRequest *request, GError **error)
{
    return open_scope(helper, request, SCOPE_PROCESS, FALSE, error);
}

static gboolean follows_running_threads(const SourceContext *context)
{
    return !program_is_launched(context->program) && !context->request.is_for_machine;
}

/*
 * A process's threads are members with it, and so are the children that it starts from then on. One
 * that it started just before is in the next list.
 */
static gboolean add_members(PerfEvents *events, const SourceContext *context, GError **error)
{
    enum { MOST_ROUNDS = 4 };
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    for (guint round = 0, before = G_MAXUINT;
         round < MOST_ROUNDS && before != g_hash_table_size(added); round++) {
        before = g_hash_table_size(added);
        g_autoptr(GArray) processes = program_list_processes(context->program);
        for (guint i = 0; i < processes->len; i++) {
            gint32 pid = g_array_index(processes, gint32, i);
            if (g_hash_table_add(added, GINT_TO_POINTER(pid)) &&
                !perf_events_follow(events, context->helper, pid, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* A thread that begins meanwhile inherits its creator's events, if that has them by then. */
static gboolean follow_program(const PerfSource *source, const SourceContext *context,
                               GError **error)
{
    PerfEvents *events = source->events;
    if (!follows_running_threads(context))
        return context->request.is_for_machine ||
               perf_events_follow(events, context->helper, 0, error);
    if (source->uses_bpf)
        return add_members(events, context, error);
    g_autoptr(GArray) processes = program_list_processes(context->program);
    for (guint i = 0; i < processes->len; i++) {
        g_autoptr(GArray) tids = proc_list_threads(g_array_index(processes, gint32, i));
        for (guint j = 0; j < tids->len; j++) {
            g_autoptr(GError) failure = NULL;
            /* A descendant may now belong to another user, and is then left out. */
            if (perf_events_follow(events, context->helper, g_array_index(tids, gint32, j),
                                   &failure) ||
                (i > 0 && failure->code == CV_ERROR_REFUSED))
                continue;
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean attach(void *data, const SourceContext *context, GPtrArray *warnings,
                       GError **error)
{
    PerfSource *source = data;
    source->context = context;
    if (!follow_program(source, context, error))
        return FALSE;
    if (perf_events_shortfall(source->events))
        g_ptr_array_add(warnings, g_strdup(perf_events_shortfall(source->events)));
    return TRUE;
}

static gboolean attach_process(void *data, const SourceContext *context, GPtrArray *warnings,
                               GError **error)
{
    PerfSource *source = data;
    source->estimates = ctf_writer_add_stream(context->writer, STREAM_SCHEDULER, "estimates", 0);
    return attach(source, context, warnings, error);
}

static PerfEvents *events_of(const void *source)
{
    return ((const PerfSource *)source)->events;
}

static void enable(void *source)
{
    perf_events_enable(events_of(source));
}

static void start(void *data)
{
    const PerfSource *source = data;
    const SourceContext *context = source->context;
    perf_events_start(
        source->events,
        &(PerfOutput){.writer = context->writer,
                      .symbols = context->symbols,
                      .catalog = context->catalog,
                      .thread_table = context->thread_table,
                      .nested = context->nested,
                      .commands = context->commands,
                      .restricted = context->request.is_for_machine ? NULL : context->restricted,
                      .readers = context->request.readers,
                      .is_launched = program_is_launched(context->program),
                      .start = context->start});
    g_autoptr(GArray) older =
        follows_running_threads(context) ? program_list_processes(context->program) : NULL;
    for (guint i = 0; older && i < older->len; i++)
        perf_events_adopt(source->events, g_array_index(older, gint32, i));
}

static void add_poll_fds(const void *source, GArray *fds)
{
    perf_events_add_poll_fds(events_of(source), fds);
}

/* The kernel removes a restricted process's perf events, so its states are estimated. */
static void after_poll(void *data, gint64 from, gint64 to, gboolean is_dump)
{
    const PerfSource *source = data;
    const SourceContext *context = source->context;
    restricted_survey(context->restricted, context->thread_table);
    switch_records_take_credit(context->thread_table);
    estimator_write_restricted(context->thread_table, context->restricted, source->estimates, from,
                               to, is_dump);
}

static gboolean drain(void *source, gint64 until)
{
    return perf_events_drain(events_of(source), until);
}

static gint64 drained(const void *source)
{
    return perf_events_drained(events_of(source));
}

static void renew(void *source, gint64 stamp)
{
    perf_events_renew(events_of(source), stamp);
}

static void look_at_quiet_cores(const void *source, CtfStream *stream)
{
    perf_events_look_at_quiet_cores(events_of(source), stream);
}

static void stop(void *source, gint64 end)
{
    perf_events_stop(events_of(source), end);
}

static void warn_of_new_cpus(const void *source, GPtrArray *warnings)
{
    char *text = perf_events_describe_new_cpus(events_of(source));
    if (text)
        g_ptr_array_add(warnings, text);
}

static void close_events(void *source)
{
    perf_events_close_events(events_of(source));
}

static guint64 lost(const void *source, BufferKind kind)
{
    return perf_events_lost(events_of(source), kind);
}

static void free_source(void *source)
{
    perf_events_free(events_of(source));
    g_free(source);
}

#define FULL_OPERATIONS                                                                            \
    .level = LEVEL_FULL, .sees_threads = TRUE, .takes_samples = TRUE, .attach = attach,            \
    .enable = enable, .start = start, .add_poll_fds = add_poll_fds, .drain = drain,                \
    .drained = drained, .renew = renew, .write_ending = look_at_quiet_cores, .stop = stop,         \
    .add_final_warnings = warn_of_new_cpus, .close = close_events, .lost = lost,                   \
    .free = free_source

const SourceOps source_bpf = {FULL_OPERATIONS, .name = "bpf", .open = open_bpf};

const SourceOps source_perf_full = {FULL_OPERATIONS, .name = "perf", .files_per_thread = 7,
                                    .open = open_full};

const SourceOps source_perf_process = {
    .level = LEVEL_PROCESS,
    .needs_proc = TRUE,
    .sees_threads = TRUE,
    .takes_samples = TRUE,
    .files_per_thread = 2,
    .open = open_process,
    .attach = attach_process,
    .enable = enable,
    .start = start,
    .add_poll_fds = add_poll_fds,
    .after_poll = after_poll,
    .drain = drain,
    .drained = drained,
    .renew = renew,
    .stop = stop,
    .add_final_warnings = warn_of_new_cpus,
    .close = close_events,
    .lost = lost,
    .free = free_source,
};
