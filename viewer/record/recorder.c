/*
 * record: makes one recording, from the launch or attach to the finished directory.
 *
 * Two tracers run side by side. capture/ writes what the threads do to kernel/, and lttng/ has
 * LTTng write the program's markers to markers/. Both use CLOCK_MONOTONIC, so a reader can merge
 * them. One thread runs the loop in this file: it polls for signals and for perf buffers that are
 * filling, and advances the capture, the control socket and the flight recorder in turn. None of
 * them may block, or the kernel's buffers overflow. Slow work, such as reading debug information
 * or copying a snapshot, is done on other threads.
 *
 * This file calls recorder-setup.c, and both call recorder-state.c. A failure before the program
 * starts leaves nothing on disk, and one after it leaves a recording that can be read.
 */
#include <errno.h>
#include <poll.h>

#include "clock.h"
#include "recorder-setup.h"
#include "viewer/format/units.h"
#include "viewer/record/machine/machine.h"

#define COUNTER_PERIOD (100 * MILLISECOND)
#define FLUSH_PERIOD (500 * MILLISECOND)

/* How long the recording goes on after Ctrl-C, or for processes that outlive the program. */
#define GRACE (2 * SECOND)

/* A program that lasts longer after a signal has done something about it. */
#define DYING_TIME (200 * MILLISECOND)

typedef enum { ENDED_ITSELF, ENDED_AS_ASKED, ENDED_BY_SIGNAL, ENDED_WITH_CHILDREN } Ending;

typedef struct {
    gint64 time;
    Ending ending;
} Deadline;

static void bring_forward(Deadline *deadline, gint64 time, Ending ending)
{
    if (time < deadline->time)
        *deadline = (Deadline){time, ending};
}

static const char *describe_write_error(int number)
{
    switch (number) {
    case ENOSPC:
        return "the disk was full. Record again where there is more room, or with --ring";
    case EDQUOT:
        return "the disk quota was used up. Record again where there is more room, or with --ring";
    case EFBIG:
        return "a file had reached the limit on its size (ulimit -f). Raise it, or use --ring";
    default:
        return g_strerror(number);
    }
}

/* It is saved at once, since the recorder may run on for days and then be killed. */
static void note_write_failure(Recorder *recorder, gint64 now)
{
    int number = ctf_writer_failure_number(recorder->writer);
    if (!number || recorder->manifest->failure)
        return;
    g_autofree char *time = units_format_time(now - recorder->start);
    recorder->manifest->failure =
        g_strdup_printf("The recording lacks all that came more than %s after its start, and up "
                        "to a second before that: %s.",
                        time, describe_write_error(number));
    recorder->options->warn(recorder->manifest->failure);
    manifest_save(recorder->manifest, recorder->destination->path, NULL);
    manifest_reserve(recorder->destination->path);
}

/* Only /proc shows that a sleeping thread has been frozen or thawed. */
static void follow_freezer(Recorder *recorder)
{
    if (cpu_limits_is_frozen(recorder->cpu_limits) == recorder->is_frozen)
        return;
    recorder->is_frozen = !recorder->is_frozen;
    capture_dump_state(recorder->capture);
}

static void write_periodically(Recorder *recorder, gint64 now)
{
    if (now - recorder->counted >= COUNTER_PERIOD) {
        if (now - recorder->start >= COUNTER_PERIOD)
            cpu_limits_follow(recorder->cpu_limits, recorder->program);
        follow_freezer(recorder);
        machine_write_counters(recorder->cpu_limits, recorder->session, now);
        if (now - recorder->start >= FLUSH_PERIOD)
            catalog_request_names(capture_catalog(recorder->capture));
        jits_advance(catalog_jits(capture_catalog(recorder->capture)),
                     capture_drained(recorder->capture));
        recorder->counted = now;
    }
    catalog_collect_names(capture_catalog(recorder->capture));
    if (now - recorder->flushed >= FLUSH_PERIOD) {
        batches_save(recorder->batches);
        ctf_writer_flush(recorder->writer);
        recorder->flushed = now;
    }
    note_write_failure(recorder, now);
}

static ServiceContext service_context(const Recorder *recorder)
{
    return (ServiceContext){
        recorder->destination,          recorder->manifest, recorder->writer, recorder->flight,
        program_pid(recorder->program), recorder->start};
}

static Ending follow(Recorder *recorder)
{
    Program *program = recorder->program;
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    g_array_append_vals(fds, &(struct pollfd){program_fd(program), POLLIN, 0}, 1);
    capture_add_poll_fds(recorder->capture, fds);

    ServiceContext context = service_context(recorder);
    Deadline deadline = {G_MAXINT64, ENDED_ITSELF};
    if (recorder->options->duration)
        bring_forward(&deadline, recorder->start + recorder->options->duration, ENDED_AS_ASKED);
    for (gint64 now, due = 0; (now = clock_now()) < deadline.time;) {
        write_periodically(recorder, now);
        struct timespec pause = {0, MAX(MIN(due, deadline.time) - now, 0)};
        ppoll((struct pollfd *)fds->data, fds->len, &pause, NULL);
        gint64 looked = clock_now();
        program_update(program);
        recorder->undisturbed = program_interruption(program) ? recorder->undisturbed : looked;
        if (!program_is_alive(program))
            return ENDED_ITSELF;
        if (program_interruption(program))
            bring_forward(&deadline, now + (program_is_launched(program) ? GRACE : 0),
                          ENDED_BY_SIGNAL);
        else if (program_exit_status(program) >= 0 && !recorder->options->wait_children)
            bring_forward(&deadline, now + GRACE, ENDED_WITH_CHILDREN);

        due = capture_advance(recorder->capture);
        openmp_places_update(recorder->openmp_places);
        registry_update(recorder->registry, capture_drained(recorder->capture));
        if (registry_take_latecomer(recorder->registry))
            supervisor_announce_child(recorder->supervisor);
        if (recorder->service && service_answer(recorder->service, &context))
            bring_forward(&deadline, now, ENDED_AS_ASKED);
        if (recorder->flight)
            flight_advance(recorder->flight, capture_drained(recorder->capture));
    }
    return deadline.ending;
}

