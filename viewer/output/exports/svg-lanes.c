/*
 * The size of a lane is bound by its width. States are drawn by the column of pixels, and markers
 * that would touch are joined.
 */
#include "svg-lanes.h"

#include <string.h>

#include "viewer/timeline/totals.h"

enum { BAR_HEIGHT = 20, SPAN_ROW_HEIGHT = 18, INSTANT_ROW_HEIGHT = 24 };
enum { NARROWEST_SPAN = 4, NARROWEST_TIP = 4, OPEN_END_WIDTH = 8, PADDING = 4 };

const char *const svg_state_fills[STATES] = {
    [STATE_EXECUTION] = "#12b268",
    [STATE_SYNCHRONIZATION] = "#b82539",
    [STATE_IO] = "#8957b0",
    [STATE_SLEEP] = "#6e9bff",
    [STATE_MEMORY] = "#ee9420",
    [STATE_PREEMPTION] = "#f8e23c",
    [STATE_UI] = "#86801f",
    [STATE_BLOCKED] = "#aab3b7",
    [STATE_UNKNOWN] = "url(#hatching)",
};

const char svg_definitions[] =
    "<defs><pattern id=\"hatching\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
    "<path d=\"M0 6l6-6M-1 1l2-2M5 7l2-2\" stroke=\"#8a94a1\"/></pattern></defs>\n";

static gint64 canvas_length(const Canvas *canvas)
{
    return canvas->range.to - canvas->range.from;
}

int canvas_x(const Canvas *canvas, gint64 time)
{
    gint64 offset = CLAMP(time, canvas->range.from, canvas->range.to) - canvas->range.from;
    return CANVAS_LEFT + (int)((double)offset * CANVAS_WIDTH / (double)canvas_length(canvas));
}

/* In two parts, so that no product overflows. */
static gint64 column_start(const Canvas *canvas, int column)
{
    gint64 length = canvas_length(canvas);
    return canvas->range.from + length / CANVAS_WIDTH * column +
           length % CANVAS_WIDTH * column / CANVAS_WIDTH;
}

/* A column of pixels: filled by one segment, or a stack of the states in it. */
typedef struct {
    const Segment *segment;
    int heights[STATES];
} Column;

/* Every state that occurs gets a pixel, taken from the longest, so that a brief wake-up shows. */
static void stack_states(Column *column, const Totals *totals)
{
    gint64 all = 0;
    int longest = 0, used = 0;
    for (int state = 0; state < STATES; state++) {
        all += totals->ns[state];
        longest = totals->ns[state] > totals->ns[longest] ? state : longest;
    }
    if (all <= 0)
        return;
    for (int state = 0; state < STATES; state++) {
        if (state == longest || totals->ns[state] <= 0)
            continue;
        column->heights[state] = (int)MAX((totals->ns[state] * BAR_HEIGHT + all / 2) / all, 1);
        used += column->heights[state];
    }
    column->heights[longest] = MAX(BAR_HEIGHT - used, 1);
}

static Column read_column(const Canvas *canvas, const Thread *thread, int number)
{
    Column column = {0};
    gint64 start = column_start(canvas, number);
    Interval time = {start, MAX(column_start(canvas, number + 1), start + 1)};
    guint64 index = timeline_find_segment(canvas->timeline, thread, time.from);
    if (index == thread->first_segment + thread->segment_count)
        return column;
    Interval first = timeline_segment_time(canvas->timeline, thread, index);
    if (first.from <= time.from && first.to >= time.to) {
        column.segment = &canvas->timeline->segments[index];
    } else if (first.from < time.to) {
        Totals totals = totals_between(canvas->timeline, thread, time);
        stack_states(&column, &totals);
    }
    return column;
}

static gboolean columns_are_equal(const Column *a, const Column *b)
{
    return a->segment == b->segment && memcmp(a->heights, b->heights, sizeof a->heights) == 0;
}

static void draw_segment(const Canvas *canvas, const Thread *thread, const Segment *segment,
                         Box box)
{
    const Timeline *timeline = canvas->timeline;
    Interval time = timeline_segment_time(timeline, thread, segment - timeline->segments);
    const char *api = timeline_text(timeline, timeline->sites[segment->site].api);
    g_autofree char *duration = svg_format_duration(time.to - time.from);
    g_autofree char *tip =
        g_strdup_printf("%s, %s%s%s", state_names[segment->state], duration, *api ? ", " : "", api);
    svg_rect(canvas->svg, box, svg_state_fills[segment->state],
             box.width >= NARROWEST_TIP ? tip : NULL);
}

