#include "timeline.h"

#include "index-file.h"
#include "totals.h"

#define COLUMN(member, section, count)                                                             \
    timeline->member = index_file_section(file, section, sizeof *timeline->member, count)

Timeline *timeline_open(const char *index_path, const char *fingerprint, GError **error)
{
    GMappedFile *file = index_file_open(index_path, fingerprint, error);
    if (!file)
        return NULL;
    Timeline *timeline = g_new0(Timeline, 1);
    timeline->file = file;
    COLUMN(facts, SECTION_FACTS, NULL);
    COLUMN(strings, SECTION_STRINGS, NULL);
    COLUMN(warnings, SECTION_WARNINGS, &timeline->warning_count);
    COLUMN(threads, SECTION_THREADS, &timeline->thread_count);
    COLUMN(segment_starts, SECTION_SEGMENT_STARTS, NULL);
    COLUMN(segments, SECTION_SEGMENTS, NULL);
    COLUMN(summaries, SECTION_SUMMARIES, NULL);
    COLUMN(providers, SECTION_PROVIDERS, &timeline->provider_count);
    COLUMN(channels, SECTION_CHANNELS, &timeline->channel_count);
    COLUMN(markers, SECTION_MARKERS, &timeline->marker_count);
    COLUMN(tracks.tracks, SECTION_TRACKS, &timeline->tracks.track_count);
    COLUMN(tracks.order, SECTION_TRACK_ORDER, NULL);
    COLUMN(tracks.ranks, SECTION_TRACK_RANKS, NULL);
    timeline->tracks.markers = timeline->markers;
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (timeline)
        g_mapped_file_unref(timeline->file);
    g_free(timeline);
}

guint64 timeline_find_segment(const Timeline *timeline, const Thread *thread, gint64 time)
{
    guint64 low = thread->first_segment, high = low + thread->segment_count;
    while (low < high) {
        guint64 middle = low + (high - low) / 2;
        if (timeline_segment_time(timeline, thread, middle).to <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
