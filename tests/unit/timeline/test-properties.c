/*
 * What holds for any schedule, at each capture level, launched or attached, with and without loss.
 * A failure names its seed. CV_SEEDS=FIRST-LAST runs others than the usual ones.
 */
#include <math.h>
#include <string.h>

#include "tests/unit/simulation.h"
#include "tests/unit/suite.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/timeline/runs.h"

enum { USUAL_SEEDS = 60, RANGES = 2 };

static const Simulation *simulation;
static const Timeline *timeline;
static GRand *chance;

#define expect(condition, format, ...)                                                             \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("seed %u: " format, simulation->seed, __VA_ARGS__);                       \
    } while (0)

static void for_each_seed(void (*check)(void))
{
    const char *wanted = g_getenv("CV_SEEDS");
    char *rest = NULL;
    guint64 first = wanted ? g_ascii_strtoull(wanted, &rest, 10) : 0;
    guint64 last = !wanted ? USUAL_SEEDS - 1 : *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : first;
    for (guint64 seed = first; seed <= last; seed++) {
        simulation = simulate(seed);
        timeline = simulation->timeline;
        chance = g_rand_new_with_seed(seed);
        check();
        g_rand_free(chance);
    }
}

static void for_each_thread(void (*check)(const Thread *thread))
{
    for (gsize i = 0; i < timeline->thread_count; i++)
        check(&timeline->threads[i]);
}

static guint64 end_of_segments(const Thread *thread)
{
    return thread->first_segment + thread->segment_count;
}

static gint64 choose_time(gint64 from, gint64 to)
{
    return g_rand_int_range(chance, (gint32)from, (gint32)to + 1);
}

/* Some begin or end with the recording. */
static Interval choose_range(void)
{
    gint64 from = choose_time(-SIMULATED_TIME / 4, SIMULATED_TIME - 2);
    from = MAX(from, 0);
    gint64 to = choose_time(from + 2, SIMULATED_TIME * 5 / 4);
    return (Interval){from, MIN(to, SIMULATED_TIME)};
}

static gint64 overlap(Interval a, Interval b)
{
    return MAX(MIN(a.to, b.to) - MAX(a.from, b.from), 0);
}

static void check_partition(const Thread *thread)
{
    gint64 time = thread->start, sum = 0;
    for (guint64 i = thread->first_segment; i < end_of_segments(thread); i++) {
        Interval segment = timeline_segment_time(timeline, thread, i);
        expect(segment.from == time && segment.to >= time, "tid %d at %d", thread->tid, (int)time);
        time = segment.to;
    }
    Totals totals = totals_between(timeline, thread, (Interval){0, SIMULATED_TIME});
    for (int state = 0; state < STATES; state++)
        sum += totals.ns[state];
    expect(sum == thread->end - thread->start, "tid %d", thread->tid);
    if (thread->life > 1)
        expect(find_thread(timeline, thread->tid, thread->life - 1)->end <= thread->start, "tid %d",
               thread->tid);
}

static void check_partitions(void)
{
    expect(timeline->thread_count > 1, "%s", "nothing happened");
    for_each_thread(check_partition);
}

START_TEST(states_partition_each_lifetime)
{
    for_each_seed(check_partitions);
}
END_TEST

/* From the threads' segments, since the cores' runs are cut to fit. */
static void check_cores(void)
{
    g_autofree int *tids = g_new0(int, (gsize)simulation->cores *SIMULATED_TIME);
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        for (gint64 time = thread->start; time < thread->end; time++) {
            int core = timeline_moment(timeline, thread, time).segment->core;
            if (core < 0)
                continue;
            int *occupant = &tids[time * simulation->cores + core];
            expect(!*occupant, "tids %d and %d at %d", *occupant, thread->tid, (int)time);
            *occupant = thread->tid;
        }
    }
}

START_TEST(no_core_runs_two_threads)
{
    for_each_seed(check_cores);
}
END_TEST

/*
 * The level "process" sees no wake-ups. It tells a wait from the queue by the arrival that ends
 * both, which a thread's first and last segments may lack, as may a wait that runs into a loss.
 */
static gboolean may_miss_wake_up(const Thread *thread, Moment moment)
{
    return simulation->sight == SEES_PROCESS &&
           (moment.time.from == 0 || moment.time.to == thread->end ||
            (simulation->has_loss && state_is_wait(moment.state)));
}