static void add_stack(GString *paths[STATES], const Column *column, Box box)
{
    int y = box.y + box.height;
    for (int state = 0; state < STATES; state++) {
        int height = column->heights[state];
        y -= height;
        if (height > 0)
            g_string_append_printf(paths[state], "M%d %dh%dv%dh-%dz", box.x, y, box.width, height,
                                   box.width);
    }
}

void canvas_states(const Canvas *canvas, const Thread *thread, int top)
{
    /* A part of a path takes a quarter of the bytes of a rectangle. */
    GString *paths[STATES];
    for (int state = 0; state < STATES; state++)
        paths[state] = g_string_new(NULL);

    Column run = read_column(canvas, thread, 0);
    for (int first = 0, next = 1; next <= CANVAS_WIDTH; next++) {
        Column column = next < CANVAS_WIDTH ? read_column(canvas, thread, next) : (Column){0};
        if (columns_are_equal(&run, &column))
            continue;
        Box box = {CANVAS_LEFT + first, top + (THREAD_HEIGHT - BAR_HEIGHT) / 2, next - first,
                   BAR_HEIGHT};
        if (run.segment)
            draw_segment(canvas, thread, run.segment, box);
        else
            add_stack(paths, &run, box);
        run = column;
        first = next;
    }

    for (int state = 0; state < STATES; state++) {
        if (paths[state]->len > 0)
            g_string_append_printf(canvas->svg, "<path fill=\"%s\" d=\"%s\"/>\n",
                                   svg_state_fills[state], paths[state]->str);
        g_string_free(paths[state], TRUE);
    }
}

/* The page's colours. None of the categories is red, and white text is legible on each. */
static const char *marker_colour(const Marker *marker)
{
    static const char *const categories[] = {"#2f6fc1", "#9a6326", "#14808c", "#7a4fb5",
                                             "#4f7a28", "#b0418f", "#52627a", "#857417"};
    int count = G_N_ELEMENTS(categories);
    if (marker->type == MARKER_ALERT)
        return "#e01b24";
    return categories[(marker->category % count + count) % count];
}

static int glyph_size(const Marker *marker)
{
    return 3 + 3 * CLAMP(marker->importance, CV_IMPORTANCE_LOW, CV_IMPORTANCE_CRITICAL);
}

static int cluster_width(const Canvas *canvas, const Cluster *cluster)
{
    return canvas_x(canvas, cluster->time.to) - canvas_x(canvas, cluster->time.from);
}

/* Spans overlap only in the last row of a channel. */
static gboolean spans_touch(const Canvas *canvas, const Cluster *run, const Cluster *next)
{
    if (next->time.from < run->time.to)
        return TRUE;
    return (run->count > 1 || cluster_width(canvas, run) < NARROWEST_SPAN) &&
           (next->count > 1 || cluster_width(canvas, next) < NARROWEST_SPAN) &&
           canvas_x(canvas, next->time.from) - canvas_x(canvas, run->time.to) <= 1;
}

/* A glyph needs room for its count too. */
static gboolean instants_touch(const Canvas *canvas, const Cluster *run, const Cluster *next)
{
    g_autofree char *count = g_strdup_printf("(%u)", run->count);
    int needed = glyph_size(run->marker) + PADDING + (run->count > 1 ? svg_text_width(count) : 0);
    return canvas_x(canvas, next->time.from) - canvas_x(canvas, run->time.from) < needed + PADDING;
}

static gboolean outranks(const Marker *a, const Marker *b)
{
    return b->type != MARKER_ALERT && (a->type == MARKER_ALERT || a->importance > b->importance);
}

static GArray *join_clusters(const Canvas *canvas, const Tracks *tracks, const Track *track)
{
    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    tracks_cluster(tracks, track, canvas->range,
                   (Resolution){.step = canvas_length(canvas) / CANVAS_WIDTH}, clusters);
    guint kept = MIN(clusters->len, 1);
    for (guint i = 1; i < clusters->len; i++) {
        Cluster *run = &g_array_index(clusters, Cluster, kept - 1);
        const Cluster *next = &g_array_index(clusters, Cluster, i);
        if ((track->has_spans ? spans_touch : instants_touch)(canvas, run, next)) {
            run->time.to = MAX(run->time.to, next->time.to);
            run->count += next->count;
            run->marker = outranks(next->marker, run->marker) ? next->marker : run->marker;
        } else {
            g_array_index(clusters, Cluster, kept++) = *next;
        }
    }
    return g_array_set_size(clusters, kept);
}

