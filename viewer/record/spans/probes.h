/*
 * record/spans: spans from code that has no markers.
 *
 * For --span-function, --span-probe and --flag-probe, a plan (probe-plan.h) says where uprobes go
 * in the program's files. The helper sets them, this file reads their buffers, and probe-markers.c
 * writes markers into kernel/. For OpenMP and NVTX, adapter-setup.c has the runtimes load the
 * modules of adapters/, and openmp-places.c names the places that those report.
 *
 * - A probe is set only in the program's processes, and only at the start of an instruction. It
 *   changes no register and no stack.
 * - A request that cannot be met fails before the launch.
 * - What fires too often is dropped, and a warning says from when.
 *
 * Every function but the first does nothing with NULL.
 */
#pragma once

#include "probe-options.h"
#include "viewer/format/provider-file.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/program/program.h"
#include "viewer/symbols/debug-files.h"

typedef struct Probes Probes;

/* All of it is borrowed. */
typedef struct {
    const ProbeOptions *options;
    char *const *command; /* NULL for an attach */
    const SymbolSearch *search;
    const Providers *providers; /* or NULL */
} ProbeRequest;

/* It comes before helper_confine(). */
Probes *probes_open(const ProbeRequest *request, Helper *helper, CtfWriter *writer, GError **error);

/* Removes the probes, if probes_close() has not. */
void probes_free(Probes *probes);

/* `sees_more` says that the helper is confined, and may read the program's files for us. */
gboolean probes_place(Probes *probes, const Program *program, Helper *helper, gboolean sees_more,
                      GPtrArray *warnings, GError **error);

void probes_start(Probes *probes, gint64 start);
void probes_drain(Probes *probes);
void probes_stop(Probes *probes, gint64 end);

/* After the stop. The kernel sleeps for each group of probes. */
void probes_close(Probes *probes);

void probes_add_warnings(const Probes *probes, GPtrArray *warnings);
