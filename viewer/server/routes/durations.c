/*
 * The routes about kinds of span. "durations" counts each kind's spans by duration and by start,
 * for its histogram and its plot. "chosen" gives those that lie in a part of either, to be marked.
 *
 * A query names a span as THREAD:START:DURATION, and a kind by one of its spans.
 */
#include <math.h>

#include "query.h"
#include "request.h"
#include "viewer/analysis/latency/kinds.h"
#include "viewer/format/error.h"

enum { BINS = 40, COLUMNS = 160, MOST_KINDS = 200 };

char *span_id(const Timeline *timeline, const Marker *span)
{
    return g_strdup_printf("%u:%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                           timeline->channels[span->channel].thread, span->start, span->duration);
}

gboolean request_get_span(const Request *request, const char *name, const Marker **found,
                          GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    const char *text = query_get_text(request->query, name);
    gint64 parts[3];
    if (!text)
        return TRUE;
    if (!query_get_tuple(request->query, name, parts, G_N_ELEMENTS(parts), error))
        return FALSE;
    for (const Channel *channel = timeline->channels;
         channel < timeline->channels + timeline->channel_count; channel++) {
        const Marker *first = &timeline->markers[channel->first_marker];
        for (const Marker *span = first;
             channel->thread == parts[0] && span < first + channel->marker_count; span++) {
            if (span->start == parts[1] && span->duration == parts[2] && marker_is_timed(span)) {
                *found = span;
                return TRUE;
            }
        }
    }
    return fail_usage(
        error, "%s expects a span as THREAD:START:DURATION, and there is no such span", name);
}

gboolean request_get_choice(const Request *request, Choice *choice, GError **error)
{
    gint64 bounds[4] = {0};
    if (!request_get_span(request, "like", &choice->like, error) ||
        !query_get_tuple(request->query, "chosen", bounds, G_N_ELEMENTS(bounds), error))
        return FALSE;
    choice->durations = (Interval){bounds[0], bounds[1]};
    choice->starts = (Interval){bounds[2], bounds[3]};
    return choice->like || !query_get_text(request->query, "chosen") ||
           fail_usage(error, "chosen needs like, which names the kind of span");
}

/* Each bin is the same factor wider than the last, since a tail lies orders of magnitude out. */
static void find_edges(const Kind *kind, gint64 edges[BINS + 1])
{
    gint64 least = kind_at(kind, 0)->duration, end = kind_percentile(kind, 100) + 1;
    double first = (double)MAX(least, 1), factor = MAX((double)end / first, 2);
    edges[0] = least;
    for (int bin = 1; bin <= BINS; bin++)
        edges[bin] = MAX(llround(first * pow(factor, (double)bin / BINS)), edges[bin - 1] + 1);
    edges[BINS] = MAX(edges[BINS], end);
}

static void write_counts(Json *json, const Kind *kind, Interval range, gint64 step)
{
    gint64 edges[BINS + 1], counts[BINS] = {0};
    g_autofree guint32 *cells = g_new0(guint32, (gsize)BINS * COLUMNS);
    find_edges(kind, edges);
    for (guint rank = 0, bin = 0; rank < kind->sorted->len; rank++) {
        const Marker *span = kind_at(kind, rank)->span;
        while (span->duration >= edges[bin + 1])
            bin++;
        counts[bin]++;
        cells[MAX(span->start - range.from, 0) / step * BINS + bin]++;
    }
    json_integers(json, "edges_ns", edges, BINS + 1);
    json_integers(json, "counts", counts, BINS);
    json_open(json, "cells", '[');
    for (int i = 0; i < BINS * COLUMNS; i++)
        if (cells[i] > 0)
            json_integers(json, NULL, (gint64[]){i / BINS, i % BINS, cells[i]}, 3);
    json_close(json, ']');
}

static void write_kind(Request *request, const Kind *kind, gint64 step)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    const Channel *channel = &timeline->channels[kind->first->channel];
    Json *json = &request->json;
    g_autofree char *like = span_id(timeline, kind->first);
    json_open(json, NULL, '{');
    json_text(json, "like", like);
    json_text(json, "format", kind_name(timeline, kind));
    json_text(json, "type", marker_type_names[kind->first->type]);
    json_text(json, "provider", selection->channels[kind->first->channel].provider);
    json_text(json, "guid", timeline_text(timeline, channel->guid));
    json_text(json, "series", timeline_text(timeline, channel->series));
    json_integer(json, "count", kind->sorted->len);
    json_integer(json, "median_ns", kind_percentile(kind, 50));
    json_integer(json, "p99_ns", kind_percentile(kind, 99));
    write_counts(json, kind, selection->range, step);
    json_close(json, '}');
}

gboolean route_durations(Request *request, G_GNUC_UNUSED GError **error)
{
    Interval range = request->selection.range;
    g_autoptr(GPtrArray) kinds = kinds_find(&request->selection, BY_FORMAT);
    Json *json = &request->json;
    gint64 step = (range.to - range.from) / COLUMNS + 1, count = 0;
    json_open(json, NULL, '{');
    json_integer(json, "from_ns", range.from);
    json_integer(json, "step_ns", step);
    json_integer(json, "columns", COLUMNS);
    json_open(json, "kinds", '[');
    for (guint i = 0; i < kinds->len && !selection_is_cancelled(&request->selection); i++)
        if (((const Kind *)kinds->pdata[i])->sorted->len > 1 && count++ < MOST_KINDS)
            write_kind(request, kinds->pdata[i], step);
    json_close(json, ']');
    json_integer(json, "total_kinds", count);
    json_close(json, '}');
    return TRUE;
}

static void write_mark(Json *json, const Channel *channel, Interval time, guint64 count)
{
    if (count == 0)
        return;
    open_item(json, time, count);
    json_integer(json, "thread", channel->thread);
    json_close(json, '}');
}

static void write_marks(Request *request, const Channel *channel, Choice choice)
{
    const Selection *selection = &request->selection;
    const Marker *first = &selection->timeline->markers[channel->first_marker];
    Interval merged = {0};
    guint64 count = 0;
    for (const Marker *span = first; span < first + channel->marker_count; span++) {
        if (!choice_has(choice, span) || span->is_open || span->is_cut ||
            !selection_has_marker(selection, span) ||
            !markers_are_alike(selection->timeline, choice.like, span))
            continue;
        Interval time = marker_time(span);
        if (count > 0 && time.from <= merged.to + request->pixel && time.to >= merged.from) {
            merged = (Interval){MIN(merged.from, time.from), MAX(merged.to, time.to)};
            count++;
        } else {
            write_mark(&request->json, channel, merged, count);
            merged = time;
            count = 1;
        }
    }
    write_mark(&request->json, channel, merged, count);
}

gboolean route_chosen(Request *request, GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    Choice choice = {0};
    if (!request_get_choice(request, &choice, error))
        return FALSE;
    json_open(&request->json, NULL, '[');
    for (gsize i = 0; choice.like && i < timeline->channel_count; i++) {
        const Channel *channel = &timeline->channels[i],
                      *own = &timeline->channels[choice.like->channel];
        if (channel->guid == own->guid && channel->provider == own->provider &&
            channel->series == own->series)
            write_marks(request, channel, choice);
    }
    json_close(&request->json, ']');
    return TRUE;
}
