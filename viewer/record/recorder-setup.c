#include "recorder-setup.h"

#include <unistd.h>

#include "clock.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/lttng/shared-memory.h"
#include "viewer/record/machine/machine.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/record/program/caller.h"
#include "viewer/record/program/target.h"
#include "viewer/record/spans/adapter-setup.h"

#define SYSTEM_DAEMON_SOCKET "/var/run/lttng/client-lttng-sessiond"

/* The helper keeps root's rights. We give them up before we touch any file. */
static gboolean leave_sudo(Recorder *recorder, GError **error)
{
    recorder->helper = helper_start(recorder->options->helper_path, FALSE, error);
    g_autofree char *user = recorder->helper ? caller_leave_sudo(error) : NULL;
    if (user && recorder->options->command)
        recorder_warn(
            recorder,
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
            recorder_warn(recorder, warnings->pdata[i]);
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
    ProbeRequest probes = {&options->probes, options->command, &options->symbols,
                           recorder->providers};
    LevelRequest request = {.probes = probe_options_has_any(&options->probes) ? &probes : NULL,
                            .level = options->level,
                            .is_for_machine = !options->command && !options->process,
                            .is_privileged = recorder->is_privileged,
                            .source = options->source,
                            .buffer_size =
                                options->buffer_size ? recorder->manifest->buffer_size : 0,
                            .readers = options->readers,
                            .stack_size = options->stack_size,
                            .deepest_stack = options->deepest_stack,
                            .frequency = options->frequency};
    g_autoptr(GArray) processes =
        options->process ? program_list_processes(recorder->program) : NULL;
    for (guint i = 0; processes && i < processes->len; i++) {
        ProcStat stat = {0};
        proc_read_stat(g_array_index(processes, gint32, i), &stat);
        request.running_threads += stat.threads;
    }
    /* Only an attach keeps the helper. */
    if (options->detach && !options->command)
        helper_detach(recorder->helper);
    GPtrArray *warnings = g_ptr_array_new();
    recorder->capture = capture_open(g_steal_pointer(&recorder->helper), &request,
                                     recorder->program, recorder->writer, warnings, error);
    recorder_warn_and_keep_all(recorder, warnings);
    recorder->session = recorder->capture ? capture_session(recorder->capture) : NULL;
    return recorder->capture != NULL;
}

static gboolean store_description(Recorder *recorder, GError **error)
{
    const char *directory = recorder->destination->path;
    recorder->manifest->started = manifest_format_time(clock_now());
    recorder->manifest->ring_size = recorder->options->ring.size;
    recorder->cpu_limits = cpu_limits_new();
    machine_describe(recorder->manifest, recorder->cpu_limits);
    capture_describe(recorder->capture, recorder->manifest);
    if (!manifest_save(recorder->manifest, directory, error))
        return FALSE;
    manifest_reserve(directory);
    if (!recorder->providers)
        return TRUE;
    recorder->stored_providers = g_build_filename(directory, RECORDING_PROVIDERS, NULL);
    return provider_file_save(recorder->providers, recorder->stored_providers, error);
}

/* Takes `failure`. The scheduler is recorded all the same, and every report gives the reason. */
static void do_without_markers(Recorder *recorder, GError *failure)
{
    g_clear_pointer(&recorder->supervisor, supervisor_free);
    recorder_warn_and_keep(recorder, g_strdup(failure->message));
    g_error_free(failure);
}

static gboolean open_output(Recorder *recorder, GError **error)
{
    const RecorderOptions *options = recorder->options;
    const Destination *destination = recorder->destination;
    if (!flight_check(&options->ring, destination, error) ||
        (options->detach && !options->detach(destination->path, error)))
        return FALSE;
    if ((options->detach || options->ring.size) &&
        !(recorder->service = service_open(destination, error)))
        return FALSE;
    recorder->writer = ctf_writer_new(destination->kernel, error);
    if (recorder->writer && options->ring.size)
        recorder->chunks = chunks_new(recorder->writer, flight_share(&options->ring));
    return recorder->writer != NULL;
}

static gboolean open_batches(Recorder *recorder, GError **error)
{
    recorder->manifest->batch = recorder->options->batch && recorder->supervisor;
    if (recorder->manifest->batch)
        recorder->batches =
            batches_new(supervisor_home(recorder->supervisor), recorder->writer, error);
    return recorder->batches || !recorder->manifest->batch;
}

/* The supervisor starts LTTng while we open the kernel's events. */
static gboolean open_tracers(Recorder *recorder, GError **error)
{
    GPid pid = program_pid(recorder->program);
    SupervisorOptions options = {.directory = recorder->destination->markers,
                                 .buffer_size = recorder->options->buffer_size,
                                 .ring_size = flight_share(&recorder->options->ring),
                                 .watch_alerts = recorder->options->ring.snapshot_on_alert};
    if (!program_is_launched(recorder->program))
        options.attach_to = pid ? pid : SUPERVISOR_ATTACH_ALL;
    GError *failure = NULL;
    recorder->supervisor = supervisor_start(&options, &failure);
    if (!recorder->supervisor && program_is_launched(recorder->program)) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    if (!recorder->supervisor)
        do_without_markers(recorder, g_steal_pointer(&failure));
    if (!open_capture(recorder, error))
        return FALSE;
    if (recorder->supervisor && !supervisor_wait_until_ready(recorder->supervisor, &failure))
        do_without_markers(recorder, failure);
    return open_batches(recorder, error) && store_description(recorder, error);
}

static void open_registry(Recorder *recorder)
{
    g_autoptr(GError) failure = NULL;
    if (recorder->supervisor)
        recorder->registry =
            registry_new(recorder->program, supervisor_home(recorder->supervisor), &failure);
    if (failure)
        recorder_warn_and_keep(
            recorder, g_strdup_printf("Processes whose markers are not recorded go unnoticed: %s.",
                                      failure->message));
}

static GStrv make_environment(const Recorder *recorder, RuntimeSetup *setup)
{
    const RecorderOptions *options = recorder->options;
    GStrv environment = registry_extend_environment(recorder->registry, g_get_environ());
    if (!options->leaves_runtimes)
        environment =
            runtime_setup_extend(setup, environment, options->command, options->ring.size > 0);
    if (!recorder->supervisor)
        return environment;
    if (!options->leaves_runtimes)
        environment = adapter_setup_extend(environment, options->openmp_path, options->nvtx_path);
    environment = g_environ_setenv(environment, "CVMARKERS", "on", TRUE);
    environment =
        g_environ_setenv(environment, "CVMARKERS_MODULE", recorder->options->module_path, FALSE);
    environment =
        g_environ_setenv(environment, "LTTNG_HOME", supervisor_home(recorder->supervisor), TRUE);
    /* LTTng reads each library's ELF headers twice, for events that only another session wants. */
    if (access(SYSTEM_DAEMON_SOCKET, W_OK) < 0)
        environment = g_environ_setenv(environment, "LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", TRUE);
    if (recorder->stored_providers)
        environment =
            g_environ_setenv(environment, "CVMARKERS_PROVIDERS", recorder->stored_providers, TRUE);
    return environment;
}

static gint64 begin_chunk(void *data)
{
    Recorder *recorder = data;
    openmp_places_update(recorder->openmp_places);
    capture_renew(recorder->capture);
    openmp_places_renew(recorder->openmp_places);
    gint64 now = clock_now();
    recorder_write_roles(recorder, now);
    machine_write_counters(recorder->cpu_limits, recorder->session, now);
    capture_dump_state(recorder->capture);
    return now;
}

static gint64 end_snapshot(void *data, CtfStream *stream)
{
    Recorder *recorder = data;
    if (recorder->end)
        return recorder->end;
    capture_write_ending(recorder->capture, stream);
    jits_advance(catalog_jits(capture_catalog(recorder->capture)), 0);
    gint64 now = clock_now();
    recorder_write_end(recorder, stream, now);
    return now;
}

static void add_snapshot_warnings(void *data, GPtrArray *warnings)
{
    const Recorder *recorder = data;
    capture_add_warnings(recorder->capture, warnings);
    openmp_places_add_warnings(recorder->openmp_places, warnings);
}

static void start_flight_recorder(Recorder *recorder)
{
    SnapshotSource source = {.destination = recorder->destination,
                             .manifest = recorder->manifest,
                             .providers = recorder->providers,
                             .supervisor = recorder->supervisor,
                             .catalog = capture_catalog(recorder->capture),
                             .writer = recorder->writer,
                             .chunks = recorder->chunks,
                             .write_ending = end_snapshot,
                             .add_warnings = add_snapshot_warnings,
                             .recorder = recorder};
    recorder->flight =
        flight_new(&recorder->options->ring,
                   &(FlightContext){source, begin_chunk, recorder->options->say}, recorder->start);
    if (recorder->options->ring.snapshot_on_alert && !recorder->supervisor)
        recorder_warn(recorder,
                      g_strdup("Without markers there are no alerts for --snapshot-on-alert."));
}

static gboolean begin(Recorder *recorder, GError **error)
{
    Program *program = recorder->program;
    program_update(program);
    if (program_interruption(program))
        return fail(error, "interrupted before the recording began");

    open_registry(recorder);
    RuntimeSetup setup = {.say = recorder->options->say};
    g_auto(GStrv) environment =
        program_is_launched(program) ? make_environment(recorder, &setup) : NULL;
    recorder->tracers = program_prepare(program);
    recorder->start = capture_start(recorder->capture);
    Catalog *catalog = capture_catalog(recorder->capture);
    catalog_set_registry(catalog, recorder->registry);
    if (registry_directory(recorder->registry))
        recorder->openmp_places =
            openmp_places_new(registry_directory(recorder->registry), catalog);
    *jits_setup(catalog_jits(catalog)) = setup;
    /* Lines would take a core from the program, so they wait for the end. A ring has no end. */
    catalog_configure(catalog, &recorder->options->symbols,
                      recorder->chunks ? NAME_LINES : NAME_FUNCTIONS);
    if (environment && !program_launch(program, recorder->options->command, environment, error))
        return FALSE;
    recorder_write_roles(recorder, recorder->start);
    /* Reading an attached program can take longer than the whole recording is to last. */
    if (!program_is_launched(program)) {
        machine_write_counters(recorder->cpu_limits, recorder->session, clock_now());
        capture_dump_state(recorder->capture);
    }
    if (recorder->chunks)
        start_flight_recorder(recorder);
    return TRUE;
}

gboolean recorder_begin(Recorder *recorder, GError **error)
{
    if (!check_request(recorder, error) || !choose_program(recorder, error))
        return FALSE;
    recorder->destination =
        destination_claim(recorder->options->directory, recorder->manifest->command[0], error);
    if (!recorder->destination)
        return FALSE;
    if (open_output(recorder, error) && open_tracers(recorder, error) && begin(recorder, error))
        return TRUE;
    g_clear_pointer(&recorder->helper, helper_free);
    g_clear_pointer(&recorder->supervisor, supervisor_free);
    destination_discard(recorder->destination);
    return FALSE;
}
