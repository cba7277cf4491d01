/* Finds where a blocked thread waits, through /proc. It neither stops nor wakes the thread. */
#pragma once

#include "endpoints.h"
#include "proc.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/stacks/catalog.h"

typedef struct ProcSampler ProcSampler;

/* It borrows its arguments. `helper` may be NULL. With `stack_size` 0, no memory is read. */
ProcSampler *proc_sampler_new(Catalog *catalog, Helper *helper, Endpoints *endpoints,
                              gsize stack_size);
void proc_sampler_free(ProcSampler *sampler);

/* The catalog's number for the site, or 0 if the thread runs again or may not be looked at. */
guint32 proc_sampler_find_site(ProcSampler *sampler, gint32 pid, gint32 tid, const ProcStat *stat);

/* Comes before catalog_renew(). */
void proc_sampler_renew(ProcSampler *sampler);

/* For a thread that has ended. */
void proc_sampler_forget(ProcSampler *sampler, gint32 tid);
