/* The costs are those that make bench measures: docs/performance.md has them, with the machine. */
#include "overhead.h"

#include "viewer/timeline/totals.h"

enum {
    BPF_SWITCH_NS = 1200,
    PERF_SWITCH_NS = 14000,
    OWN_SWITCH_NS = 1600, /* at level process */
    SAMPLE_NS = 15000,
    BATCHED_MARKER_NS = 20,
    PROBE_HIT_NS = 1000,
};

static gint64 count_events(const Selection *selection, gboolean are_probes)
{
    const Timeline *timeline = selection->timeline;
    gint64 events = 0;
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++)
        if (selection_has_marker(selection, marker) &&
            marker_is_from_probe(timeline, marker) == are_probes)
            events += 1 + (marker_type_has_duration(marker->type) && !marker->is_open);
    return events;
}

gint64 overhead_count_marker_events(const Selection *selection)
{
    return count_events(selection, FALSE);
}

gboolean overhead_estimate(const Selection *selection, Overhead *overhead)
{
    const Timeline *timeline = selection->timeline;
    const Manifest *manifest = selection->recording->manifest;
    *overhead = (Overhead){0};
    if (!manifest || g_str_equal(manifest->capture, CAPTURE_IMPORTED) ||
        !timeline->facts->has_scheduler || timeline->facts->is_sampled)
        return FALSE;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        if (!selection->is_shown[i] && thread->role != ROLE_TRACER)
            continue;
        Totals totals = totals_between(timeline, thread, selection->range);
        *(selection->is_shown[i] ? &overhead->execution : &overhead->recorder) +=
            totals.ns[STATE_EXECUTION];
        overhead->switches += selection->is_shown[i] ? totals.switches : 0;
    }
    overhead->samples = (gint64)((double)overhead->execution * manifest->frequency / 1e9);
    overhead->marker_events = overhead_count_marker_events(selection);
    overhead->switch_ns = !timeline->facts->sees_others             ? OWN_SWITCH_NS
                          : g_strcmp0(manifest->source, "bpf") == 0 ? BPF_SWITCH_NS
                                                                    : PERF_SWITCH_NS;
    overhead->for_switches = overhead->switches * overhead->switch_ns;
    overhead->for_samples = overhead->samples * SAMPLE_NS;
    overhead->for_markers =
        overhead->marker_events * (manifest->batch ? BATCHED_MARKER_NS : PLAIN_MARKER_NS);
    gint64 hits = count_events(selection, TRUE);
    overhead->marker_events += hits;
    overhead->for_markers += hits * PROBE_HIT_NS;
    return TRUE;
}