static void check_truth(const Thread *thread)
{
    for (gint64 time = thread->start; time < thread->end; time++) {
        Moment moment = timeline_moment(timeline, thread, time);
        Truth shown = {state_is_wait(moment.state) ? STATE_BLOCKED : moment.state,
                       moment.segment->core};
        Truth truth = simulation->truth[thread->tid - PID][time];
        if (shown.state == STATE_UNKNOWN && (simulation->has_loss || simulation->is_attached))
            continue;
        expect(shown.core == truth.core &&
                   (shown.state == truth.state || may_miss_wake_up(thread, moment)),
               "tid %d at %d shows %s on %d for %s on %d", thread->tid, (int)time,
               state_names[shown.state], shown.core, state_names[truth.state], truth.core);
    }
}

static void check_truths(void)
{
    for_each_thread(check_truth);
}

START_TEST(a_state_is_true_or_unknown)
{
    for_each_seed(check_truths);
}
END_TEST

static void check_totals(const Thread *thread, Interval range, const Totals *totals)
{
    gint64 ns[STATES] = {0};
    for (guint64 i = thread->first_segment; i < end_of_segments(thread); i++)
        ns[timeline->segments[i].state] +=
            overlap(timeline_segment_time(timeline, thread, i), range);
    expect(memcmp(ns, totals->ns, sizeof ns) == 0, "tid %d from %d to %d", thread->tid,
           (int)range.from, (int)range.to);
}

static void check_thread_summaries(const Thread *thread)
{
    Interval range = choose_range();
    Totals totals = totals_between(timeline, thread, range);
    check_totals(thread, range, &totals);

    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(Slice));
    totals_slice(timeline, thread, range, (Resolution){.step = choose_time(1, 400)}, slices);
    gint64 covered = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        check_totals(thread, slice->time, &slice->totals);
        covered += overlap(slice->time, range);
    }
    expect(covered == overlap((Interval){thread->start, thread->end}, range), "tid %d",
           thread->tid);
}

static void check_core_summary(int core)
{
    Interval range = choose_range();
    RoleTimes sum = {0}, summary = runs_between(timeline, core, range);
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        for (guint64 j = thread->first_segment; j < end_of_segments(thread); j++)
            if (timeline->segments[j].core == core)
                sum.ns[thread->role] += overlap(timeline_segment_time(timeline, thread, j), range);
    }
    expect(memcmp(&sum, &summary, sizeof sum) == 0, "core %d", core);
}

static void check_clusters(void)
{
    const Tracks *tracks = &timeline->tracks;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    gint64 missing = 0;
    for (gsize i = 0; i < tracks->track_count; i++)
        tracks_cluster(tracks, &tracks->tracks[i], (Interval){0, SIMULATED_TIME},
                       (Resolution){.step = choose_time(1, 400)}, clusters);
    for (gsize i = 0; i < timeline->marker_count; i++)
        missing += timeline->markers[i].type != MARKER_COUNTER;
    for (guint i = 0; i < clusters->len; i++)
        missing -= g_array_index(clusters, Cluster, i).count;
    expect(missing == 0, "%d markers", (int)missing);
}

static void check_summaries(void)
{
    for (int round = 0; round < RANGES; round++) {
        for_each_thread(check_thread_summaries);
        for (guint32 core = 0; core < timeline->facts->cores; core++)
            check_core_summary((int)core);
        check_clusters();
    }
}

START_TEST(a_zoom_summary_is_the_sum_of_what_it_stands_for)
{
    for_each_seed(check_summaries);
}
END_TEST

#define STATE_TIMES                                                                                \
    "execution_ns synchronization_ns io_ns sleep_ns memory_ns preemption_ns ui_ns blocked_ns "     \
    "unknown_ns"

/*
 * Left out are the reports of an instant, and those that judge a range as a whole: the summary, the
 * findings, the critical path, and the causes of "scaling".
 */
typedef struct {
    const char *report;
    const char *keys;    /* the columns that tell its rows apart; a tree has its path too */
    const char *amounts; /* those that add up; a mean counts times its row's duration */
} Sum;

static const Sum sums[] = {
    {"states", "state", "total_ns"},
    {"threads", "thread", STATE_TIMES " switches preemptions migrations"},
    {"segments", "thread state core", "duration_ns"},
    {"utilization", "", "target other system idle unknown"},
    {"scaling", "", "core_ns"},
    {"processes", "pid role", "execution_ns"},
    {"cores", "thread", "switches migrations"},
    {"execution", "", "inclusive_samples exclusive_samples"},
    {"blocking", "", "inclusive_ns exclusive_ns instances"},
    {"preemption", "thread cause", "total_ns instances"},
    {"locks", "object", "wait_ns waits"},
    {"disk", "thread", "reads read_bytes read_ns writes write_bytes write_ns"},
    {"markers", "thread type", "start_ns duration_ns"},
    {"channels", "thread series", "markers"},
    {"counters", "series name", "updates"},
    {"spans", "series format", "count total_ns " STATE_TIMES},
};

