#include "recorder-state.h"

#include "viewer/record/machine/machine.h"

void recorder_clear(Recorder *recorder)
{
    service_free(recorder->service);
    flight_free(recorder->flight);
    chunks_free(recorder->chunks);
    g_clear_pointer(&recorder->tracers, g_array_unref);
    helper_free(recorder->helper);
    openmp_places_free(recorder->openmp_places);
    capture_free(recorder->capture);
    registry_free(recorder->registry);
    batches_free(recorder->batches);
    supervisor_free(recorder->supervisor);
    ctf_writer_free(recorder->writer);
    manifest_free(recorder->manifest);
    destination_free(recorder->destination);
    program_free(recorder->program);
    cpu_limits_free(recorder->cpu_limits);
    g_free(recorder->stored_providers);
    cv_providers_free(recorder->providers);
}

void recorder_warn(const Recorder *recorder, char *text)
{
    recorder->options->warn(text);
    g_free(text);
}

void recorder_warn_and_keep(Recorder *recorder, char *text)
{
    recorder->options->warn(text);
    g_ptr_array_add(recorder->manifest->warnings, text);
}

void recorder_warn_and_keep_all(Recorder *recorder, GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        recorder_warn_and_keep(recorder, texts->pdata[i]);
    g_ptr_array_unref(texts);
}

/* Once the launched process has ended, its id may have been reused. */
void recorder_write_roles(const Recorder *recorder, gint64 time)
{
    GPid pid = program_exit_status(recorder->program) < 0 ? program_pid(recorder->program) : 0;
    CTF_WRITE(recorder->session, KERNEL_START, time, NUMBER(pid));
    for (guint i = 0; i < recorder->tracers->len; i++)
        CTF_WRITE(recorder->session, KERNEL_TRACER, time,
                  NUMBER(g_array_index(recorder->tracers, gint32, i)));
}

void recorder_write_end(Recorder *recorder, CtfStream *stream, gint64 time)
{
    machine_describe(recorder->manifest, recorder->cpu_limits);
    openmp_places_update(recorder->openmp_places);
    /* A snapshot's thread may be reading the sentence, so it is never replaced. */
    if (!recorder->manifest->probes && !recorder->options->probes.spans &&
        !recorder->options->probes.flags)
        recorder->manifest->probes = catalog_describe_probes(capture_catalog(recorder->capture));
    machine_write_counters(recorder->cpu_limits, stream, time);
    CTF_WRITE(stream, KERNEL_END, time, NUMBER(program_pid(recorder->program)));
}
