/*
 * analysis: answers questions about a recording. A Recording is a mapped Timeline with its manifest
 * and warnings. A Selection is the part of it that a report or the page covers: a time range, the
 * shown threads, and the markers that a provider file keeps. Reports (reports/) and comparisons
 * (compare/) turn a Selection into a Table (tables/).
 *
 * Nothing here changes a Timeline or a Recording once it is open, so any number of threads may run
 * reports at once. To narrow a Selection, copy the struct. An anonymous export works on a copy of
 * the Timeline (anonymity.h).
 *
 * A thread's totals cost two binary searches. Anything by stack or object visits the range's
 * segments (segment-walk.h), and ends early if the Selection is cancelled (cancellation.h).
 */
#pragma once

#include "cancellation.h"
#include "memo.h"
#include "recording.h"

/* As the user wrote it. Any member may be NULL. */
typedef struct {
    char *from, *to, *span;
    GStrv processes, threads, hidden;
    char *providers; /* the path of a provider file */
    gboolean show_tracer, full_names;
} SelectionRequest;

void selection_request_clear(SelectionRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectionRequest, selection_request_clear)

typedef struct {
    const struct cv_rule *rule;
    const char *provider; /* the name to show */
} ChannelView;

enum { ANY_STATE = -1, LAST_INSTANT = -1 };

typedef enum {
    BY_DEFAULT,
    BY_FORMAT,
    BY_TEXT,
    BY_THREAD,
    BY_SPAN,
    BY_COMMAND,
    BY_PROCESS,
    BY_FUNCTION,
    BY_OBJECT
} Grouping;

/* Some spans of one kind, as the page chooses them. */
typedef struct {
    const Marker *like;         /* one of that kind, or NULL for any */
    Interval durations, starts; /* both ends count; without durations, none are chosen */
} Choice;

static inline gboolean choice_has(Choice choice, const Marker *span)
{
    return span->duration >= choice.durations.from && span->duration <= choice.durations.to &&
           span->start >= choice.starts.from && span->start <= choice.starts.to;
}

/* What shapes some of the reports. */
typedef struct {
    int state;            /* of "blocking" and "segments" */
    double noise_percent; /* a call tree leaves out what has less of its total */
    gboolean my_code;
    gboolean is_bottom_up;    /* a call tree has callers below their callees */
    gboolean folds;           /* it shows recursion, and a run of a library's frames, once */
    const char *focus;        /* it begins at this function; or NULL */
    gboolean keeps_unmatched; /* `text` only adds to it what the noise threshold would drop */
    gint64 interval;          /* of "utilization"; 0 to suit the range */
    const char *text;         /* what markers, or a call tree's functions, must contain; or NULL */
    Grouping by;              /* of "spans", "stacks", "processes" and "critical-path" */
    gint64 at;                /* of "stacks" and "tasks": a time in the range, or LAST_INSTANT */
    guint32 thread; /* where "critical-path" ends, as a reference; 0 for the one that ends last */
    Interval path_range; /* if not empty, the path is that of this range, cut to the selection's */
    const Marker *span;  /* that "latency" explains and "critical-path" follows, or NULL */
    const char *kind;    /* of "latency": the format of its spans, or NULL */
    double tail_percent; /* of "latency"; 0 for the default */
    Choice choice;       /* of "latency" */
} ReportOptions;

typedef struct Redaction Redaction;

/* A copy with another range is a selection too, and is not freed. */
typedef struct {
    const Recording *recording;
    const Timeline *timeline;
    Interval range;
    guint8 *is_shown;      /* by thread */
    GArray *threads;       /* the numbers of the shown ones, grouped by process */
    Providers *providers;  /* NULL: all markers are kept */
    ChannelView *channels; /* by channel */
    gboolean shows_tracer, keeps_full_names;
    Timeline *short_view; /* owned: what `timeline` is after selection_shorten_names(), or NULL */
    ReportOptions options;
    Memo *memo;                       /* of this timeline */
    GPtrArray *warnings;              /* the recording's, and its own */
    const Cancellation *cancellation; /* borrowed, or NULL */
    const Redaction *redaction;       /* what an export has cut from it, or NULL */
} Selection;

Selection *selection_new(const Recording *recording, const SelectionRequest *request,
                         GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/*
 * For text and the page, unless full names were asked for. Selections that are compared get their
 * names together, so that a function has the same in each.
 */
void selection_shorten_names(Selection *const *selections, gsize count);

/* How a provider file, or NULL, shows each channel. The caller frees the array. */
ChannelView *selection_view_channels(const Recording *recording, const Providers *providers);

/* A MarkerFilter over a Selection: by thread and provider file, but not by time. */
gboolean selection_keeps_marker(const Marker *marker, const void *data);

/* The same, and by time. A cancelled selection has no markers and no samples. */
gboolean selection_has_marker(const Selection *selection, const Marker *marker);

gboolean selection_has_sample(const Selection *selection, const Sample *sample);

/* Cuts `time` to the range. Returns FALSE if it lies outside. */
gboolean selection_clip(const Selection *selection, Interval *time);

/* The Plots of the shown processes that the provider file keeps. The caller frees the array. */
GPtrArray *selection_plots(const Selection *selection);

/* The instant that the options ask for. The range's end stands for its last nanosecond. */
gint64 selection_instant(const Selection *selection);

/* The kept spans and scenarios that are open at that instant, by start. The caller frees it. */
GPtrArray *selection_open_spans(const Selection *selection);

/* The time that one execution sample stands for. */
gint64 selection_sample_period(const Selection *selection);

static inline gboolean selection_is_cancelled(const Selection *selection)
{
    return cancellation_is_requested(selection->cancellation);
}

static inline const Thread *selection_thread(const Selection *selection, guint index)
{
    return &selection->timeline->threads[g_array_index(selection->threads, guint32, index)];
}

/* As utilization counts it: the target is the shown threads, and no others. */
static inline Role selection_role(const Selection *selection, const Thread *thread)
{
    if (selection->is_shown[thread - selection->timeline->threads])
        return ROLE_TARGET;
    return thread->role == ROLE_TARGET ? ROLE_OTHER : thread->role;
}