static char *name_row(const Table *table, const Cell *cells, char **keys, GPtrArray *path)
{
    GString *name = g_string_new(NULL);
    if (table->shape == SHAPE_TREE) {
        g_ptr_array_set_size(path, (int)cells[0].integer);
        g_ptr_array_add(path, (void *)(cells[1].type == CELL_TEXT ? cells[1].text : "-"));
    }
    for (guint i = 0; i < path->len; i++)
        g_string_append_printf(name, "%s ", (char *)path->pdata[i]);
    for (; *keys; keys++) {
        Cell cell = cells[table_column(table, *keys)];
        if (cell.type == CELL_INTEGER)
            g_string_append_printf(name, "%d ", (int)cell.integer);
        else
            g_string_append_printf(name, "%s ", cell.type == CELL_TEXT ? cell.text : "-");
    }
    return g_string_free(name, FALSE);
}

static int amount_of(const Table *table, const Cell *cells, const char *column)
{
    Cell cell = cells[table_column(table, column)];
    if (cell.type == CELL_REAL)
        return (int)lround(cell.real * (double)cells[table_column(table, "duration_ns")].integer);
    return cell.type == CELL_UNKNOWN ? 0 : (int)cell.integer;
}

/* Adds the report's amounts to `balance`, by row and column. Returns whether it has any. */
static gboolean book(GHashTable *balance, const Sum *sum, Selection selection, Interval range,
                     int sign)
{
    selection.range = range;
    selection.options.noise_percent = 0;
    g_autoptr(Table) table = report_find(sum->report, NULL)->make(&selection);
    g_auto(GStrv) keys = g_strsplit(sum->keys, " ", 0), amounts = g_strsplit(sum->amounts, " ", 0);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        g_autofree char *name = name_row(table, cells, keys, path);
        for (char **column = amounts; *column; column++) {
            char *key = g_strconcat(name, *column, NULL);
            int before = GPOINTER_TO_INT(g_hash_table_lookup(balance, key));
            g_hash_table_insert(balance, key,
                                GINT_TO_POINTER(before + sign * amount_of(table, cells, *column)));
        }
    }
    return table->row_count > 0;
}

static gboolean has_had_rows[G_N_ELEMENTS(sums)];

/* What lies across the cut is counted on both sides, and is all that the empty range there has. */
static void check_sum(const Sum *sum, const Selection *selection, Interval range, gint64 cut)
{
    g_autoptr(GHashTable) balance = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    has_had_rows[sum - sums] |= book(balance, sum, *selection, range, -1);
    book(balance, sum, *selection, (Interval){range.from, cut}, 1);
    book(balance, sum, *selection, (Interval){cut, range.to}, 1);
    book(balance, sum, *selection, (Interval){cut, cut}, -1);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, balance);
    for (void *key, *excess; g_hash_table_iter_next(&entries, &key, &excess);)
        expect(!excess, "%s over %d, %d and %d: \"%s\" is off by %d", sum->report, (int)range.from,
               (int)cut, (int)range.to, (char *)key, GPOINTER_TO_INT(excess));
}

/* Many cuts are where a thread begins or ends. */
static gint64 choose_cut(Interval range)
{
    const Thread *thread = &timeline->threads[choose_time(0, (gint64)timeline->thread_count - 1)];
    gint64 edge = g_rand_boolean(chance) ? thread->start : thread->end;
    return edge > range.from && edge < range.to ? edge : choose_time(range.from + 1, range.to - 1);
}

static void check_sums(void)
{
    char *hidden[] = {"10", NULL};
    SelectionRequest request = {.hidden = g_rand_boolean(chance) ? hidden : NULL};
    g_autoptr(Selection) selection =
        selection_new(recording_of(timeline, simulation->cores), &request, NULL);
    expect(selection, "%s", "the main thread is missing");
    for (int round = 0; round < RANGES; round++) {
        Interval range = choose_range();
        gint64 cut = choose_cut(range);
        for (gsize i = 0; i < G_N_ELEMENTS(sums); i++)
            check_sum(&sums[i], selection, range, cut);
    }
}

START_TEST(reports_over_adjoining_ranges_add_up)
{
    for_each_seed(check_sums);
    for (gsize i = 0; !g_getenv("CV_SEEDS") && i < G_N_ELEMENTS(sums); i++)
        ck_assert_msg(has_had_rows[i], "%s never had a row", sums[i].report);
}
END_TEST

TESTS(states_partition_each_lifetime, no_core_runs_two_threads, a_state_is_true_or_unknown,
      a_zoom_summary_is_the_sum_of_what_it_stands_for, reports_over_adjoining_ranges_add_up)
