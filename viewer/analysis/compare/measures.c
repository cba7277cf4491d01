#include "measures.h"

#include "viewer/analysis/code-names.h"
#include "viewer/analysis/cpu-time.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/analysis/tracer-stalls.h"

const char *const topic_names[TOPICS] = {"wall", "cpu", "finding", "state", "function",
                                         "span", "p50", "p99",     "lock"};

static guint hash_key(const void *data)
{
    const MeasureKey *key = data;
    return g_str_hash(key->name) + (key->series ? 31 * g_str_hash(key->series) : 0);
}

static gboolean equal_keys(const void *a, const void *b)
{
    const MeasureKey *left = a, *right = b;
    return g_str_equal(left->name, right->name) && g_strcmp0(left->kind, right->kind) == 0 &&
           g_strcmp0(left->provider, right->provider) == 0 &&
           g_strcmp0(left->series, right->series) == 0 &&
           g_strcmp0(left->subject, right->subject) == 0;
}

const Measure *measures_find(const Measures *measures, Topic topic, const MeasureKey *key)
{
    return g_hash_table_lookup(measures->by_key[topic], key);
}

static const char *keep(Measures *measures, const char *text)
{
    return text ? g_string_chunk_insert_const(measures->texts, text) : NULL;
}

static Measure *add(Measures *measures, Topic topic, MeasureKey key, gint64 ns, gint64 count)
{
    Measure *measure = g_hash_table_lookup(measures->by_key[topic], &key);
    if (!measure) {
        measure = g_new0(Measure, 1);
        measure->key = (MeasureKey){keep(measures, key.name), keep(measures, key.kind),
                                    keep(measures, key.provider), keep(measures, key.series),
                                    keep(measures, key.subject)};
        g_ptr_array_add(measures->lists[topic], measure);
        g_hash_table_insert(measures->by_key[topic], &measure->key, measure);
    }
    measure->ns += ns;
    measure->count += count;
    return measure;
}

/* An address or a descriptor differs from run to run, and the code that waits there does not. */
static char *name_lock(const Timeline *timeline, const WaitSite *site)
{
    const WaitObject *lock = &timeline->objects[site->object];
    const char *name = timeline_name(timeline, lock->name);
    if (!g_str_has_prefix(name, "0x") && !g_str_has_prefix(name, "fd "))
        return g_strdup(name);
    g_autofree char *waiter = code_name_waiting(timeline, site->stack);
    return g_strdup_printf("%s in %s", timeline_text(timeline, lock->lock_kind),
                           waiter ? waiter : "[no stack]");
}

static void add_locks(Measures *measures, const Tally *sites)
{
    const Timeline *timeline = measures->selection->timeline;
    for (guint i = 0; i < sites->entries->len; i++) {
        const TallyEntry *entry = sites->entries->pdata[i];
        const WaitSite *site = &timeline->sites[entry->key.parts[0]];
        g_autofree char *name = name_lock(timeline, site);
        const char *kind = timeline_text(timeline, timeline->objects[site->object].lock_kind);
        add(measures, TOPIC_LOCK, (MeasureKey){.name = name, .kind = kind}, entry->total,
            entry->count);
    }
}

static void add_segments(Measures *measures, const GArray *stalls)
{
    const Timeline *timeline = measures->selection->timeline;
    g_autoptr(Tally) lock_sites = tally_new();
    gint64 totals[STATES] = {0};
    for (SegmentWalk walk = {.selection = measures->selection}; segment_walk_next(&walk);) {
        if (tracer_is_awaited(&walk))
            continue;
        gint64 duration = tracer_stalls_deduct(stalls, walk.time);
        totals[walk.segment->state] += duration;
        if (timeline->objects[timeline->sites[walk.segment->site].object].lock_kind)
            tally_add(lock_sites, (TallyKey){{walk.segment->site}}, duration);
    }
    for (int state = 0; state < STATES; state++)
        add(measures, TOPIC_STATE, (MeasureKey){.name = state_names[state]}, totals[state], 0);
    measures->cpu_ns = totals[STATE_EXECUTION];
    add_locks(measures, lock_sites);
}

static void add_functions(Measures *measures)
{
    const Timeline *timeline = measures->selection->timeline;
    g_autoptr(Tally) stacks = cpu_time_by_stack(measures->selection);
    for (guint i = 0; i < stacks->entries->len; i++) {
        const TallyEntry *entry = stacks->entries->pdata[i];
        guint32 stack = entry->key.parts[CPU_TIME_STACK];
        g_autofree char *name = code_name_running(timeline, stack);
        gint64 useful = code_is_overhead(timeline, stack) ? 0 : entry->total;
        add(measures, TOPIC_FUNCTION, (MeasureKey){.name = name}, entry->total, 0)->useful_ns +=
            useful;
        measures->useful_ns += useful;
    }
}

