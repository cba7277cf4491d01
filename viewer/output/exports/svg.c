/* The timeline as a picture, laid out from the top down. */
#include "export.h"
#include "svg-lanes.h"
#include "viewer/analysis/reports/reports.h"

enum { WIDTH = 1400, MARGIN = 16, INDENT = 10, GAP = 8, LINE_HEIGHT = 18, PROCESS_HEIGHT = 22 };
enum { TICK_SPACING = 110, SWATCH = 12 };

typedef struct {
    const Selection *selection;
    Canvas canvas;
    Tracks tracks; /* of all but the scenarios */
    int y;         /* where the next part goes */
} Picture;

static const TextStyle plain = {.colour = SVG_INK}, faint = {.colour = SVG_FAINT},
                       bold = {.colour = SVG_INK, .is_bold = TRUE};

static Box line_at(int y)
{
    return (Box){MARGIN, y, WIDTH - 2 * MARGIN, LINE_HEIGHT};
}

static Box label_at(int y, int depth, int height)
{
    int x = MARGIN + depth * INDENT;
    return (Box){x, y, CANVAS_LEFT - GAP - x, height};
}

static void draw_heading(Picture *picture)
{
    const Selection *selection = picture->selection;
    GString *svg = picture->canvas.svg;
    Interval range = selection->range;
    gint64 length = range.to - range.from;
    g_autofree char *command = recording_command(selection->recording);
    g_autofree char *from = svg_format_time(range.from, range.to, length / 100);
    g_autofree char *to = svg_format_time(range.to, range.to, length / 100);
    g_autofree char *duration = svg_format_duration(length);
    g_autofree char *facts = g_strdup_printf("%s to %s (%s), capture: %s", from, to, duration,
                                             recording_capture(selection->recording));
    svg_open_group(svg, "heading", NULL);
    svg_text(svg, line_at(picture->y), bold, command ? command : selection->recording->path);
    svg_text(svg, line_at(picture->y + LINE_HEIGHT), faint, facts);
    picture->y += 2 * LINE_HEIGHT;
    for (guint i = 0; i < selection->warnings->len; i++) {
        g_autofree char *warning = g_strconcat("Warning: ", selection->warnings->pdata[i], NULL);
        picture->y +=
            svg_paragraph(svg, line_at(picture->y), (TextStyle){.colour = "#8a4b00"}, warning);
    }
    svg_close_group(svg);
    picture->y += GAP;
}

/* 1, 2 or 5 times a power of ten. */
static gint64 tick_step(Interval range)
{
    static const int factors[] = {1, 2, 5};
    gint64 least = (range.to - range.from) / (CANVAS_WIDTH / TICK_SPACING);
    for (gint64 power = 1;; power *= 10)
        for (gsize i = 0; i < G_N_ELEMENTS(factors); i++)
            if (factors[i] * power >= least)
                return factors[i] * power;
}

static void draw_axis(const Canvas *canvas, int top, int bottom)
{
    gint64 step = tick_step(canvas->range);
    svg_open_group(canvas->svg, "axis", NULL);
    for (gint64 time = (canvas->range.from + step - 1) / step * step; time <= canvas->range.to;
         time += step) {
        g_autofree char *label = svg_format_time(time, canvas->range.to, step);
        int x = canvas_x(canvas, time);
        svg_rect(canvas->svg, (Box){x, top + LINE_HEIGHT, 1, bottom - top - LINE_HEIGHT}, "#dde2e8",
                 NULL);
        svg_text(canvas->svg, (Box){x - TICK_SPACING, top, 2 * TICK_SPACING, LINE_HEIGHT},
                 (TextStyle){.colour = SVG_FAINT, .alignment = ALIGN_MIDDLE}, label);
    }
    svg_close_group(canvas->svg);
}

/* A scenario is of the whole program, whichever thread wrote it. */
static gboolean is_scenario(const Marker *marker, const void *selection)
{
    return selection_clip(selection, &(Interval){marker->start, marker->start + marker->duration});
}

