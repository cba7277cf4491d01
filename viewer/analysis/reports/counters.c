#include "reports.h"

static const Column columns[] = {
    {"pid", "PID", FALSE},       {"provider", "PROVIDER", FALSE}, {"guid", NULL, FALSE},
    {"series", "SERIES", FALSE}, {"name", "NAME", FALSE},         {"updates", "UPDATES", FALSE},
    {"min", "MIN", FALSE},       {"mean", "MEAN", FALSE},         {"max", "MAX", FALSE},
    {"last", "LAST", FALSE},     {"process_life", NULL, FALSE},   {0},
};

/* A value holds until the next one, or the end of the range. */
static double find_mean(const Plots *plots, guint32 from, guint32 to, Interval range)
{
    double sum = 0;
    for (guint32 place = from; place < to; place++) {
        gint64 end = place + 1 < to ? plots_at(plots, place + 1)->start : range.to;
        sum += plots_at(plots, place)->value *
               (double)(end - MAX(plots_at(plots, place)->start, range.from));
    }
    gint64 duration = range.to - MAX(plots_at(plots, from)->start, range.from);
    return duration > 0 ? sum / (double)duration : plots_at(plots, to - 1)->value;
}

Table *report_counters(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    const Plots *plots = &timeline->plots;
    Table *table = table_new(columns);
    g_autoptr(GPtrArray) shown = selection_plots(selection);
    for (guint i = 0; i < shown->len; i++) {
        const Plot *plot = shown->pdata[i];
        const Channel *channel = &timeline->channels[plot->channel];
        guint32 inside = plots_find(plots, plot, selection->range.from);
        guint32 from = inside - (inside > plot->first),
                to = plots_find(plots, plot,
                                selection->range.to +
                                    (selection->range.to == timeline->facts->duration));
        if (from == to)
            continue;
        Extremes extremes = plots_extremes(plots, from, to);
        const Thread *setter = &timeline->threads[channel->thread];
        table_add_row(table,
                      (Cell[]){cell_integer(setter->pid),
                               cell_text(selection->channels[plot->channel].provider),
                               cell_text(timeline_text(timeline, channel->guid)),
                               cell_text(timeline_text(timeline, channel->series)),
                               cell_text(timeline_text(timeline, plot->name)),
                               cell_integer(to - inside), cell_real(extremes.least),
                               cell_real(find_mean(plots, from, to, selection->range)),
                               cell_real(extremes.most), cell_real(plots_at(plots, to - 1)->value),
                               cell_integer(setter->process_life)});
    }
    return table;
}
