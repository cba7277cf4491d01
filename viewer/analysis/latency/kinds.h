/* Which spans are alike, and how their durations are spread. */
#pragma once

#include "viewer/analysis/selection.h"

/* The spans, scenarios or flows of one provider and series that have the same wording. */
typedef struct {
    const Marker *first;
    char *format;   /* with "%d" for the numbers of a text that came without one */
    GArray *sorted; /* of Timed, the shortest first: those whose start and end were both seen */
    GPtrArray *unfinished; /* the others */
    gint64 total;
    gboolean texts_differ, is_folded;
} Kind;

typedef struct {
    gint64 duration;
    const Marker *span;
} Timed;

/*
 * The Kinds in the selection, the largest total first. `by` is BY_FORMAT, BY_TEXT or BY_THREAD. A
 * span that overlaps the range counts whole, because a part of a span is not a latency.
 */
GPtrArray *kinds_find(const Selection *selection, Grouping by);

/* The kind of one span, in the whole recording and on all threads. */
Kind *kind_around(const Selection *selection, const Marker *span);
void kind_free(Kind *kind);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kind, kind_free)

/* Its format, or the one text that all its spans have. */
const char *kind_name(const Timeline *timeline, const Kind *kind);

/* Whether a user's `name` is its format, or a text that folds to that. */
gboolean kind_is_called(const Timeline *timeline, const Kind *kind, const char *name);

/* Fails unless some kind in the selection is called so, and names those that there are. */
gboolean kinds_check_name(const Selection *selection, const char *name, GError **error);

gboolean kind_has(const Timeline *timeline, const Kind *kind, const Marker *span);

/* By nearest rank, so that it is the duration of a real span. It needs a finished one. */
guint kind_rank(const Kind *kind, int percent);

static inline const Timed *kind_at(const Kind *kind, guint rank)
{
    return &g_array_index(kind->sorted, Timed, rank);
}

static inline gint64 kind_percentile(const Kind *kind, int percent)
{
    return kind_at(kind, kind_rank(kind, percent))->duration;
}

/* Whether two markers of one series are of the same kind. */
gboolean markers_are_alike(const Timeline *timeline, const Marker *one, const Marker *other);

static inline gboolean marker_is_timed(const Marker *marker)
{
    return marker_has_duration(marker) || marker->type == MARKER_FLOW;
}

static inline Interval marker_time(const Marker *marker)
{
    return (Interval){marker->start, marker->start + marker->duration};
}

static inline const Thread *marker_thread(const Timeline *timeline, const Marker *marker)
{
    return &timeline->threads[timeline->channels[marker->channel].thread];
}
