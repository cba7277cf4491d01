/* The costs are those that make bench measures: docs/performance.md has them, with the machine. */
#include "overhead.h"

#include "viewer/timeline/totals.h"

enum {
    BPF_SWITCH_NS = 1200,
    PERF_SWITCH_NS = 14000,
    OWN_SWITCH_NS = 1600, /* at level process */
    SAMPLE_NS = 15000,
    BATCHED_MARKER_NS = 20,
    FUNCTION_HIT_NS = 5900,
    USDT_HIT_NS = 1600,
};

typedef struct {
    gint64 of_library, of_functions, of_usdt;
} Events;

static Events count_events(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    Events events = {0};
    for (gsize i = 0; i < timeline->channel_count; i++) {
        const Marker *first = timeline->markers + timeline->channels[i].first_marker;
        guint32 count = timeline->channels[i].marker_count;
        gint64 *sum = count == 0 || !marker_is_from_probe(timeline, first) ? &events.of_library
                      : marker_is_from(timeline, first, USDT_GUID)         ? &events.of_usdt
                                                                           : &events.of_functions;
        for (const Marker *marker = first; marker < first + count; marker++)
            if (selection_has_marker(selection, marker))
                *sum += 1 + (marker_type_has_duration(marker->type) && !marker->is_open);
    }
    return events;
}

gint64 overhead_count_marker_events(const Selection *selection)
{
    return count_events(selection).of_library;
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
    Events events = count_events(selection);
    overhead->marker_events = events.of_library + events.of_functions + events.of_usdt;
    overhead->switch_ns = !timeline->facts->sees_others             ? OWN_SWITCH_NS
                          : g_strcmp0(manifest->source, "bpf") == 0 ? BPF_SWITCH_NS
                                                                    : PERF_SWITCH_NS;
    overhead->for_switches = overhead->switches * overhead->switch_ns;
    overhead->for_samples = overhead->samples * SAMPLE_NS;
    overhead->for_markers =
        events.of_library * (manifest->batch ? BATCHED_MARKER_NS : PLAIN_MARKER_NS) +
        events.of_functions * FUNCTION_HIT_NS + events.of_usdt * USDT_HIT_NS;
    return TRUE;
}
