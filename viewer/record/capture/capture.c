#include "capture.h"

#include <unistd.h>

#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/perf/switch-records.h"
#include "viewer/record/procfs/estimator.h"
#include "viewer/record/procfs/lock-owners.h"
#include "viewer/record/procfs/nested-threads.h"
#include "viewer/record/procfs/proc-poller.h"
#include "viewer/record/stacks/maps.h"

/* A descriptor that is closed within a tick of its first wait gets no name. */
#define TICK (10 * MILLISECOND)

struct Capture {
    Level level;
    LevelRequest request;
    const Program *program;
    Helper *helper; /* kept only where it may see more of the program than we do */
    PerfEvents *kernel;
    CtfWriter *writer;
    CtfStream *symbols, *session, *estimates, *namespaces;
    Catalog *catalog;
    ThreadTable *thread_table;
    ProcSampler *proc_sampler;
    ProcPoller *proc_poller;
    Restricted *restricted;
    NestedThreads *nested;
    gint64 start;
    gint64 last_round, last_look; /* when the last round began, and when it ended */
};

static gboolean polls_threads(const Capture *capture)
{
    return capture->level == LEVEL_PROCESS || capture->level == LEVEL_SAMPLED;
}

static gboolean follows_running_threads(const Capture *capture)
{
    return capture->kernel && !program_is_launched(capture->program) &&
           !capture->request.is_for_machine;
}

/* A thread that begins meanwhile inherits its creator's events, if that has them by then. */
static gboolean follow_program(Capture *capture, GError **error)
{
    if (!follows_running_threads(capture))
        return !capture->kernel || capture->request.is_for_machine ||
               perf_events_follow(capture->kernel, capture->helper, 0, error);
    g_autoptr(GArray) processes = program_list_processes(capture->program);
    for (guint i = 0; i < processes->len; i++) {
        g_autoptr(GArray) tids = proc_list_threads(g_array_index(processes, gint32, i));
        for (guint j = 0; j < tids->len; j++) {
            g_autoptr(GError) failure = NULL;
            /* A descendant may have become another user's. */
            if (perf_events_follow(capture->kernel, capture->helper, g_array_index(tids, gint32, j),
                                   &failure) ||
                (i > 0 && failure->code == CV_ERROR_REFUSED))
                continue;
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
    }
    return TRUE;
}

static void warn_if_hidden(const Capture *capture, GPtrArray *warnings)
{
    GPid pid = program_pid(capture->program);
    g_autofree char *call = helper_read(capture->helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = pid});
    if (!call)
        g_ptr_array_add(warnings,
                        g_strdup_printf("We may not look into process %d, so waits lack their "
                                        "stacks and locks. %s",
                                        pid,
                                        capture->request.is_privileged
                                            ? "A container needs --cap-add SYS_PTRACE."
                                            : "Add --sudo."));
}

Capture *capture_open(Helper *helper, const LevelRequest *request, const Program *program,
                      CtfWriter *writer, GPtrArray *warnings, GError **error)
{
    Capture *capture = g_new(Capture, 1);
    *capture =
        (Capture){.request = *request, .program = program, .helper = helper, .writer = writer};
    capture->restricted = restricted_new();
    LevelChoice choice;
    gboolean ok = level_choose(helper, request, &choice, error);
    capture->level = choice.level;
    capture->kernel = choice.kernel;
    if (choice.notice)
        g_ptr_array_add(warnings, choice.notice);
    if (!ok || !follow_program(capture, error)) {
        capture_free(capture);
        return NULL;
    }
    if (program_is_launched(program) || !request->is_privileged || geteuid() == 0)
        g_clear_pointer(&capture->helper, helper_free);
    if (capture->helper && !helper_confine(capture->helper, program_pid(program), error)) {
        capture_free(capture);
        return NULL;
    }
    if (capture->kernel && perf_events_shortfall(capture->kernel))
        g_ptr_array_add(warnings, g_strdup(perf_events_shortfall(capture->kernel)));
    if (!program_is_launched(program) && !request->is_for_machine)
        warn_if_hidden(capture, warnings);

    /* Definitions are flushed first, so that they are on disk before their uses. */
    capture->symbols = ctf_writer_add_stream(writer, STREAM_SYMBOLS, "symbols", 0);
    capture->session = ctf_writer_add_stream(writer, STREAM_SESSION, "session", 0);
    capture->namespaces = ctf_writer_add_stream(writer, STREAM_SESSION, "namespaces", 0);
    if (polls_threads(capture))
        capture->estimates =
            ctf_writer_add_stream(writer, STREAM_SCHEDULER,
                                  capture->level == LEVEL_SAMPLED ? "scheduler" : "estimates", 0);
    return capture;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    helper_free(capture->helper);
    perf_events_free(capture->kernel);
    nested_threads_free(capture->nested);
    restricted_free(capture->restricted);
    proc_poller_free(capture->proc_poller);
    proc_sampler_free(capture->proc_sampler);
    thread_table_free(capture->thread_table);
    catalog_free(capture->catalog);
    g_free(capture);
}