static gboolean is_of_channel(const Marker *marker, const void *selection)
{
    return marker->type != MARKER_SCENARIO && selection_has_marker(selection, marker);
}

static void draw_scenarios(Picture *picture)
{
    GString *svg = picture->canvas.svg;
    Tracks tracks;
    const Timeline *timeline = picture->selection->timeline;
    tracks_build(&tracks, timeline->scenarios, &(Channel){.marker_count = timeline->scenario_count},
                 1, is_scenario, picture->selection);
    if (tracks.track_count > 0) {
        svg_open_group(svg, "scenarios", NULL);
        svg_text(svg, label_at(picture->y, 0, LINE_HEIGHT), bold, "Scenarios");
        for (gsize i = 0; i < tracks.track_count; i++)
            picture->y += canvas_markers(&picture->canvas, &tracks, &tracks.tracks[i], picture->y);
        svg_close_group(svg);
        picture->y += GAP / 2;
    }
    tracks_clear(&tracks);
}

static void draw_process(Picture *picture, const Thread *thread)
{
    GString *svg = picture->canvas.svg;
    const char *name = timeline_text(picture->canvas.timeline, thread->process_name);
    g_autofree char *label = thread->pid ? g_strdup_printf("%s (pid %d)", name, thread->pid)
                                         : g_strdup("Unknown process");
    Box band = {MARGIN - GAP, picture->y, CANVAS_LEFT + CANVAS_WIDTH - MARGIN + GAP,
                PROCESS_HEIGHT};
    svg_open_group(svg, "process", NULL);
    svg_rect(svg, band, "#e7ebf0", NULL);
    svg_text(svg, (Box){MARGIN, band.y, band.width - GAP, band.height}, bold, g_strchug(label));
    svg_close_group(svg);
    picture->y += PROCESS_HEIGHT;
}

static void draw_thread(Picture *picture, const Thread *thread)
{
    const Canvas *canvas = &picture->canvas;
    g_autofree char *id = thread->life > 1 ? g_strdup_printf("%d#%u", thread->tid, thread->life)
                                           : g_strdup_printf("%d", thread->tid);
    Box label = label_at(picture->y, 1, THREAD_HEIGHT), name = label;
    name.width -= svg_text_width(id) + GAP;
    svg_open_group(canvas->svg, "thread", NULL);
    svg_rect(canvas->svg, (Box){label.x, label.y, CANVAS_LEFT + CANVAS_WIDTH - label.x, 1},
             "#e7ebf0", NULL);
    svg_text(canvas->svg, name, plain, timeline_text(canvas->timeline, thread->name));
    svg_text(canvas->svg, label, (TextStyle){.colour = SVG_FAINT, .alignment = ALIGN_END}, id);
    canvas_states(canvas, thread, picture->y);
    svg_close_group(canvas->svg);
    picture->y += THREAD_HEIGHT;
}

/* `track` is the channel's first. */
static void draw_channel(Picture *picture, const Track *track)
{
    const Canvas *canvas = &picture->canvas;
    const Tracks *tracks = &picture->tracks;
    guint32 channel = track->channel;
    const char *provider = picture->selection->channels[channel].provider;
    const char *series =
        timeline_text(canvas->timeline, canvas->timeline->channels[channel].series);
    g_autofree char *name = g_strconcat(provider, *provider && *series ? ": " : "", series, NULL);
    Box label = label_at(picture->y, 2, LINE_HEIGHT);
    svg_open_group(canvas->svg, "channel", NULL);
    svg_text(canvas->svg, label, faint,
             *series && svg_text_width(name) > label.width ? series : name);
    for (; track < tracks->tracks + tracks->track_count && track->channel == channel; track++)
        picture->y += canvas_markers(canvas, tracks, track, picture->y);
    svg_close_group(canvas->svg);
    picture->y += GAP / 2;
}

