/* Turns the program's stack samples into events: where a thread waits, who wakes it, where it runs.
 */
#pragma once

#include "catalog.h"
#include "viewer/record/perf/task-ids.h"
#include "viewer/record/perf/tracepoints.h"
#include "viewer/symbols/symbol-table.h"

typedef struct Sampler Sampler;

typedef struct {
    Catalog *catalog;
    CtfStream *stacks;
    const Tracepoints *tracepoints;
    const TaskIds *ids;
    const SymbolTable *kernel_symbols;
} SamplerContext;

Sampler *sampler_new(const SamplerContext *context);
void sampler_free(Sampler *sampler);

/* Comes before catalog_renew(). */
void sampler_renew(Sampler *sampler);

/* For a process that is older than the recording. */
void sampler_adopt(Sampler *sampler, gint32 pid, const GArray *mappings);

/* Takes note of a record of the state rings, if it changes a process. */
void sampler_observe(Sampler *sampler, const Record *record);

/* Takes a sample of the stack rings. The state rings must have been observed up to its time. */
void sampler_translate(Sampler *sampler, const Record *sample);

/* Says that all samples up to `time` have been taken. */
void sampler_advance(Sampler *sampler, gint64 time);