static void finish_capture(Recorder *recorder)
{
    static const char *const contents[BUFFER_KINDS] = {"scheduler events", "stacks"};
    GPtrArray *warnings = g_ptr_array_new();
    capture_finish(recorder->capture, warnings);
    openmp_places_add_warnings(recorder->openmp_places, warnings);
    recorder_warn_and_keep_all(recorder, warnings);
    for (BufferKind kind = 0; kind < BUFFER_KINDS; kind++)
        if (capture_lost(recorder->capture, kind) > 0)
            recorder_warn(recorder, manifest_describe_loss(recorder->manifest,
                                                           capture_lost(recorder->capture, kind),
                                                           contents[kind]));
}

static void save_markers(Recorder *recorder)
{
    SupervisorResult result;
    GPtrArray *warnings = g_ptr_array_new();
    supervisor_stop(recorder->supervisor);
    supervisor_wait_until_saved(recorder->supervisor, &result, warnings);
    recorder_warn_and_keep_all(recorder, warnings);
    recorder->markers_since = result.complete_since;
    result.discarded += batches_finish(recorder->batches);
    if (result.discarded)
        recorder_warn(recorder, manifest_describe_loss(recorder->manifest, result.discarded,
                                                       "marker events"));
}

static void warn_of_unrecorded_processes(Recorder *recorder, Ending ending)
{
    GPtrArray *warnings = g_ptr_array_new();
    registry_finish(recorder->registry, warnings);
    g_autofree char *children =
        ending == ENDED_WITH_CHILDREN ? program_describe_processes(recorder->program) : NULL;
    if (children)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s that the program started still ran when the recording "
                                        "ended. To wait for all, record with --wait-children.",
                                        children));
    recorder_warn_and_keep_all(recorder, warnings);
}

/*
 * Ctrl-C is how a hung program is ended. Its threads then wake only to die, which would hide what
 * they were stuck on, so the states end just before. A terminal signals the processes one by one.
 */
static void note_kill(const Recorder *recorder)
{
    int signal = program_interruption(recorder->program);
    gint64 time = recorder->undisturbed - MILLISECOND;
    if (signal && program_exit_status(recorder->program) == 128 + signal &&
        time > recorder->start && recorder->end - time < DYING_TIME)
        CTF_WRITE(ctf_writer_add_stream(recorder->writer, STREAM_SESSION, "killed", 0),
                  KERNEL_KILLED, time, NUMBER(program_pid(recorder->program)));
}

static void stop_tracers(Recorder *recorder, Ending ending)
{
    /* We hear of an exit just before the process leaves its core for the last time. */
    if (ending == ENDED_ITSELF)
        g_usleep(500);
    recorder->end = capture_stop(recorder->capture);
    recorder->manifest->duration = recorder->end - recorder->start;
    recorder_write_end(recorder, recorder->session, recorder->end);
    note_kill(recorder);
    batches_save(recorder->batches);
    ctf_writer_flush(recorder->writer);
    if (recorder->flight)
        flight_complete_snapshots(recorder->flight);
    warn_of_unrecorded_processes(recorder, ending);
    if (recorder->supervisor)
        save_markers(recorder);
}

static gboolean finish(Recorder *recorder, Ending ending, GError **error)
{
    /* Tracing stops first: a thread that is killed inside a marker call wedges its buffer. */
    stop_tracers(recorder, ending);
    if (program_is_launched(recorder->program) &&
        (ending == ENDED_AS_ASKED || ending == ENDED_BY_SIGNAL))
        program_terminate(recorder->program);
    finish_capture(recorder);
    g_clear_pointer(&recorder->supervisor, supervisor_free);

    Manifest *manifest = recorder->manifest;
    manifest->finished =
        ctf_writer_finish(recorder->writer, recorder->destination->markers, error) &&
        (!recorder->flight || flight_finish(recorder->flight, recorder->markers_since, error));
    manifest->exit_status = program_exit_status(recorder->program);
    if (manifest->finished)
        return manifest_save(manifest, recorder->destination->path, error);
    note_write_failure(recorder, recorder->end);
    manifest->duration = 0;
    manifest_save(manifest, recorder->destination->path, NULL);
    return FALSE;
}

gboolean recorder_run(const RecorderOptions *options, RecorderResult *result, GError **error)
{
    g_auto(Recorder) recorder = {.options = options, .manifest = manifest_new()};
    *result = (RecorderResult){0};
    if (!recorder_begin(&recorder, error))
        return FALSE;
    if (options->announce)
        options->announce(recorder.destination->path);
    Ending ending = follow(&recorder);
    GError *failure = NULL;
    gboolean ok = finish(&recorder, ending, &failure);
    ServiceContext context = service_context(&recorder);
    if (recorder.service)
        service_close(recorder.service, &context, failure);
    if (failure)
        g_propagate_error(error, failure);
    int status = program_exit_status(recorder.program);
    result->directory = g_strdup(recorder.destination->shown);
    result->exit_status = status >= 0 ? status : 128 + program_interruption(recorder.program);
    if (ending == ENDED_AS_ASKED || !options->command)
        result->exit_status = 0;
    return ok;
}