void capture_describe(const Capture *capture, Manifest *manifest)
{
    g_free(manifest->capture);
    manifest->capture = g_strdup(level_name(capture->level));
    manifest->frequency =
        capture->kernel && !capture->request.is_for_machine ? capture->request.frequency : 0;
}

CtfStream *capture_session(const Capture *capture)
{
    return capture->session;
}

Catalog *capture_catalog(const Capture *capture)
{
    return capture->catalog;
}

void capture_add_poll_fds(const Capture *capture, GArray *fds)
{
    if (capture->kernel)
        perf_events_add_poll_fds(capture->kernel, fds);
}

static void adopt_processes(const Capture *capture)
{
    g_autoptr(GArray) processes = program_list_processes(capture->program);
    for (guint i = 0; i < processes->len; i++) {
        gint32 pid = g_array_index(processes, gint32, i);
        /* The first thread may have ended, and shows no maps then. */
        g_autoptr(GArray) tids = proc_list_threads(pid);
        for (guint j = 0; j < tids->len; j++) {
            g_autoptr(GArray) mappings =
                maps_read(capture->catalog, capture->helper, pid, g_array_index(tids, gint32, j));
            if (mappings->len > 0) {
                perf_events_adopt(capture->kernel, pid, mappings);
                break;
            }
        }
    }
}

gint64 capture_start(Capture *capture)
{
    if (capture->kernel)
        perf_events_enable(capture->kernel);
    gint64 start = capture->start = clock_now();
    capture->catalog = catalog_new(capture->symbols, start);
    catalog_set_helper(capture->catalog, capture->helper);
    capture->thread_table = thread_table_new(capture->program, capture->level == LEVEL_SAMPLED);
    capture->proc_sampler =
        proc_sampler_new(capture->catalog, capture->helper,
                         capture->request.is_for_machine ? 0 : capture->request.stack_size);
    capture->proc_poller = proc_poller_new(capture->thread_table, capture->proc_sampler,
                                           capture->session, capture->level != LEVEL_SAMPLED);
    if (capture->kernel)
        perf_events_start(capture->kernel,
                          &(PerfOutput){capture->writer, capture->symbols, capture->catalog,
                                        capture->thread_table, start});
    capture->nested = nested_threads_new(capture->namespaces, capture->program, start);
    if (capture->kernel)
        perf_events_report_forks(capture->kernel, capture->nested);
    if (capture->kernel && !capture->request.is_for_machine)
        perf_events_watch_restricted(capture->kernel, capture->restricted);
    if (follows_running_threads(capture))
        adopt_processes(capture);
    capture->last_round = clock_now();
    return start;
}

