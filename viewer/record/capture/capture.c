#include "capture.h"

#include <unistd.h>

#include "level-choice.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/lock-owners.h"
#include "viewer/record/procfs/proc-poller.h"

/* The longest time between two drains. A descriptor closed this soon after a wait gets no name. */
#define TICK (10 * MILLISECOND)

/* The same while processes start, whose commands can be read only while they live. */
#define SHORT_TICK MILLISECOND

static const SourceOps source_none = {.level = LEVEL_MARKERS};

/* The first that opens is used. A level may have several, the preferred one first. */
static const SourceOps *const sources[] = {
    &source_bpf, &source_perf_full, &source_perf_process, &source_procfs, &source_none,
};

struct Capture {
    const SourceOps *ops;
    void *source;
    SourceContext context;
    CtfStream *session, *namespaces, *commands;
    Endpoints *endpoints;
    ProcSampler *proc_sampler;
    ProcPoller *proc_poller;
    Probes *probes;                /* or NULL */
    gint64 round_start, round_end; /* of the last polling of /proc */
};

/* Calls an operation that returns nothing, if the source has it. */
#define CALL_SOURCE(capture, operation, ...)                                                       \
    ((capture)->ops->operation ? (capture)->ops->operation((capture)->source, ##__VA_ARGS__)       \
                               : (void)0)

static gboolean polls_threads(const Capture *capture)
{
    return capture->ops->after_poll != NULL;
}

static void warn_if_hidden(const SourceContext *context, GPtrArray *warnings)
{
    GPid pid = program_pid(context->program);
    g_autofree char *call = helper_read(context->helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = pid});
    if (!call)
        g_ptr_array_add(warnings,
                        g_strdup_printf("We may not look into process %d, so waits lack their "
                                        "stacks and locks. %s",
                                        pid,
                                        context->request.is_privileged
                                            ? "A container needs --cap-add SYS_PTRACE."
                                            : "Add --sudo."));
}

static gboolean attach(Capture *capture, GPtrArray *warnings, GError **error)
{
    SourceContext *context = &capture->context;
    /* Streams are flushed in this order, so that definitions are on disk before their uses. */
    context->symbols = ctf_writer_add_stream(context->writer, STREAM_SYMBOLS, "symbols", 0);
    capture->session = ctf_writer_add_stream(context->writer, STREAM_SESSION, "session", 0);
    capture->namespaces = ctf_writer_add_stream(context->writer, STREAM_SESSION, "namespaces", 0);
    capture->commands = ctf_writer_add_stream(context->writer, STREAM_SESSION, "commands", 0);
    if (capture->ops->attach && !capture->ops->attach(capture->source, context, warnings, error))
        return FALSE;

    gboolean is_launched = program_is_launched(context->program);
    gboolean keeps_helper = !is_launched && context->request.is_privileged && geteuid() != 0;
    if ((context->request.probes &&
         !(capture->probes =
               probes_open(context->request.probes, context->helper, context->writer, error))) ||
        (keeps_helper && !helper_confine(context->helper, program_pid(context->program), error)) ||
        !probes_place(capture->probes, context->program, context->helper, keeps_helper, warnings,
                      error))
        return FALSE;
    if (!keeps_helper)
        g_clear_pointer(&context->helper, helper_free);
    if (!is_launched && !context->request.is_for_machine)
        warn_if_hidden(context, warnings);
    return TRUE;
}

Capture *capture_open(Helper *helper, const LevelRequest *request, const Program *program,
                      CtfWriter *writer, GPtrArray *warnings, GError **error)
{
    LevelChoice choice;
    gboolean ok = level_choose(sources, helper, request, &choice, error);
    if (choice.notice)
        g_ptr_array_add(warnings, choice.notice);
    Capture *capture = g_new(Capture, 1);
    *capture = (Capture){.ops = choice.ops,
                         .source = choice.source,
                         .context = {.request = *request,
                                     .program = program,
                                     .helper = helper,
                                     .writer = writer,
                                     .restricted = restricted_new()}};
    if (!ok || !attach(capture, warnings, error))
        g_clear_pointer(&capture, capture_free);
    return capture;
}

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    helper_free(capture->context.helper);
    probes_free(capture->probes);
    if (capture->source)
        CALL_SOURCE(capture, free);
    nested_threads_free(capture->context.nested);
    restricted_free(capture->context.restricted);
    proc_poller_free(capture->proc_poller);
    proc_sampler_free(capture->proc_sampler);
    endpoints_free(capture->endpoints);
    thread_table_free(capture->context.thread_table);
    commands_free(capture->context.commands);
    catalog_free(capture->context.catalog);
    g_free(capture);
}

void capture_describe(const Capture *capture, Manifest *manifest)
{
    const LevelRequest *request = &capture->context.request;
    g_free(manifest->capture);
    manifest->capture = g_strdup(level_name(capture->ops->level));
    manifest->source = g_intern_string(capture->ops->name);
    manifest->frequency =
        capture->ops->takes_samples && !request->is_for_machine ? request->frequency : 0;
}

CtfStream *capture_session(const Capture *capture)
{
    return capture->session;
}

Catalog *capture_catalog(const Capture *capture)
{
    return capture->context.catalog;
}

void capture_add_poll_fds(const Capture *capture, GArray *fds)
{
    CALL_SOURCE(capture, add_poll_fds, fds);
}

