/*
 * record/stacks: turns copies of the program's stacks into numbered stacks, with names and lines.
 *
 * sampler.c takes the samples: where a thread waits, who wakes it, and where it runs.
 * address-space.c knows what each process had mapped at that time, binaries.c finds those files,
 * and unwind/ follows the frames. catalog.c numbers locations and stacks, and defines each once.
 * symbolizer.c names the locations on a thread of its own, and symbol-queue.c writes its answers.
 *
 * - No stack memory is stored, and only the program's own processes are unwound.
 * - A name comes only from the file that was mapped, by its build id.
 */
#pragma once

#include "catalog.h"
#include "viewer/record/perf/kernel-symbols.h"
#include "viewer/record/perf/task-ids.h"
#include "viewer/record/perf/tracepoints.h"
#include "viewer/record/stacks/unwind/rule-table.h"

typedef struct Sampler Sampler;

typedef struct {
    Catalog *catalog;
    CtfStream *stacks;
    const Tracepoints *tracepoints;
    const TaskIds *ids;
    KernelSymbols *kernel_symbols;
    RuleTable *rules; /* NULL without eBPF */
} SamplerContext;

Sampler *sampler_new(const SamplerContext *context);
void sampler_free(Sampler *sampler);

/* Comes before catalog_renew(). */
void sampler_renew(Sampler *sampler);

/* For a process that is older than the recording. */
void sampler_adopt(Sampler *sampler, gint32 pid);

/* Takes note of a record of the state buffers, if it changes a process. */
void sampler_observe(Sampler *sampler, const Record *record);

/*
 * Takes a wait, or a sample of the stack buffers. The state buffers must have been observed up to
 * its time. `next` is the oldest record in its CPU's stack buffer, or NULL.
 */
void sampler_translate(Sampler *sampler, const Record *sample, const Record *next);

/* Says that all samples up to `time` have been taken. */
void sampler_advance(Sampler *sampler, gint64 time);
