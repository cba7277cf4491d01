/*
 * read/babeltrace: reads any CTF trace through babeltrace2, for the layouts that read/direct
 * refuses and for --reader babeltrace.
 *
 * staging.c makes a checked stand-in for the traces in a scratch directory, since babeltrace2 gives
 * no events from a damaged stream. graph.c runs ctf.fs, utils.muxer and our plugin's sink on it.
 * The sink uses messages.c to turn each message into an Event.
 *
 * - babeltrace2 must be used by one thread at a time.
 * - An event class's fields are looked up once, at its first event.
 * - Only a stream that must be cut or mended is copied. The others are linked.
 */
#pragma once

#include <stdatomic.h>

#include "staging.h"

/* Of babeltrace2's message protocol. Version 1 came with babeltrace2 2.1, and CTF 2 needs it. */
enum { GRAPH_LAST_MIP_VERSION = 1 };

/* Shared with a signal handler or another thread. It orders nothing else. */
typedef struct {
    _Atomic gint64 reached;  /* nanoseconds from the start of the recording */
    _Atomic gint64 total;    /* 0 if not known */
    atomic_int is_indexing;  /* all is read */
    atomic_int interruption; /* not 0: stop */
} Progress;

typedef struct {
    const char *plugin_path;
    const char *index_path;
    const char *fingerprint;
    const GPtrArray *warnings; /* to be kept in the index */
    Progress *progress;
    const char *recording; /* its directory may hold what names another tool's call stacks */
    Coverage *coverage;    /* may be NULL */
} GraphOptions;

/* The sink gets `options` as its data. */
gboolean graph_run(const GArray *staged_traces, const GraphOptions *options, GError **error);

/* Loads the plugins that graph_run() needs, with ours from `path`, and lets them go. */
gboolean graph_try_plugins(const char *path, GError **error);