/* For each thread, a list of the first tracks of its channels. */
static GSList **list_channels(const Tracks *tracks, const Timeline *timeline)
{
    GSList **by_thread = g_new0(GSList *, timeline->thread_count);
    for (gsize i = tracks->track_count; i-- > 0;) {
        const Track *track = &tracks->tracks[i];
        GSList **list = &by_thread[timeline->channels[track->channel].thread];
        if (i == 0 || track[-1].channel != track->channel)
            *list = g_slist_prepend(*list, (gpointer)track);
    }
    return by_thread;
}

static void draw_threads(Picture *picture)
{
    const Selection *selection = picture->selection;
    g_autofree GSList **by_thread = list_channels(&picture->tracks, selection->timeline);
    const Thread *previous = NULL;
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        g_autoptr(GSList) channels = by_thread[thread - selection->timeline->threads];
        /* A span can outlive the thread that entered it. */
        if (!channels && !selection_clip(selection, &(Interval){thread->start, thread->end}))
            continue;
        if (!previous || previous->process != thread->process)
            draw_process(picture, thread);
        draw_thread(picture, thread);
        for (const GSList *link = channels; link; link = link->next)
            draw_channel(picture, link->data);
        previous = thread;
    }
}

static char *format_share(const char *name, double percent)
{
    int permille = (int)((20 * percent + 1) / 2);
    return permille ? g_strdup_printf("%s %d.%d%%", name, permille / 10, permille % 10)
                    : g_strdup_printf("%s <0.1%%", name);
}

static void draw_legend(Picture *picture)
{
    GString *svg = picture->canvas.svg;
    g_autoptr(Table) states = report_states(picture->selection);
    double percents[STATES];
    gboolean has_any = FALSE;
    for (int state = 0; state < STATES; state++) {
        Cell cells[TABLE_MAX_COLUMNS];
        states->make_row(states, state, cells);
        percents[state] = cells[table_column(states, "percent")].real;
        has_any |= percents[state] > 0;
    }
    if (!has_any)
        return;

    svg_open_group(svg, "legend", NULL);
    svg_text(svg, label_at(picture->y, 0, LINE_HEIGHT), faint, "Share of thread time");
    for (int state = 0, x = CANVAS_LEFT; state < STATES; state++) {
        if (percents[state] <= 0)
            continue;
        g_autofree char *label = format_share(state_names[state], percents[state]);
        int width = svg_text_width(label);
        svg_rect(svg, (Box){x, picture->y + (LINE_HEIGHT - SWATCH) / 2, SWATCH, SWATCH},
                 svg_state_fills[state], NULL);
        svg_text(svg, (Box){x + SWATCH + GAP / 2, picture->y, width, LINE_HEIGHT}, plain, label);
        x += SWATCH + width + 2 * GAP;
    }
    svg_close_group(svg);
    picture->y += LINE_HEIGHT + GAP;
}

void export_svg(FILE *out, const Selection *selection)
{
    /* The height and the grid come first in the file, and are known only after the lanes. */
    g_autoptr(GString) back = g_string_new(NULL);
    g_autoptr(GString) front = g_string_new(NULL);
    Interval range = {selection->range.from, MAX(selection->range.to, selection->range.from + 1)};
    Picture picture = {selection, {front, selection->timeline, range}, .y = MARGIN};
    tracks_build(&picture.tracks, selection->timeline->markers, selection->timeline->channels,
                 selection->timeline->channel_count, is_of_channel, selection);

    draw_heading(&picture);
    draw_legend(&picture);
    int axis_top = picture.y;
    picture.y += LINE_HEIGHT + GAP / 2;
    draw_scenarios(&picture);
    draw_threads(&picture);
    draw_axis(&(Canvas){back, selection->timeline, range}, axis_top, picture.y);
    tracks_clear(&picture.tracks);

    int height = picture.y + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" version=\"1.1\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"%d\">\n"
            "%s<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height, SVG_FONT_SIZE, svg_definitions);
    fputs(back->str, out);
    fputs(front->str, out);
    fputs("</svg>\n", out);
}
