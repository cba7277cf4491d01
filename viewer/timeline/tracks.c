#include "tracks.h"

#include "bisect.h"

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

static void lay_out(Tracks *tracks, guint32 number, const Channel *channel, GArray *rows[ROWS],
                    MarkerFilter keep, const void *data)
{
    gint64 ends[ROWS] = {0};
    int depth = 0;
    for (guint32 i = channel->first_marker; i < channel->first_marker + channel->marker_count;
         i++) {
        const Marker *marker = &tracks->markers[i];
        if (marker->type == MARKER_COUNTER || (keep && !keep(marker, data)))
            continue;
        int row = marker_has_duration(marker) ? place_span(ends, depth, marker) : INSTANTS;
        depth = MAX(depth, row);
        g_array_append_val(rows[row], i);
    }
    for (int row = 0; row <= depth; row++) {
        Track track = {number, tracks->built[ORDER]->len, rows[row]->len, row != INSTANTS};
        if (track.count == 0)
            continue;
        g_array_append_val(tracks->built[TRACKS], track);
        g_array_append_vals(tracks->built[ORDER], rows[row]->data, track.count);
        g_array_set_size(rows[row], 0);
    }
}

static void count_ranks(Tracks *tracks)
{
    RankCounts running = {0};
    for (guint i = 0; i <= tracks->built[ORDER]->len; i++) {
        if (i % RANK_STEP == 0)
            g_array_append_val(tracks->built[RANKS], running);
        if (i < tracks->built[ORDER]->len)
            running.counts[rank_of(&tracks->markers[tracks->order[i]]) - 1]++;
    }
}

void tracks_build(Tracks *tracks, const Marker *markers, const Channel *channels,
                  gsize channel_count, MarkerFilter keep, const void *data)
{
    *tracks = (Tracks){.markers = markers};
    tracks->built[TRACKS] = g_array_new(FALSE, FALSE, sizeof(Track));
    tracks->built[ORDER] = g_array_new(FALSE, FALSE, sizeof(guint32));
    tracks->built[RANKS] = g_array_new(FALSE, FALSE, sizeof(RankCounts));

    GArray *rows[ROWS];
    for (int row = 0; row < ROWS; row++)
        rows[row] = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 i = 0; i < channel_count; i++)
        lay_out(tracks, i, &channels[i], rows, keep, data);
    for (int row = 0; row < ROWS; row++)
        g_array_unref(rows[row]);

    tracks->tracks = (const Track *)tracks->built[TRACKS]->data;
    tracks->track_count = tracks->built[TRACKS]->len;
    tracks->order = (const guint32 *)tracks->built[ORDER]->data;
    count_ranks(tracks);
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
    BISECT(low, high, middle, end_of(at(tracks, middle)) < time);
    return low;
}

/* The first block from `low` to `high` that holds the highest rank of those blocks. */
static guint32 find_best_block(const RankCounts *ranks, guint32 low, guint32 high)
{
    int rank = RANK_ALERT - 1;
    while (rank > 0 && ranks[high].counts[rank] == ranks[low].counts[rank])
        rank--;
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
    if (low >= high)
        return scan(tracks, from, to, at(tracks, from));
    guint32 block = find_best_block(tracks->ranks, low, high);
    const Marker *best = scan(tracks, from, low * RANK_STEP, at(tracks, from));
    best = scan(tracks, block * RANK_STEP, (block + 1) * RANK_STEP, best);
    return scan(tracks, high * RANK_STEP, to, best);
}

void tracks_cluster(const Tracks *tracks, const Track *track, Interval range, gint64 resolution,
                    GArray *clusters)
{
    guint32 end = track->first + track->count;
    guint32 position = find_end(tracks, track->first, end, range.from);
    while (position < end && at(tracks, position)->start <= range.to) {
        gint64 start = at(tracks, position)->start;
        guint32 next = MAX(find_end(tracks, position, end, start + resolution), position + 1);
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