static void poll_threads(Capture *capture, gboolean is_dump)
{
    gint64 now = clock_now();
    proc_poller_poll(capture->proc_poller, is_dump);
    if (is_dump)
        nested_threads_dump(capture->nested, capture->thread_table);
    else if (!capture->kernel)
        nested_threads_add_new(capture->nested, capture->thread_table, capture->last_round);
    /* At "sampled", one who may look into every process misses nothing. */
    if (capture->level == LEVEL_PROCESS ||
        (capture->level == LEVEL_SAMPLED && !capture->helper && geteuid() != 0))
        restricted_survey(capture->restricted, capture->thread_table);
    if (capture->level == LEVEL_PROCESS) {
        switch_records_take_credit(capture->thread_table);
        estimator_write_restricted(capture->thread_table, capture->restricted, capture->estimates,
                                   capture->last_round, now, is_dump);
    } else if (capture->level == LEVEL_SAMPLED) {
        estimator_write(capture->thread_table, capture->estimates, capture->last_round, now,
                        is_dump);
    }
    capture->last_round = now;
    capture->last_look = clock_now();
}

void capture_dump_state(Capture *capture)
{
    if (capture->level == LEVEL_MARKERS || !proc_is_ours())
        return;
    capture->last_round = clock_now();
    poll_threads(capture, TRUE);
}

/* Numbers change at one instant, so the records before the last look must have the old ones too. */
void capture_renew(Capture *capture)
{
    while (capture->kernel && perf_events_drained(capture->kernel) < capture->last_look)
        perf_events_drain(capture->kernel, capture->last_look);
    catalog_request_names(capture->catalog);
    gint64 stamp = ctf_writer_cut(capture->writer, capture->start);
    if (capture->kernel)
        perf_events_renew(capture->kernel, stamp);
    proc_sampler_renew(capture->proc_sampler);
    nested_threads_renew(capture->nested, stamp);
    catalog_renew(capture->catalog, stamp);
}

void capture_write_owners(const Capture *capture, CtfStream *stream)
{
    if (capture->kernel)
        perf_events_look_at_quiet_cores(capture->kernel, stream);
    if (capture->level != LEVEL_MARKERS && !capture->request.is_for_machine &&
        program_is_alive(capture->program))
        lock_owners_write(capture->program, capture->helper, stream);
}

gint64 capture_drained(const Capture *capture)
{
    if (capture->kernel)
        return perf_events_drained(capture->kernel);
    return polls_threads(capture) ? capture->last_round : clock_now();
}

gint64 capture_advance(Capture *capture)
{
    gint64 now = clock_now(), next = now + TICK, until = now;
    if (polls_threads(capture)) {
        if (now >= proc_poller_next_round(capture->proc_poller))
            poll_threads(capture, FALSE);
        next = MIN(next, proc_poller_next_round(capture->proc_poller));
        /* A switch record is best read once the kernel's totals up to its time are known. */
        until = MAX(capture->last_round, now - TICK);
    }
    gboolean had_restricted = restricted_has_found_any(capture->restricted);
    gboolean is_behind = capture->kernel && perf_events_drain(capture->kernel, until);
    /* The first restricted process may have blocked before its chains were asked for. */
    if (!had_restricted && restricted_has_found_any(capture->restricted))
        capture_dump_state(capture);
    return is_behind ? now : next;
}

gint64 capture_stop(Capture *capture)
{
    if (polls_threads(capture))
        poll_threads(capture, FALSE);
    capture_write_owners(capture, capture->session);
    gint64 end = clock_now();
    if (capture->kernel)
        perf_events_stop(capture->kernel, end);
    return end;
}

static void *close_events(void *kernel)
{
    if (kernel)
        perf_events_close_events(kernel);
    return NULL;
}

void capture_add_warnings(const Capture *capture, GPtrArray *warnings)
{
    restricted_add_warning(capture->restricted, !polls_threads(capture), warnings);
}

/* Closing sleeps, and naming can use that time. */
void capture_finish(Capture *capture, char *const *symbol_path, GPtrArray *warnings)
{
    char *new_cpus = capture->kernel ? perf_events_describe_new_cpus(capture->kernel) : NULL;
    if (new_cpus)
        g_ptr_array_add(warnings, new_cpus);
    GThread *closer = g_thread_new("cvviz-close", close_events, capture->kernel);
    catalog_finish(capture->catalog, symbol_path, warnings);
    g_thread_join(closer);
    capture_add_warnings(capture, warnings);
}

guint64 capture_lost(const Capture *capture, BufferKind kind)
{
    return capture->kernel ? perf_events_lost(capture->kernel, kind) : 0;
}
