/* The route "cores": which threads had each core, merged to suit the pixels. */
#include "query.h"
#include "request.h"
#include "viewer/timeline/bisect.h"
#include "viewer/timeline/runs.h"

/* A pixel with more runs than this is estimated from this many evenly spaced samples. */
enum { MOST_EXAMINED = 48 };

typedef struct {
    guint32 thread;
    gint64 weight;
} Share;

/* The first from `low` on that ends after `time`, or else `high`. */
static guint64 find_run(const Run *runs, guint64 low, guint64 high, gint64 time)
{
    GALLOP(low, high, middle, runs[middle].end <= time);
    return low;
}

/*
 * Sampling every Nth run instead would see only one of two threads that take turns, and would miss
 * a long run among short ones. The first sample is never of an idle core.
 */
static Share sample_share(const Run *runs, guint64 count, guint step, guint64 *place)
{
    gint64 time = runs[0].start + (runs[count - 1].end - runs[0].start) * step / MOST_EXAMINED;
    *place = find_run(runs, *place, count - 1, time);
    return (Share){runs[*place].thread, runs[*place].start <= time};
}

/* Returns the number of shares, and in `*examined` the sum of their weights. */
static guint find_shares(const Run *runs, guint64 count, Share *shares, gint64 *examined)
{
    guint found = 0;
    guint64 place = 0;
    for (guint step = 0; step < MIN(count, MOST_EXAMINED); step++) {
        Share share = count > MOST_EXAMINED
                          ? sample_share(runs, count, step, &place)
                          : (Share){runs[step].thread, runs[step].end - runs[step].start};
        if (step > 0 && share.weight == 0)
            continue;
        guint i = 0;
        while (i < found && shares[i].thread != share.thread)
            i++;
        if (i == found)
            shares[found++] = (Share){share.thread, 0};
        shares[i].weight += share.weight;
        *examined += share.weight;
    }
    return found;
}

static void write_item(Request *request, guint32 core, const Run *runs, guint64 count,
                       guint8 *named)
{
    Interval time = {runs[0].start, runs[count - 1].end};
    Share shares[MOST_EXAMINED];
    gint64 examined = 0, busy = 0;
    guint share_count = find_shares(runs, count, shares, &examined);
    RoleTimes times = runs_between(request->selection.timeline, core, time);
    for (int role = 0; role < ROLES; role++)
        busy += times.ns[role];

    Json *json = &request->json;
    open_item(json, time, count);
    json_cell(json, "estimated", cell_boolean(count > MOST_EXAMINED));
    json_open(json, "shares", '[');
    for (guint i = 0; i < share_count; i++) {
        /* Other lanes may mark it at the same time. */
        __atomic_store_n(&named[shares[i].thread], TRUE, __ATOMIC_RELAXED);
        json_open(json, NULL, '[');
        json_integer(json, NULL, shares[i].thread);
        json_integer(
            json, NULL,
            (gint64)((double)shares[i].weight * ((double)busy / (double)MAX(examined, 1))));
        json_close(json, ']');
    }
    json_close(json, ']');
    json_close(json, '}');
}

typedef struct {
    guint32 first;
    guint8 *named; /* by thread */
} Shown;

static void write_core(Request *request, gsize number, void *data)
{
    const Shown *shown = data;
    guint32 core = shown->first + number;
    const Timeline *timeline = request->selection.timeline;
    Interval range = request->selection.range;
    json_open(&request->json, NULL, '[');
    gboolean was_seen = core < timeline->facts->cores;
    for (guint64 index = was_seen ? runs_find(timeline, core, range.from) : 0;
         was_seen && index < timeline->first_runs[core + 1] &&
         timeline->runs[index].start < range.to;) {
        guint64 next =
            find_run(timeline->runs, index + 1, timeline->first_runs[core + 1],
                     resolution_reach(request_resolution(request, 1), timeline->runs[index].start));
        write_item(request, core, &timeline->runs[index], next - index, shown->named);
        index = next;
    }
    json_close(&request->json, ']');
}

guint32 count_core_lanes(const Recording *recording)
{
    enum { MOST_CORES = G_MAXINT16 };
    return MAX(recording->timeline->facts->cores,
               (guint32)CLAMP(recording_machine_cores(recording), 0, MOST_CORES));
}

static void write_gaps(Request *request)
{
    const Timeline *timeline = request->selection.timeline;
    json_open(&request->json, "gaps", '[');
    for (gsize i = 0; i < timeline->gap_count; i++) {
        Interval time = timeline->gaps[i].time;
        if (!selection_clip(&request->selection, &time))
            continue;
        /* The number after the last that was seen stands for all the rest. */
        gint64 core = timeline->gaps[i].core;
        gint64 end = core == timeline->facts->cores ? count_core_lanes(request->selection.recording)
                                                    : core + 1;
        for (; core < end; core++) {
            open_item(&request->json, time, 1);
            json_cell(&request->json, "core", cell_if(core != ANY_CPU, cell_integer(core)));
            json_close(&request->json, '}');
        }
    }
    json_close(&request->json, ']');
}

gboolean route_cores(Request *request, GError **error)
{
    const Timeline *timeline = request->selection.timeline;
    gint64 all = count_core_lanes(request->selection.recording), first = 0, count = all;
    if (!query_get_integer(request->query, "first", (Interval){0, count}, &first, error) ||
        !query_get_integer(request->query, "count", (Interval){0, count}, &count, error))
        return FALSE;

    g_autofree guint8 *named = g_new0(guint8, timeline->thread_count);
    json_open(&request->json, NULL, '{');
    write_side_by_side(request, "cores", MIN(count, all - first), write_core,
                       &(Shown){first, named});
    write_marked_threads(request, named);
    write_gaps(request);
    json_close(&request->json, '}');
    return TRUE;
}
