/* What the files recorder*.c share. */
#pragma once

#include "recorder.h"
#include "viewer/record/capture/capture.h"
#include "viewer/record/control/service.h"
#include "viewer/record/lttng/hosts/batches.h"
#include "viewer/record/lttng/hosts/registry.h"
#include "viewer/record/machine/cpu-limits.h"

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
    Registry *registry; /* NULL without markers */
    GArray *tracers;    /* the ids of our own processes */
    Service *service;   /* of a recording in the background or with a ring */
    Chunks *chunks;     /* these two, of one with a ring */
    Flight *flight;
    gboolean is_frozen; /* the program, at the last reading of the counters */
    gint64 start, end, flushed, counted, markers_since;
} Recorder;

/* After a failure, nothing is left of the recording. */
gboolean recorder_begin(Recorder *recorder, GError **error);

/* Once it has begun. */
void recorder_start_ring(Recorder *recorder);

/* Which processes are the program and the tracers. */
void recorder_write_roles(const Recorder *recorder, gint64 time);
void recorder_write_end(Recorder *recorder, CtfStream *stream, gint64 time);

/* Each takes its texts. The last two also keep them for those who read the recording. */
void recorder_warn(const Recorder *recorder, char *text);
void recorder_warn_and_keep(Recorder *recorder, char *text);
void recorder_warn_and_keep_all(Recorder *recorder, GPtrArray *texts);
