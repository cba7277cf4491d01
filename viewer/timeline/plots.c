#include "plots.h"

#include <math.h>

#include "bisect.h"

enum { PLOTS, ORDER, BLOCKS };

typedef struct {
    const Marker *markers;
    const Channel *channels;
    const Thread *threads;
} Sources;

static void widen(Extremes *extremes, Extremes other)
{
    *extremes = (Extremes){MIN(extremes->least, other.least), MAX(extremes->most, other.most)};
}

static Extremes extremes_of(const Marker *marker)
{
    return (Extremes){marker->value, marker->value};
}

static int compare_plots(const Sources *sources, const Marker *left, const Marker *right)
{
    const Channel *one = &sources->channels[left->channel],
                  *other = &sources->channels[right->channel];
    const gint64 differences[] = {
        (gint64)sources->threads[one->thread].process - sources->threads[other->thread].process,
        (gint64)one->guid - other->guid, (gint64)one->series - other->series,
        (gint64)left->text - right->text};
    for (gsize i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] > 0 ? 1 : -1;
    return 0;
}

static int compare_points(const void *a, const void *b, void *data)
{
    const Sources *sources = data;
    const Marker *left = &sources->markers[*(const guint32 *)a],
                 *right = &sources->markers[*(const guint32 *)b];
    int order = compare_plots(sources, left, right);
    return order ? order : (left->start > right->start) - (left->start < right->start);
}

void plots_build(const Marker *markers, guint32 count, const Channel *channels,
                 const Thread *threads, GArray *built[3])
{
    Sources sources = {markers, channels, threads};
    for (guint32 i = 0; i < count; i++)
        if (markers[i].type == MARKER_COUNTER && isfinite(markers[i].value))
            g_array_append_val(built[ORDER], i);
    g_array_sort_with_data(built[ORDER], compare_points, &sources);

    const Marker *last = NULL;
    for (guint32 place = 0; place < built[ORDER]->len; place++) {
        const Marker *point = &markers[g_array_index(built[ORDER], guint32, place)];
        Extremes own = extremes_of(point);
        if (!last || compare_plots(&sources, last, point) != 0)
            g_array_append_vals(built[PLOTS], &(Plot){point->channel, point->text, place, 0, own},
                                1);
        if (place % PLOT_BLOCK == 0)
            g_array_append_val(built[BLOCKS], own);
        Plot *plot = &g_array_index(built[PLOTS], Plot, built[PLOTS]->len - 1);
        plot->count++;
        widen(&plot->extremes, own);
        widen(&g_array_index(built[BLOCKS], Extremes, place / PLOT_BLOCK), own);
        last = point;
    }
}

guint32 plots_find(const Plots *plots, const Plot *plot, gint64 time)
{
    guint32 low = plot->first, high = low + plot->count;
    BISECT(low, high, middle, plots_at(plots, middle)->start < time);
    return low;
}

Extremes plots_extremes(const Plots *plots, guint32 from, guint32 to)
{
    Extremes extremes = extremes_of(plots_at(plots, from));
    while (from < to) {
        gboolean is_whole_block = from % PLOT_BLOCK == 0 && to - from >= PLOT_BLOCK;
        widen(&extremes, is_whole_block ? plots->blocks[from / PLOT_BLOCK]
                                        : extremes_of(plots_at(plots, from)));
        from += is_whole_block ? PLOT_BLOCK : 1;
    }
    return extremes;
}
