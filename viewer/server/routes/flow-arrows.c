/* The route "flows": those that have ended and cross the view, thinned where they crowd. */
#include "request.h"

enum { MOST_UNTHINNED = 200, THINNED_PIXELS = 8 };

static gboolean is_drawn(const Selection *selection, const Marker *flow)
{
    return flow->receiver && selection->is_shown[flow->receiver - 1] &&
           selection_has_marker(selection, flow);
}

gboolean route_flows(Request *request, G_GNUC_UNUSED GError **error)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    gsize first =
        timeline_find_flow(timeline, selection->range.from - timeline->facts->longest_flow);
    gsize end = timeline_find_flow(timeline, selection->range.to + 1), total = 0;
    for (gsize i = first; i < end; i++)
        total += is_drawn(selection, &timeline->markers[timeline->flows[i]]);

    Json *json = &request->json;
    gint64 gap = total > MOST_UNTHINNED ? request->pixel * THINNED_PIXELS : 0, next = G_MININT64;
    json_open(json, NULL, '[');
    for (gsize i = first; i < end; i++) {
        const Marker *flow = &timeline->markers[timeline->flows[i]];
        if (flow->start < next || !is_drawn(selection, flow))
            continue;
        next = flow->start + gap;
        open_item(json, (Interval){flow->start, flow->start + flow->duration}, 1);
        json_integer(json, "thread", timeline->channels[flow->channel].thread);
        json_integer(json, "receiver", (gint64)flow->receiver - 1);
        json_text(json, "text", timeline_text(timeline, flow->text));
        json_close(json, '}');
    }
    json_close(json, ']');
    return TRUE;
}
