#include "budget.h"

#include "viewer/analysis/diagnosis/rules/judgement.h"
#include "viewer/analysis/latency/kinds.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/timeline/runs.h"

/* Items are segments, runs on cores, markers and samples. */
enum { MOST_ITEMS = 300000, SLOWEST_OF_A_KIND = 20, LONGEST_WAITS = 20, MOST_TRIES = 400 };

/* At a coarser resolution, a lane has about one item in each pixel. */
static guint64 cap(guint64 count, Interval time, gint64 pixel)
{
    return pixel ? MIN(count, (guint64)(MAX(time.to - time.from, 0) / pixel + 1)) : count;
}

static guint32 find_start(const Tracks *tracks, const Track *track, gint64 time)
{
    guint32 low = track->first, high = low + track->count;
    BISECT(low, high, middle, tracks->markers[tracks->order[middle]].start < time);
    return low;
}

static guint64 count_items(const Selection *selection, const Tracks *tracks, Interval range,
                           gint64 pixel)
{
    const Timeline *timeline = selection->timeline;
    guint64 count = pixel ? 0
                          : timeline_find_sample(timeline, range.to) -
                                timeline_find_sample(timeline, range.from);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        count += cap(timeline_find_segment(timeline, thread, range.to) -
                         timeline_find_segment(timeline, thread, range.from),
                     (Interval){MAX(thread->start, range.from), MIN(thread->end, range.to)}, pixel);
    }
    for (guint32 core = 0; core < timeline->facts->cores; core++)
        count += cap(runs_find(timeline, core, range.to) - runs_find(timeline, core, range.from),
                     range, pixel);
    for (const Track *track = tracks->tracks; track < tracks->tracks + tracks->track_count; track++)
        if (selection->is_shown[timeline->channels[track->channel].thread])
            count +=
                cap(find_start(tracks, track, range.to) - find_start(tracks, track, range.from),
                    range, pixel);
    if (!pixel)
        count += timeline_find_disk_request(timeline, range.to) -
                 timeline_find_disk_request(timeline, range.from);
    for (gsize i = 0; !pixel && i < timeline->plots.count; i++)
        count += plots_find(&timeline->plots, &timeline->plots.plots[i], range.to) -
                 plots_find(&timeline->plots, &timeline->plots.plots[i], range.from);
    return count;
}

static void list_longest_waits(const Selection *selection, GArray *examples)
{
    g_autoptr(Table) waits = report_waits(selection);
    gsize start = table_column(waits, "start_ns"), duration = table_column(waits, "duration_ns");
    for (gsize row = 0; row < MIN(waits->row_count, LONGEST_WAITS); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        waits->make_row(waits, row, cells);
        g_array_append_vals(
            examples,
            &(Interval){cells[start].integer, cells[start].integer + cells[duration].integer}, 1);
    }
}

/* The most wanted first. */
static GArray *list_examples(const Selection *selection)
{
    GArray *examples = g_array_new(FALSE, FALSE, sizeof(Interval));
    g_autoptr(Judgement) judgement = judgement_get(selection);
    for (guint i = 0; i < judgement->findings.list->len; i++) {
        const Finding *finding = judgement->findings.list->pdata[i];
        if (finding->example.thread)
            g_array_append_val(examples, finding->example.time);
    }
    g_autoptr(GPtrArray) kinds = kinds_find(selection, BY_FORMAT);
    for (guint rank = 1; rank <= SLOWEST_OF_A_KIND; rank++) {
        for (guint i = 0; i < kinds->len && examples->len < MOST_TRIES; i++) {
            const Kind *kind = kinds->pdata[i];
            if (rank <= kind->sorted->len)
                g_array_append_vals(
                    examples,
                    (Interval[]){marker_time(kind_at(kind, kind->sorted->len - rank)->span)}, 1);
        }
    }
    list_longest_waits(selection, examples);
    return examples;
}

/* The first that ends at `time` or later, or NULL. */
static const Interval *find_whole(const Budget *budget, gint64 time)
{
    guint low = 0, high = budget->whole->len;
    BISECT(low, high, middle, g_array_index(budget->whole, Interval, middle).to < time);
    return low < budget->whole->len ? &g_array_index(budget->whole, Interval, low) : NULL;
}

static gboolean covers(const Budget *budget, Interval time)
{
    const Interval *whole = find_whole(budget, time.to);
    return whole && whole->from <= time.from;
}

Budget budget_plan(const Selection *selection, const Tracks *tracks)
{
    Interval range = selection->range;
    if (count_items(selection, tracks, range, 0) <= MOST_ITEMS)
        return (Budget){0, g_array_new(FALSE, FALSE, sizeof(Interval))};

    /* Gaps keep such a list, and join those that overlap. */
    Gaps whole;
    gaps_init(&whole);
    gaps_add(&whole, ANY_CPU, (Interval){range.from, range.from});
    g_autoptr(GArray) examples = list_examples(selection);
    Budget budget = {.whole = g_array_ref(whole.by_cpu->pdata[0])};
    guint64 room = MOST_ITEMS / 2;
    for (guint i = 0; i < examples->len; i++) {
        Interval time = g_array_index(examples, Interval, i);
        gint64 margin = (time.to - time.from) / 10 + 1;
        time = (Interval){time.from - margin, time.to + margin};
        guint64 count = covers(&budget, time) ? 0 : count_items(selection, tracks, time, 0);
        if (count > room)
            continue;
        room -= count;
        gaps_add(&whole, ANY_CPU, time);
    }
    gaps_clear(&whole);
    for (budget.pixel = (range.to - range.from) / MOST_ITEMS + 1;
         budget.pixel < range.to - range.from &&
         count_items(selection, tracks, range, budget.pixel) > MOST_ITEMS / 2 + room;)
        budget.pixel *= 2;
    return budget;
}

gboolean budget_touches(const Budget *budget, Interval time)
{
    const Interval *whole = find_whole(budget, time.from);
    return !budget->pixel || (whole && whole->from <= time.to);
}
