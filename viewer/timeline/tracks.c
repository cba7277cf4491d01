#include "tracks.h"

#include "bisect.h"
#include "viewer/timeline/index/workers.h"

enum { TRACKS, ORDER, RANKS };
enum { INSTANTS = 0, ROWS = 1 + MAX_SPAN_TRACKS };

static int rank_of(const Marker *marker)
{
    return marker->type == MARKER_ALERT ? RANK_ALERT : CLAMP(marker->importance, 1, RANK_ALERT - 1);
}

/* A span goes below the deepest one that holds it, into the first row that is free. */
static int place_span(gint64 ends[ROWS], int depth, const Marker *span)
{
    gint64 end = span->start + span->duration;
    int row = depth;
    while (row > INSTANTS && (ends[row] <= span->start || ends[row] < end))
        row--;
    for (row++; row < ROWS - 1 && ends[row] > span->start;)
        row++;
    row = MIN(row, ROWS - 1);
    ends[row] = MAX(ends[row], end);
    return row;
}

/* A marker's place is one byte, so that only the first pass has to read the markers themselves. */
enum { LEFT_OUT = ROWS * RANK_ALERT };

typedef struct {
    const Marker *markers;
    const Channel *channels;
    MarkerFilter keep;
    const void *data;
    guint8 *places; /* by marker: its row × RANK_ALERT + its rank - 1, or LEFT_OUT */
    guint8 *ranks;  /* by position in the order, each less 1 */
} Layout;

static void place_channel(gsize number, void *data)
{
    const Layout layout = *(Layout *)data;
    guint32 first = layout.channels[number].first_marker,
            end = first + layout.channels[number].marker_count;
    gint64 ends[ROWS] = {0};
    int depth = 0;
    for (guint32 i = first; i < end; i++) {
        const Marker *marker = &layout.markers[i];
        if (marker->type == MARKER_COUNTER || (layout.keep && !layout.keep(marker, layout.data))) {
            layout.places[i] = LEFT_OUT;
            continue;
        }
        int row = marker_has_duration(marker) ? place_span(ends, depth, marker) : INSTANTS;
        depth = MAX(depth, row);
        layout.places[i] = row * RANK_ALERT + rank_of(marker) - 1;
    }
}

/* Returns the position that follows the channel's. */
static guint32 add_tracks(Tracks *tracks, Layout layout, guint32 number, guint32 position)
{
    guint32 first = layout.channels[number].first_marker,
            end = first + layout.channels[number].marker_count;
    guint32 counts[ROWS + 1] = {0}, next[ROWS], *order = (guint32 *)tracks->built[ORDER]->data;
    for (guint32 i = first; i < end; i++)
        counts[layout.places[i] / RANK_ALERT]++;
    for (int row = 0; row < ROWS; position += counts[row++]) {
        next[row] = position;
        if (counts[row] > 0)
            g_array_append_vals(tracks->built[TRACKS],
                                &(Track){number, position, counts[row], row != INSTANTS}, 1);
    }
    for (guint32 i = first; i < end; i++) {
        guint8 place = layout.places[i];
        if (place == LEFT_OUT)
            continue;
        guint32 at = next[place / RANK_ALERT]++;
        order[at] = i;
        layout.ranks[at] = place % RANK_ALERT;
    }
    return position;
}

static void count_ranks(GArray *totals, const guint8 *ranks, guint32 count)
{
    enum { BITS = 8 };
    G_STATIC_ASSERT(RANK_STEP < 1 << BITS && RANK_ALERT * BITS <= 64);
    RankCounts running = {0};
    g_array_append_val(totals, running);
    for (guint32 first = 0; count - first >= RANK_STEP; first += RANK_STEP) {
        guint64 packed = 0;
        for (guint32 i = first; i < first + RANK_STEP; i++)
            packed += (guint64)1 << BITS * ranks[i];
        for (int rank = 0; rank < RANK_ALERT; rank++)
            running.counts[rank] += (guint8)(packed >> BITS * rank);
        g_array_append_val(totals, running);
    }
}

void tracks_build(Tracks *tracks, const Marker *markers, const Channel *channels,
                  gsize channel_count, MarkerFilter keep, const void *data)
{
    guint32 count = 0, kept = 0;
    for (gsize i = 0; i < channel_count; i++)
        count = MAX(count, channels[i].first_marker + channels[i].marker_count);
    *tracks = (Tracks){.markers = markers};
    tracks->built[TRACKS] = g_array_new(FALSE, FALSE, sizeof(Track));
    tracks->built[ORDER] = g_array_sized_new(FALSE, FALSE, sizeof(guint32), count);
    tracks->built[RANKS] = g_array_new(FALSE, FALSE, sizeof(RankCounts));

    g_autofree guint8 *places = g_malloc(count), *ranks = g_malloc(count);
    Layout layout = {markers, channels, keep, data, places, ranks};
    workers_run(channel_count, place_channel, &layout);
    g_array_set_size(tracks->built[ORDER], count);
    for (guint32 i = 0; i < channel_count; i++)
        kept = add_tracks(tracks, layout, i, kept);
    g_array_set_size(tracks->built[ORDER], kept);
    count_ranks(tracks->built[RANKS], ranks, kept);

    tracks->tracks = (const Track *)tracks->built[TRACKS]->data;
    tracks->track_count = tracks->built[TRACKS]->len;
    tracks->order = (const guint32 *)tracks->built[ORDER]->data;
    tracks->ranks = (const RankCounts *)tracks->built[RANKS]->data;
}

