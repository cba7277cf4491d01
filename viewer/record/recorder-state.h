/* The parts of a running recording, and the events and warnings that the recorder adds to it. */
#pragma once

#include "recorder.h"
#include "viewer/record/capture/capture.h"
#include "viewer/record/control/service.h"
#include "viewer/record/lttng/apps/batches.h"
#include "viewer/record/lttng/apps/registry.h"
#include "viewer/record/machine/cpu-limits.h"
#include "viewer/record/spans/openmp-places.h"

typedef struct {
    const RecorderOptions *options;
    Providers *providers;
    char *stored_providers;
    Helper *helper;
    gboolean is_privileged; /* the helper runs as root */
    Program *program;
    Destination *destination;
    Manifest *manifest;
    Supervisor *supervisor;
    CtfWriter *writer;
    CtfStream *session;
    Capture *capture;
    Batches *batches; /* NULL without --batch */
    CpuLimits *cpu_limits;
    Registry *registry;          /* NULL without markers */
    OpenmpPlaces *openmp_places; /* or NULL */
    GArray *tracers;             /* the ids of our own processes */
    Service *service; /* the control socket; NULL unless in the background or with a ring */
    Chunks *chunks;   /* this and the next are NULL without --ring */
    Flight *flight;
    gboolean is_frozen; /* the program, at the last reading of the counters */
    gint64 undisturbed; /* when no signal had yet asked us to stop */
    gint64 start, end, flushed, counted, markers_since;
} Recorder;

/* Frees all that it has, at any stage of its setup. */
void recorder_clear(Recorder *recorder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

/* Writes which process is the program, and which are the tracers. */
void recorder_write_roles(const Recorder *recorder, gint64 time);

/* Updates the manifest, and writes the last counters and the event that ends a recording. */
void recorder_write_end(Recorder *recorder, CtfStream *stream, gint64 time);

/* Each takes its texts and prints them. The last two also store them in the manifest. */
void recorder_warn(const Recorder *recorder, char *text);
void recorder_warn_and_keep(Recorder *recorder, char *text);
void recorder_warn_and_keep_all(Recorder *recorder, GPtrArray *texts);
