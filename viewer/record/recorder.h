/* One recording of a launched or a running program, from start to finish. */
#pragma once

#include <glib.h>

#include "viewer/record/capture/level.h"
#include "viewer/record/flight/flight-options.h"
#include "viewer/record/spans/probe-options.h"
#include "viewer/symbols/debug-files.h"

typedef struct {
    char **command;        /* to launch; NULL to attach */
    const char *process;   /* the id or name of the one to attach to; NULL for all */
    const char *directory; /* NULL: the next cvviz-PROGRAM-N */
    const char *providers; /* the path of a provider file, or NULL */
    gint64 duration;       /* 0: until the program ends */
    guint64 buffer_size;   /* 0: the default */
    guint64 stack_size;    /* the bytes of stack that are copied */
    guint64 deepest_stack; /* an execution sample copies this many, if the buffers have the room */
    int frequency;         /* of execution samples; 0 for none */
    SymbolSearch symbols;
    ProbeOptions probes;
    gboolean leaves_runtimes; /* adds no options or adapters for them to a launched program */
    gboolean sudo;
    gboolean batch;
    Level level;
    const char *source;     /* of the level full: "bpf" or "perf"; NULL for the best */
    int readers;            /* threads that empty the kernel's buffers; 0 for the default */
    gboolean wait_children; /* follow the processes that outlive the program to their end */
    const char *helper_path, *module_path, *openmp_path, *nvtx_path;
    FlightOptions ring;
    void (*warn)(const char *text);
    void (*say)(const char *text);

    /*
     * For the background; otherwise NULL. The first is called once sudo has had its password and
     * before any other process starts, and the second once the recording has begun.
     */
    gboolean (*detach)(const char *directory, GError **error);
    void (*announce)(const char *directory);
} RecorderOptions;

typedef struct {
    char *directory; /* the caller frees it; NULL if nothing was recorded */
    int exit_status; /* for cvviz record to exit with */
} RecorderResult;

/* A failure after the launch, such as a full disk, still leaves a directory in `result`. */
gboolean recorder_run(const RecorderOptions *options, RecorderResult *result, GError **error);
