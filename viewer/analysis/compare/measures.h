/*
 * analysis/compare: compares recordings, for cvviz diff (diff.h) and cvviz scale (speedup.h).
 *
 * Ids and addresses differ from run to run, so each selection is first reduced to Measures: its
 * times, summed by names that mean the same in another recording, such as a state, a function, a
 * span's format or a lock's variable. A comparison then matches Measures by key. Where a side has
 * several runs, it takes their medians, with an interval from spread.h. gate.h judges the change.
 *
 * A topic that a recording could not capture is unknown, and not zero. Waits for the tracer are
 * left out, because they vary between runs. comparability.h warns of runs that were recorded
 * differently. Making Measures costs about as much as the report "findings".
 */
#pragma once

#include "viewer/analysis/latency/kinds.h"
#include "viewer/analysis/tables/table.h"

typedef enum {
    TOPIC_WALL,
    TOPIC_CPU,
    TOPIC_FINDING,
    TOPIC_STATE,
    TOPIC_FUNCTION,
    TOPIC_SPAN,
    TOPIC_P50,
    TOPIC_P99,
    TOPIC_LOCK,
    TOPICS
} Topic;

extern const char *const topic_names[TOPICS];

/* 0 for a topic that is a sum. */
static inline int topic_percentile(Topic topic)
{
    return topic == TOPIC_P50 ? 50 : topic == TOPIC_P99 ? 99 : 0;
}

/* What tells the measures of a topic apart. All but the name are NULL where they do not apply. */
typedef struct {
    const char *name, *kind, *provider, *series, *subject;
} MeasureKey;

typedef struct {
    MeasureKey key;
    gint64 ns;
    gint64 count;      /* of spans, waits for a lock, or findings */
    gint64 useful_ns;  /* of a function: without what code_is_overhead() */
    const Kind *spans; /* of a span's topics */
} Measure;

typedef struct {
    const Selection *selection;
    gint64 wall_ns, cpu_ns, useful_ns;
    gboolean is_known[TOPICS];
    GPtrArray *lists[TOPICS]; /* of Measure; empty where not known */
    GHashTable *by_key[TOPICS];
    GPtrArray *kinds;
    Table *findings; /* NULL where not known */
    GStringChunk *texts;
} Measures;

/* Borrows `selection`. Waits for the tracer are left out, unless it shows the tracer. */
Measures *measures_new(const Selection *selection);
void measures_free(Measures *measures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measures, measures_free)

/* NULL if there is none. */
const Measure *measures_find(const Measures *measures, Topic topic, const MeasureKey *key);

/* A field of a finding, the costliest first. It is unknown if there is no such finding. */
Cell measures_finding_cell(const Measures *measures, gsize row, const char *column);
