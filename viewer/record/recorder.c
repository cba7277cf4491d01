#include "recorder.h"

#include <poll.h>
#include <unistd.h>

#include "caller.h"
#include "capture.h"
#include "clock.h"
#include "destination.h"
#include "keeper.h"
#include "machine.h"
#include "proc.h"
#include "program.h"
#include "shared-memory.h"
#include "target.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/provider-file.h"

#define COUNTER_PERIOD (100 * MILLISECOND)
#define FLUSH_PERIOD (500 * MILLISECOND)

/* How long the recording goes on after Ctrl-C, or for processes that outlive the program. */
#define GRACE (2 * SECOND)

typedef enum { ENDED_ITSELF, ENDED_BY_DURATION, ENDED_BY_SIGNAL, ENDED_WITH_CHILDREN } Ending;

typedef struct {
    const RecorderOptions *options;
    Providers *providers;
    char *stored_providers;
    Helper *helper;
    gboolean is_privileged; /* the helper runs as root */
    Program *program;
    Destination *destination;
    Manifest *manifest;
    Keeper *keeper;
    CtfWriter *writer;
    CtfStream *session;
    Capture *capture;
    Allowance *allowance;
    gint64 start, flushed, counted;
} Recorder;

static void recorder_clear(Recorder *recorder)
{
    helper_free(recorder->helper);
    capture_free(recorder->capture);
    keeper_free(recorder->keeper);
    ctf_writer_free(recorder->writer);
    manifest_free(recorder->manifest);
    destination_free(recorder->destination);
    program_free(recorder->program);
    allowance_free(recorder->allowance);
    g_free(recorder->stored_providers);
    cv_providers_free(recorder->providers);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

/* Each takes `text`. The second also keeps it for those who read the recording. */
static void warn(const Recorder *recorder, char *text)
{
    recorder->options->warn(text);
    g_free(text);
}

static void warn_and_keep(Recorder *recorder, char *text)
{
    recorder->options->warn(text);
    g_ptr_array_add(recorder->manifest->warnings, text);
}

/* Takes `texts` too. */
static void warn_and_keep_all(Recorder *recorder, GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        warn_and_keep(recorder, texts->pdata[i]);
    g_ptr_array_unref(texts);
}

/* The helper keeps root's rights. We give them up before we touch any file. */
static gboolean leave_sudo(Recorder *recorder, GError **error)
{
    recorder->helper = helper_start(recorder->options->helper_path, FALSE, error);
    g_autofree char *user = recorder->helper ? caller_leave_sudo(error) : NULL;
    if (user && recorder->options->command)
        warn(recorder,
             g_strdup_printf("The program runs as %s, but sudo has reset its environment (PATH, "
                             "LD_LIBRARY_PATH and more). To keep it, use cvviz record --sudo.",
                             user));
    return user != NULL;
}

/* All that can fail for a mistake of the user's, before anything is created. */
static gboolean check_request(Recorder *recorder, GError **error)
{
    const RecorderOptions *options = recorder->options;
    recorder->is_privileged = options->sudo || geteuid() == 0;
    if (caller_used_sudo() && !leave_sudo(recorder, error))
        return FALSE;
    if (options->providers) {
        g_autoptr(GPtrArray) warnings = g_ptr_array_new();
        recorder->providers = provider_file_load(options->providers, warnings, error);
        for (guint i = 0; i < warnings->len; i++)
            warn(recorder, warnings->pdata[i]);
        if (!recorder->providers)
            return FALSE;
    }
    if (!shared_memory_choose_buffer_size(options->buffer_size, &recorder->manifest->buffer_size,
                                          error))
        return FALSE;
    if (!recorder->helper)
        recorder->helper =
            helper_start(options->helper_path, options->sudo && geteuid() != 0, error);
    return recorder->helper != NULL;
}

static gboolean choose_program(Recorder *recorder, GError **error)
{
    const RecorderOptions *options = recorder->options;
    recorder->program = program_new(error);
    if (!recorder->program || options->command) {
        recorder->manifest->command = g_strdupv(options->command);
        return recorder->program != NULL;
    }
    GPid pid = options->process ? target_find(options->process, error) : 0;
    if (options->process && (!pid || (!recorder->is_privileged && !target_check_owner(pid, error))))
        return FALSE;
    recorder->manifest->command = pid ? target_command(pid) : g_strsplit("all", " ", 1);
    return program_attach(recorder->program, pid, error);
}

static gboolean open_capture(Recorder *recorder, GError **error)
{
    const RecorderOptions *options = recorder->options;
    LevelRequest request = {.level = options->level,
                            .is_for_machine = !options->command && !options->process,
                            .is_privileged = recorder->is_privileged,
                            .buffer_size = recorder->manifest->buffer_size,
                            .stack_size = options->stack_size,
                            .frequency = options->frequency};
    GPtrArray *warnings = g_ptr_array_new();
    recorder->capture = capture_open(g_steal_pointer(&recorder->helper), &request,
                                     recorder->program, recorder->writer, warnings, error);
    warn_and_keep_all(recorder, warnings);
    recorder->session = recorder->capture ? capture_session(recorder->capture) : NULL;
    return recorder->capture != NULL;
}

static gboolean store_description(Recorder *recorder, GError **error)
{
    const char *directory = recorder->destination->path;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    recorder->manifest->started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S%:z");
    recorder->allowance = allowance_new();
    machine_describe(recorder->manifest, recorder->allowance);
    capture_describe(recorder->capture, recorder->manifest);
    if (!manifest_save(recorder->manifest, directory, error))
        return FALSE;
    if (!recorder->providers)
        return TRUE;
    recorder->stored_providers = g_build_filename(directory, RECORDING_PROVIDERS, NULL);
    return provider_file_save(recorder->providers, recorder->stored_providers, error);
}

/* Takes `failure`. A running process is recorded all the same, and a launched one is not. */
static gboolean do_without_markers(Recorder *recorder, GError *failure, GError **error)
{
    g_clear_pointer(&recorder->keeper, keeper_free);
    if (program_is_launched(recorder->program)) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    warn_and_keep(recorder, g_strdup(failure->message));
    g_error_free(failure);
    return TRUE;
}

/* The keeper starts LTTng while we open the kernel's events. */
static gboolean open_tracers(Recorder *recorder, GError **error)
{
    GPid pid = program_pid(recorder->program);
    KeeperOptions options = {.directory = recorder->destination->markers,
                             .buffer_size = recorder->manifest->buffer_size};
    if (!program_is_launched(recorder->program))
        options.attach_to = pid ? pid : KEEPER_ATTACH_ALL;
    GError *failure = NULL;
    recorder->keeper = keeper_start(&options, &failure);
    if (!recorder->keeper && !do_without_markers(recorder, g_steal_pointer(&failure), error))
        return FALSE;
    recorder->writer = ctf_writer_new(recorder->destination->kernel, error);
    return recorder->writer && open_capture(recorder, error) &&
           (!recorder->keeper || keeper_wait_until_ready(recorder->keeper, &failure) ||
            do_without_markers(recorder, failure, error)) &&
           store_description(recorder, error);
}

static GStrv make_environment(const Recorder *recorder)
{
    GStrv environment = g_get_environ();
    environment = g_environ_setenv(environment, "CVMARKERS", "on", TRUE);
    environment =
        g_environ_setenv(environment, "CVMARKERS_MODULE", recorder->options->module_path, FALSE);
    environment = g_environ_setenv(environment, "LTTNG_HOME", keeper_home(recorder->keeper), TRUE);
    if (recorder->stored_providers)
        environment =
            g_environ_setenv(environment, "CVMARKERS_PROVIDERS", recorder->stored_providers, TRUE);
    return environment;
}

static gboolean begin(Recorder *recorder, GError **error)
{
    Program *program = recorder->program;
    program_update(program);
    if (program_interruption(program))
        return fail(error, "interrupted before the recording began");

    g_auto(GStrv) environment = program_is_launched(program) ? make_environment(recorder) : NULL;
    g_autoptr(GArray) tracers = program_prepare(program);
    recorder->start = capture_start(recorder->capture);
    if (environment && !program_launch(program, recorder->options->command, environment, error))
        return FALSE;
    CTF_WRITE(recorder->session, KERNEL_START, recorder->start, NUMBER(program_pid(program)));
    for (guint i = 0; i < tracers->len; i++)
        CTF_WRITE(recorder->session, KERNEL_TRACER, recorder->start,
                  NUMBER(g_array_index(tracers, gint32, i)));
    if (!program_is_launched(program))
        capture_take_stock(recorder->capture);
    return TRUE;
}

typedef struct {
    gint64 time;
    Ending ending;
} Deadline;

static void bring_forward(Deadline *deadline, gint64 time, Ending ending)
{
    if (time < deadline->time)
        *deadline = (Deadline){time, ending};
}

static void write_periodically(Recorder *recorder, gint64 now)
{
    if (now - recorder->counted >= COUNTER_PERIOD) {
        if (now - recorder->start >= COUNTER_PERIOD)
            allowance_follow(recorder->allowance, recorder->program);
        machine_write_counters(recorder->allowance, recorder->session, now);
        recorder->counted = now;
    }
    if (now - recorder->flushed >= FLUSH_PERIOD) {
        ctf_writer_flush(recorder->writer);
        recorder->flushed = now;
    }
}

static Ending follow(Recorder *recorder)
{
    Program *program = recorder->program;
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    g_array_append_vals(fds, &(struct pollfd){program_fd(program), POLLIN, 0}, 1);
    capture_add_poll_fds(recorder->capture, fds);

    Deadline deadline = {G_MAXINT64, ENDED_ITSELF};
    if (recorder->options->duration)
        bring_forward(&deadline, recorder->start + recorder->options->duration, ENDED_BY_DURATION);
    for (gint64 now, due = 0; (now = clock_now()) < deadline.time;) {
        write_periodically(recorder, now);
        struct timespec pause = {0, MAX(MIN(due, deadline.time) - now, 0)};
        ppoll((struct pollfd *)fds->data, fds->len, &pause, NULL);
        program_update(program);
        if (!program_is_alive(program))
            return ENDED_ITSELF;
        if (program_interruption(program))
            bring_forward(&deadline, now + (program_is_launched(program) ? GRACE : 0),
                          ENDED_BY_SIGNAL);
        else if (program_exit_status(program) >= 0 && !recorder->options->wait_children)
            bring_forward(&deadline, now + GRACE, ENDED_WITH_CHILDREN);

        due = capture_advance(recorder->capture);
    }
    return deadline.ending;
}

static void finish_capture(Recorder *recorder)
{
    static const char *const contents[RING_KINDS] = {"scheduler events", "stacks"};
    GPtrArray *warnings = g_ptr_array_new();
    capture_finish(recorder->capture, recorder->options->symbol_path, warnings);
    warn_and_keep_all(recorder, warnings);
    for (RingKind kind = 0; kind < RING_KINDS; kind++)
        if (capture_lost(recorder->capture, kind) > 0)
            warn(recorder,
                 manifest_describe_loss(recorder->manifest, capture_lost(recorder->capture, kind),
                                        contents[kind]));
}

static void save_markers(Recorder *recorder)
{
    KeeperResult result;
    GPtrArray *warnings = g_ptr_array_new();
    keeper_stop(recorder->keeper);
    keeper_wait_until_saved(recorder->keeper, &result, warnings);
    warn_and_keep_all(recorder, warnings);
    if (result.discarded)
        warn(recorder,
             manifest_describe_loss(recorder->manifest, result.discarded, "marker events"));
}

static void stop_tracers(Recorder *recorder, Ending ending)
{
    /* We hear of an exit just before the process leaves its core for the last time. */
    if (ending == ENDED_ITSELF)
        g_usleep(500);
    gint64 end = capture_stop(recorder->capture);
    recorder->manifest->duration = end - recorder->start;
    machine_describe(recorder->manifest, recorder->allowance);
    machine_write_counters(recorder->allowance, recorder->session, end);
    CTF_WRITE(recorder->session, KERNEL_END, end, NUMBER(program_pid(recorder->program)));
    ctf_writer_flush(recorder->writer);
    if (recorder->keeper)
        save_markers(recorder);
}

static gboolean finish(Recorder *recorder, Ending ending, GError **error)
{
    /* Tracing stops first: a thread that is killed inside a marker call wedges its buffer. */
    stop_tracers(recorder, ending);
    if (program_is_launched(recorder->program) &&
        (ending == ENDED_BY_DURATION || ending == ENDED_BY_SIGNAL))
        program_terminate(recorder->program);
    finish_capture(recorder);
    if (ending == ENDED_WITH_CHILDREN)
        warn_and_keep(
            recorder,
            g_strdup("Processes that the program started still ran when the recording ended. "
                     "To follow them to their end, record with --wait-children."));
    g_clear_pointer(&recorder->keeper, keeper_free);

    if (!ctf_writer_finish(recorder->writer, recorder->destination->markers, error))
        return FALSE;
    recorder->manifest->finished = TRUE;
    recorder->manifest->exit_status = program_exit_status(recorder->program);
    return manifest_save(recorder->manifest, recorder->destination->path, error);
}

gboolean recorder_run(const RecorderOptions *options, RecorderResult *result, GError **error)
{
    g_auto(Recorder) recorder = {.options = options, .manifest = manifest_new()};
    *result = (RecorderResult){0};
    if (!check_request(&recorder, error) || !choose_program(&recorder, error))
        return FALSE;
    recorder.destination =
        destination_claim(options->directory, recorder.manifest->command[0], error);
    if (!recorder.destination)
        return FALSE;
    if (!open_tracers(&recorder, error) || !begin(&recorder, error)) {
        g_clear_pointer(&recorder.helper, helper_free);
        g_clear_pointer(&recorder.keeper, keeper_free);
        destination_discard(recorder.destination);
        return FALSE;
    }

    Ending ending = follow(&recorder);
    gboolean ok = finish(&recorder, ending, error);
    int status = program_exit_status(recorder.program);
    result->directory = g_strdup(recorder.destination->shown);
    result->exit_status = status >= 0 ? status : 128 + program_interruption(recorder.program);
    if (ending == ENDED_BY_DURATION || !options->command)
        result->exit_status = 0;
    return ok;
}