void tracks_clear(Tracks *tracks)
{
    for (gsize i = 0; i < G_N_ELEMENTS(tracks->built); i++)
        g_clear_pointer(&tracks->built[i], g_array_unref);
}

static const Marker *at(const Tracks *tracks, guint32 position)
{
    return &tracks->markers[tracks->order[position]];
}

static gint64 end_of(const Marker *marker)
{
    return marker->start + (marker_has_duration(marker) ? marker->duration : 0);
}

/* The first position from `low` to `high` whose marker ends at `time` or later. */
static guint32 find_end(const Tracks *tracks, guint32 low, guint32 high, gint64 time)
{
    GALLOP(low, high, middle, end_of(at(tracks, middle)) < time);
    return low;
}

/* The highest in the blocks from `low` to `high`. */
static int find_best_rank(const RankCounts *ranks, guint32 low, guint32 high)
{
    int rank = RANK_ALERT;
    while (rank > 1 && ranks[high].counts[rank - 1] == ranks[low].counts[rank - 1])
        rank--;
    return rank;
}

/* The first block from `low` to `high` that holds the highest rank of those blocks. */
static guint32 find_best_block(const RankCounts *ranks, guint32 low, guint32 high)
{
    int rank = find_best_rank(ranks, low, high) - 1;
    guint32 before = ranks[low].counts[rank];
    while (high - low > 1) {
        guint32 middle = low + (high - low) / 2;
        *(ranks[middle].counts[rank] == before ? &low : &high) = middle;
    }
    return low;
}

static const Marker *scan(const Tracks *tracks, guint32 from, guint32 to, const Marker *best)
{
    for (; from < to; from++)
        if (rank_of(at(tracks, from)) > rank_of(best))
            best = at(tracks, from);
    return best;
}

static const Marker *find_best(const Tracks *tracks, guint32 from, guint32 to)
{
    guint32 low = from / RANK_STEP + 1, high = to / RANK_STEP;
    /*
     * Usually no nearby marker outranks the first. The last block has no counts until it is full.
     */
    const Track *last = &tracks->tracks[tracks->track_count - 1];
    if (high < (last->first + last->count) / RANK_STEP &&
        rank_of(at(tracks, from)) == find_best_rank(tracks->ranks, low - 1, high + 1))
        return at(tracks, from);
    if (low >= high)
        return scan(tracks, from, to, at(tracks, from));
    guint32 block = find_best_block(tracks->ranks, low, high);
    const Marker *best = scan(tracks, from, low * RANK_STEP, at(tracks, from));
    best = scan(tracks, block * RANK_STEP, (block + 1) * RANK_STEP, best);
    return scan(tracks, high * RANK_STEP, to, best);
}

void tracks_cluster(const Tracks *tracks, const Track *track, Interval range, Resolution resolution,
                    GArray *clusters)
{
    guint32 end = track->first + track->count;
    guint32 position = find_end(tracks, track->first, end, range.from);
    while (position < end && at(tracks, position)->start <= range.to) {
        gint64 start = at(tracks, position)->start;
        guint32 next =
            MAX(find_end(tracks, position, end, resolution_reach(resolution, start)), position + 1);
        Cluster cluster = {{start, end_of(at(tracks, next - 1))},
                           next - position,
                           find_best(tracks, position, next)};
        g_array_append_val(clusters, cluster);
        position = next;
    }
}

void tracks_find_open(const Tracks *tracks, gint64 time, GPtrArray *spans)
{
    int depth = 0;
    for (gsize i = 0; i < tracks->track_count; i++) {
        const Track *track = &tracks->tracks[i];
        if (i > 0 && track->channel != track[-1].channel)
            depth = 0;
        if (!track->has_spans)
            continue;
        /* The spans that share the last track overlap, so their ends are in no order. */
        guint32 end = track->first + track->count;
        guint32 position = ++depth < MAX_SPAN_TRACKS ? find_end(tracks, track->first, end, time + 1)
                                                     : track->first;
        for (; position < end && at(tracks, position)->start <= time; position++)
            if (end_of(at(tracks, position)) > time)
                g_ptr_array_add(spans, (void *)at(tracks, position));
    }
}
