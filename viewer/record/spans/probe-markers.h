/*
 * Turns the hits of probes into markers.
 *
 * Each thread, or in Go each goroutine, has a list of open calls. A call is known by its function
 * and its place on the stack, so recursion nests, and a return that was not seen shifts no other.
 */
#pragma once

#include "probe-plan.h"
#include "viewer/format/provider-file.h"
#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/perf/perf-buffer.h"

typedef struct ProbeMarkers ProbeMarkers;

/* It borrows both. `providers` may be NULL. */
ProbeMarkers *probe_markers_new(CtfStream *stream, const Providers *providers);
void probe_markers_free(ProbeMarkers *markers);

/* Hits must come in time order. */
void probe_markers_add(ProbeMarkers *markers, const ProbeSite *site, const Record *record,
                       const ProbeHit *hit);

/* Nothing more will be heard of the open spans: at the end, and after a loss. */
void probe_markers_settle(ProbeMarkers *markers, gint64 time);
