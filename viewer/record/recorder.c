#include "recorder.h"

#include <poll.h>
#include <unistd.h>

#include "caller.h"
#include "clock.h"
#include "destination.h"
#include "keeper.h"
#include "kernel.h"
#include "machine.h"
#include "owners.h"
#include "proc.h"
#include "program.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/provider-file.h"

/* A descriptor that is closed within a tick of its first wait gets no name. */
#define TICK (10 * MILLISECOND)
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
    Program *program;
    Destination *destination;
    Manifest *manifest;
    Keeper *keeper;
    CtfWriter *writer;
    CtfStream *session;
    Kernel *kernel; /* NULL when only markers are recorded */
    Allowance *allowance;
    gint64 start, flushed, counted;
} Recorder;

static void recorder_clear(Recorder *recorder)
{
    helper_free(recorder->helper);
    kernel_free(recorder->kernel);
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

/* The helper keeps root's rights. We give them up before we touch any file. */
static gboolean leave_sudo(Recorder *recorder, GError **error)
{
    recorder->helper = helper_start(recorder->options->helper_path, FALSE, error);
    g_autofree char *user = recorder->helper ? caller_leave_sudo(error) : NULL;
    if (user)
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

static gboolean open_kernel(Recorder *recorder, GError **error)
{
    g_autoptr(GError) failure = NULL;
    KernelOptions options = {recorder->manifest->buffer_size, recorder->options->stack_size,
                             recorder->options->frequency};
    recorder->kernel = kernel_open(recorder->helper, recorder->writer, &options, &failure);
    g_clear_pointer(&recorder->helper, helper_free);
    recorder->manifest->capture = g_strdup(recorder->kernel ? CAPTURE_FULL : CAPTURE_MARKERS);
    if (recorder->kernel) {
        recorder->manifest->frequency = options.frequency;
        if (kernel_shortfall(recorder->kernel))
            warn_and_keep(recorder, g_strdup(kernel_shortfall(recorder->kernel)));
        return TRUE;
    }
    if (failure->code != CV_ERROR_REFUSED)
        return fail(error, "%s", failure->message);

    const char *remedy =
        geteuid() == 0 || recorder->options->sudo
            ? "Even root is refused here; a container needs --privileged. See cvviz doctor."
            : "Add --sudo to record what the threads do.";
    if (recorder->options->require_full)
        return fail(error, "cannot capture scheduler events (%s). %s", failure->message, remedy);
    warn_and_keep(recorder,
                  g_strdup_printf("Only markers are recorded, without scheduler events (%s). %s",
                                  failure->message, remedy));
    return TRUE;
}

static gboolean store_description(Recorder *recorder, GError **error)
{
    const char *directory = recorder->destination->path;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    recorder->manifest->command = g_strdupv(recorder->options->command);
    recorder->manifest->started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S%:z");
    recorder->allowance = allowance_new();
    machine_describe(recorder->manifest, recorder->allowance);
    if (!manifest_save(recorder->manifest, directory, error))
        return FALSE;
    if (!recorder->providers)
        return TRUE;
    recorder->stored_providers = g_build_filename(directory, RECORDING_PROVIDERS, NULL);
    return provider_file_save(recorder->providers, recorder->stored_providers, error);
}

/* The keeper starts LTTng while we open the kernel's events. */
static gboolean open_tracers(Recorder *recorder, GError **error)
{
    const Destination *destination = recorder->destination;
    recorder->keeper = keeper_start(destination->markers, recorder->manifest->buffer_size, error);
    recorder->writer = recorder->keeper ? ctf_writer_new(destination->kernel, error) : NULL;
    if (!recorder->writer)
        return FALSE;
    recorder->session = ctf_writer_add_stream(recorder->writer, STREAM_SESSION, "session", 0);
    return open_kernel(recorder, error) && store_description(recorder, error) &&
           keeper_wait_until_ready(recorder->keeper, error);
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

static gboolean launch(Recorder *recorder, GError **error)
{
    program_update(recorder->program);
    if (program_interruption(recorder->program))
        return fail(error, "interrupted before the program was launched");

    g_auto(GStrv) environment = make_environment(recorder);
    g_autoptr(GArray) tracers = proc_find_descendants(keeper_pid(recorder->keeper), NULL);
    g_array_append_vals(tracers, (gint32[]){getpid(), keeper_pid(recorder->keeper)}, 2);
    program_prepare(recorder->program);

    recorder->start = recorder->kernel ? kernel_start(recorder->kernel) : clock_now();
    if (!program_launch(recorder->program, recorder->options->command, environment, error))
        return FALSE;
    CTF_WRITE(recorder->session, KERNEL_START, recorder->start,
              NUMBER(program_pid(recorder->program)));
    for (guint i = 0; i < tracers->len; i++)
        CTF_WRITE(recorder->session, KERNEL_TRACER, recorder->start,
                  NUMBER(g_array_index(tracers, gint32, i)));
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
    if (recorder->kernel)
        kernel_add_poll_fds(recorder->kernel, fds);

    Deadline deadline = {G_MAXINT64, ENDED_ITSELF};
    if (recorder->options->duration)
        bring_forward(&deadline, recorder->start + recorder->options->duration, ENDED_BY_DURATION);
    gboolean is_behind = FALSE;
    for (gint64 now; (now = clock_now()) < deadline.time;) {
        write_periodically(recorder, now);
        struct timespec pause = {0, is_behind ? 0 : MIN(TICK, deadline.time - now)};
        ppoll((struct pollfd *)fds->data, fds->len, &pause, NULL);
        program_update(program);
        if (!program_is_alive(program))
            return ENDED_ITSELF;
        if (program_interruption(program))
            bring_forward(&deadline, now + GRACE, ENDED_BY_SIGNAL);
        else if (program_exit_status(program) >= 0 && !recorder->options->wait_children)
            bring_forward(&deadline, now + GRACE, ENDED_WITH_CHILDREN);

        is_behind = recorder->kernel && kernel_drain(recorder->kernel);
    }
    return deadline.ending;
}

static void finish_kernel(Recorder *recorder)
{
    static const char *const contents[RING_KINDS] = {"scheduler events", "stacks"};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    kernel_finish(recorder->kernel, recorder->options->symbol_path, warnings);
    for (guint i = 0; i < warnings->len; i++)
        warn_and_keep(recorder, warnings->pdata[i]);
    for (RingKind kind = 0; kind < RING_KINDS; kind++)
        if (kernel_lost(recorder->kernel, kind) > 0)
            warn(recorder,
                 manifest_describe_loss(recorder->manifest, kernel_lost(recorder->kernel, kind),
                                        contents[kind]));
}

static void stop_tracers(Recorder *recorder, Ending ending)
{
    /* We hear of an exit just before the process leaves its core for the last time. */
    if (ending == ENDED_ITSELF)
        g_usleep(500);
    else if (recorder->kernel)
        owners_write(recorder->program, recorder->session);
    gint64 end = recorder->kernel ? kernel_stop(recorder->kernel) : clock_now();
    recorder->manifest->duration = end - recorder->start;
    machine_describe(recorder->manifest, recorder->allowance);
    machine_write_counters(recorder->allowance, recorder->session, end);
    CTF_WRITE(recorder->session, KERNEL_END, end, NUMBER(program_pid(recorder->program)));
    ctf_writer_flush(recorder->writer);
    keeper_stop(recorder->keeper);

    guint64 lost = 0;
    g_autoptr(GError) failure = NULL;
    if (!keeper_wait_until_saved(recorder->keeper, &lost, &failure))
        warn_and_keep(recorder,
                      g_strdup_printf("The last markers may be missing: %s.", failure->message));
    else if (lost)
        warn(recorder, manifest_describe_loss(recorder->manifest, lost, "marker events"));
}

static gboolean finish(Recorder *recorder, Ending ending, GError **error)
{
    /* Tracing stops first: a thread that is killed inside a marker call wedges its buffer. */
    stop_tracers(recorder, ending);
    if (ending == ENDED_BY_DURATION || ending == ENDED_BY_SIGNAL)
        program_terminate(recorder->program);
    if (recorder->kernel)
        finish_kernel(recorder);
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
    if (!check_request(&recorder, error))
        return FALSE;
    recorder.program = program_new(error);
    recorder.destination =
        recorder.program ? destination_claim(options->directory, options->command[0], error) : NULL;
    if (!recorder.destination)
        return FALSE;
    if (!open_tracers(&recorder, error) || !launch(&recorder, error)) {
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
    if (ending == ENDED_BY_DURATION)
        result->exit_status = 0;
    return ok;
}
