/* What the flight recorder asks of a recording: a chunk's beginning and a snapshot's end. */
#include "viewer/record/clock.h"
#include "viewer/record/machine/machine.h"
#include "viewer/record/recorder-state.h"

static gint64 begin_chunk(void *data)
{
    Recorder *recorder = data;
    capture_renew(recorder->capture);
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
    capture_write_owners(recorder->capture, stream);
    gint64 now = clock_now();
    recorder_write_end(recorder, stream, now);
    return now;
}

static void add_warnings(void *data, GPtrArray *warnings)
{
    const Recorder *recorder = data;
    capture_add_warnings(recorder->capture, warnings);
}

void recorder_start_ring(Recorder *recorder)
{
    SnapshotSource source = {.destination = recorder->destination,
                             .manifest = recorder->manifest,
                             .providers = recorder->providers,
                             .supervisor = recorder->supervisor,
                             .catalog = capture_catalog(recorder->capture),
                             .writer = recorder->writer,
                             .chunks = recorder->chunks,
                             .write_ending = end_snapshot,
                             .add_warnings = add_warnings,
                             .recorder = recorder};
    recorder->flight =
        flight_new(&recorder->options->ring,
                   &(FlightContext){source, begin_chunk, recorder->options->say}, recorder->start);
    if (recorder->options->ring.snapshot_on_alert && !recorder->supervisor)
        recorder_warn(recorder,
                      g_strdup("Without markers there are no alerts for --snapshot-on-alert."));
}