gint64 capture_start(Capture *capture)
{
    SourceContext *context = &capture->context;
    CALL_SOURCE(capture, enable);
    context->start = clock_now();
    context->catalog = catalog_new(context->symbols, context->start);
    catalog_set_helper(context->catalog, context->helper);
    context->commands = commands_new(capture->commands, catalog_jits(context->catalog));
    context->thread_table = thread_table_new(context->program, capture->ops->estimates_states);
    context->nested = nested_threads_new(capture->namespaces, context->program, context->start);
    capture->endpoints = endpoints_new(context->program, capture->session);
    capture->proc_sampler =
        proc_sampler_new(context->catalog, context->helper, capture->endpoints,
                         context->request.is_for_machine ? 0 : context->request.stack_size);
    capture->proc_poller =
        proc_poller_new(context->thread_table, capture->proc_sampler,
                        context->request.is_for_machine ? NULL : context->commands,
                        capture->session, !capture->ops->estimates_states);
    CALL_SOURCE(capture, start);
    probes_start(capture->probes, context->start);
    capture->round_start = clock_now();
    return context->start;
}

static void poll_threads(Capture *capture, gboolean is_dump)
{
    gint64 now = clock_now();
    proc_poller_poll(capture->proc_poller, is_dump);
    if (is_dump)
        nested_threads_dump(capture->context.nested, capture->context.thread_table);
    CALL_SOURCE(capture, after_poll, capture->round_start, now, is_dump);
    capture->round_start = now;
    capture->round_end = clock_now();
}

void capture_dump_state(Capture *capture)
{
    if (!capture->ops->sees_threads || !proc_is_ours())
        return;
    capture->round_start = clock_now();
    poll_threads(capture, TRUE);
}

/*
 * The catalog's ids start again at one instant. The last round of polling used the old ids, so the
 * buffered events from before its end must be written with the old ids too.
 */
void capture_renew(Capture *capture)
{
    const SourceContext *context = &capture->context;
    while (capture->ops->drain && capture_drained(capture) < capture->round_end)
        capture->ops->drain(capture->source, capture->round_end);
    jits_settle(catalog_jits(context->catalog));
    catalog_request_names(context->catalog);
    gint64 stamp = ctf_writer_cut(context->writer, context->start);
    CALL_SOURCE(capture, renew, stamp);
    proc_sampler_renew(capture->proc_sampler);
    nested_threads_renew(context->nested, stamp);
    catalog_renew(context->catalog, stamp);
}

void capture_write_ending(const Capture *capture, CtfStream *stream)
{
    const SourceContext *context = &capture->context;
    probes_drain(capture->probes);
    CALL_SOURCE(capture, write_ending, stream);
    if (!capture->ops->sees_threads || context->request.is_for_machine ||
        !program_is_alive(context->program))
        return;
    lock_owners_write(context->program, context->helper, stream);
    endpoints_write_sockets(context->program, stream);
}

gint64 capture_drained(const Capture *capture)
{
    if (capture->ops->drained)
        return capture->ops->drained(capture->source);
    return polls_threads(capture) ? capture->round_start : clock_now();
}

gint64 capture_advance(Capture *capture)
{
    gint64 now = clock_now(), until = now;
    gint64 tick = capture->ops->drain && commands_are_expected(capture->context.commands, now)
                      ? SHORT_TICK
                      : TICK;
    gint64 next = now + tick;
    if (polls_threads(capture)) {
        if (now >= proc_poller_next_round(capture->proc_poller))
            poll_threads(capture, FALSE);
        next = MIN(next, proc_poller_next_round(capture->proc_poller));
        /* A switch record is best read once the kernel's totals up to its time are known. */
        until = MAX(capture->round_start, now - tick);
    }
    probes_drain(capture->probes);
    const Restricted *restricted = capture->context.restricted;
    gboolean had_restricted = restricted_has_found_any(restricted);
    gboolean is_behind = capture->ops->drain && capture->ops->drain(capture->source, until);
    /* The first restricted process may have blocked before its kernel stacks were turned on. */
    if (!had_restricted && restricted_has_found_any(restricted))
        capture_dump_state(capture);
    return is_behind ? now : next;
}

gint64 capture_stop(Capture *capture)
{
    if (polls_threads(capture))
        poll_threads(capture, FALSE);
    capture_write_ending(capture, capture->session);
    gint64 end = clock_now();
    probes_stop(capture->probes, end);
    CALL_SOURCE(capture, stop, end);
    return end;
}

static void *close_source(void *data)
{
    const Capture *capture = data;
    CALL_SOURCE(capture, close);
    probes_close(capture->probes);
    return NULL;
}

void capture_add_warnings(const Capture *capture, GPtrArray *warnings)
{
    restricted_add_warning(capture->context.restricted, !polls_threads(capture), warnings);
    probes_add_warnings(capture->probes, warnings);
}

/* Closing the source sleeps, so the symbols are looked up meanwhile. */
void capture_finish(Capture *capture, GPtrArray *warnings)
{
    CALL_SOURCE(capture, add_final_warnings, warnings);
    GThread *closer = g_thread_new("cvviz-close", close_source, capture);
    catalog_finish(capture->context.catalog, warnings);
    g_thread_join(closer);
    capture_add_warnings(capture, warnings);
}

guint64 capture_lost(const Capture *capture, BufferKind kind)
{
    return capture->ops->lost ? capture->ops->lost(capture->source, kind) : 0;
}