static char *cluster_label(const Canvas *canvas, const Cluster *cluster)
{
    const char *text = timeline_text(canvas->timeline, cluster->marker->text);
    return cluster->count > 1 ? g_strdup_printf("(%u) %s", cluster->count, text) : g_strdup(text);
}

static void open_marker(const Canvas *canvas, const Cluster *cluster)
{
    const Marker *marker = cluster->marker;
    g_autofree char *label = cluster_label(canvas, cluster);
    g_autofree char *duration = svg_format_duration(marker->duration);
    g_autofree char *tip = NULL;
    if (cluster->count == 1 && marker_has_duration(marker))
        tip = g_strdup_printf("%s, %s%s", label, marker->is_open ? "never left" : duration,
                              marker->is_cut ? ", start overwritten" : "");
    svg_open_group(canvas->svg, marker_type_names[marker->type], tip ? tip : label);
}

/* A count is shown whole or not at all: its first digits would read as another number. */
static void draw_label(const Canvas *canvas, const Cluster *cluster, Box box, const char *colour)
{
    g_autofree char *label = cluster_label(canvas, cluster);
    g_autofree char *count = g_strdup_printf("(%u)", cluster->count);
    int spare = box.width - svg_text_width(count);
    if (cluster->count == 1 || spare >= 3 * SVG_FONT_SIZE)
        svg_text(canvas->svg, box, (TextStyle){.colour = colour}, label);
    else if (spare >= 0)
        svg_text(canvas->svg, box, (TextStyle){.colour = colour}, count);
}

static void draw_span(const Canvas *canvas, const Cluster *cluster, int top)
{
    const char *colour = marker_colour(cluster->marker);
    int width = cluster_width(canvas, cluster);
    /* The last pixel stays white, to part it from the next span. */
    Box box = {canvas_x(canvas, cluster->time.from), top + 1, MAX(width - 1, 1),
               SPAN_ROW_HEIGHT - 2};
    svg_rect(canvas->svg, box, colour, NULL);
    if (cluster->marker->is_open)
        g_string_append_printf(canvas->svg, "<path fill=\"%s\" d=\"M%d %dl%d %dl-%d %dz\"/>",
                               colour, box.x + box.width, box.y, OPEN_END_WIDTH, box.height / 2,
                               OPEN_END_WIDTH, box.height / 2);
    draw_label(canvas, cluster, (Box){box.x + PADDING, box.y, box.width - PADDING - 1, box.height},
               "#fff");
}

/* A flag is a pennant on a pole, and a message a dot on one. A foot spans what was joined. */
static void draw_instant(const Canvas *canvas, const Cluster *cluster, int top, int limit)
{
    enum { POLE = 6 };
    const char *colour = marker_colour(cluster->marker);
    int size = glyph_size(cluster->marker), x = canvas_x(canvas, cluster->time.from);
    int bottom = top + INSTANT_ROW_HEIGHT - 1, y = bottom - size - POLE;
    svg_rect(canvas->svg, (Box){x, y, 1, size + POLE}, colour, NULL);
    if (cluster->count > 1)
        svg_rect(canvas->svg, (Box){x, bottom - 2, cluster_width(canvas, cluster) + 1, 2}, colour,
                 NULL);
    if (cluster->marker->type == MARKER_MESSAGE)
        g_string_append_printf(canvas->svg, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"%s\"/>",
                               x + size / 2 + 1, y + size / 2, size / 2, colour);
    else
        g_string_append_printf(canvas->svg, "<path fill=\"%s\" d=\"M%d %dh%dl%d %dL%d %dH%dz\"/>",
                               colour, x, y, size * 2 / 3, size / 3 + 1, size / 2, x + size * 2 / 3,
                               y + size, x);
    int left = x + size + PADDING;
    draw_label(canvas, cluster, (Box){left, top, limit - left, INSTANT_ROW_HEIGHT}, SVG_INK);
}

int canvas_markers(const Canvas *canvas, const Tracks *tracks, const Track *track, int top)
{
    g_autoptr(GArray) clusters = join_clusters(canvas, tracks, track);
    for (guint i = 0; i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        int limit = i + 1 < clusters->len ? canvas_x(canvas, cluster[1].time.from) - PADDING
                                          : CANVAS_LEFT + CANVAS_WIDTH + CANVAS_OVERHANG;
        open_marker(canvas, cluster);
        if (track->has_spans)
            draw_span(canvas, cluster, top);
        else
            draw_instant(canvas, cluster, top, limit);
        svg_close_group(canvas->svg);
    }
    return track->has_spans ? SPAN_ROW_HEIGHT : INSTANT_ROW_HEIGHT;
}