static gint64 time_in_range(const Selection *selection, const Marker *span)
{
    Interval time = marker_time(span);
    return selection_clip(selection, &time) ? time.to - time.from : 0;
}

static void add_kind(Measures *measures, const Kind *kind)
{
    const Selection *selection = measures->selection;
    const Timeline *timeline = selection->timeline;
    guint32 channel = kind->first->channel;
    MeasureKey key = {.name = kind->format,
                      .kind = marker_type_names[kind->first->type],
                      .provider = selection->channels[channel].provider,
                      .series = timeline_text(timeline, timeline->channels[channel].series)};
    gint64 total = 0;
    for (guint i = 0; i < kind->sorted->len; i++)
        total += time_in_range(selection, kind_at(kind, i)->span);
    for (guint i = 0; i < kind->unfinished->len; i++)
        total += time_in_range(selection, kind->unfinished->pdata[i]);
    add(measures, TOPIC_SPAN, key, total, kind->sorted->len + kind->unfinished->len)->spans = kind;
    /* Percentiles do not add up: of two providers with one name, the one with more time counts. */
    if (kind->sorted->len == 0 || measures_find(measures, TOPIC_P50, &key))
        return;
    for (Topic topic = TOPIC_P50; topic <= TOPIC_P99; topic++)
        add(measures, topic, key, kind_percentile(kind, topic_percentile(topic)), kind->sorted->len)
            ->spans = kind;
}

Cell measures_finding_cell(const Measures *measures, gsize row, const char *column)
{
    const Table *table = measures->findings;
    if (!table || row >= table->row_count)
        return cell_unknown();
    Cell cells[TABLE_MAX_COLUMNS];
    table->make_row(table, row, cells);
    return cells[table_column(table, column)];
}

static void add_findings(Measures *measures)
{
    measures->findings = report_findings(measures->selection);
    for (gsize row = 0; row < measures->findings->row_count; row++) {
        MeasureKey key = {.name = measures_finding_cell(measures, row, "pattern").text,
                          .subject = measures_finding_cell(measures, row, "subject").text};
        add(measures, TOPIC_FINDING, key, measures_finding_cell(measures, row, "lost_ns").integer,
            1);
    }
}

static gboolean was_sampled(const Recording *recording)
{
    return recording->timeline->sample_count > 0 ||
           (recording->manifest && recording->manifest->frequency > 0);
}

Measures *measures_new(const Selection *selection)
{
    gboolean has_states = selection->timeline->facts->has_scheduler;
    g_autoptr(GArray) stalls = tracer_stalls_find(selection);
    Measures *measures = g_new(Measures, 1);
    *measures = (Measures){
        .selection = selection,
        .wall_ns = tracer_stalls_deduct(stalls, selection->range),
        .is_known = {[TOPIC_WALL] = TRUE,
                     [TOPIC_CPU] = has_states,
                     [TOPIC_FINDING] = has_states,
                     [TOPIC_STATE] = has_states,
                     [TOPIC_FUNCTION] = has_states && was_sampled(selection->recording),
                     [TOPIC_SPAN] = TRUE,
                     [TOPIC_P50] = TRUE,
                     [TOPIC_P99] = TRUE,
                     [TOPIC_LOCK] = has_states},
        .kinds = kinds_find(selection, BY_FORMAT),
        .texts = g_string_chunk_new(4096),
    };
    for (Topic topic = 0; topic < TOPICS; topic++) {
        measures->lists[topic] = g_ptr_array_new_with_free_func(g_free);
        measures->by_key[topic] = g_hash_table_new(hash_key, equal_keys);
    }
    add(measures, TOPIC_WALL, (MeasureKey){.name = "wall time"}, measures->wall_ns, 0);
    for (guint i = 0; i < measures->kinds->len; i++)
        add_kind(measures, measures->kinds->pdata[i]);
    if (has_states)
        add_segments(measures, stalls);
    add(measures, TOPIC_CPU, (MeasureKey){.name = "CPU time"}, measures->cpu_ns, 0);
    if (measures->is_known[TOPIC_FUNCTION])
        add_functions(measures);
    if (has_states)
        add_findings(measures);
    return measures;
}

void measures_free(Measures *measures)
{
    if (!measures)
        return;
    for (Topic topic = 0; topic < TOPICS; topic++) {
        g_hash_table_unref(measures->by_key[topic]);
        g_ptr_array_unref(measures->lists[topic]);
    }
    g_ptr_array_unref(measures->kinds);
    table_free(measures->findings);
    g_string_chunk_free(measures->texts);
    g_free(measures);
}
