/* An input is the words of a batch. It is merged twice, as from two threads. */
#include "viewer/read/batch.h"
#include "tests/fuzz/fuzz.h"
#include "viewer/timeline/merge/merge.h"

typedef struct {
    const Merge *merge;
    gsize marks, markers; /* that are decoded, and that the merge puts out */
    gboolean has_loss;
} Tally;

/* The batches' time is after any that a machine's clock gives. */
#define LATEST (G_GINT64_CONSTANT(1) << 60)

static void check_event(void *data, const Event *event)
{
    Tally *tally = data;
    g_assert_false(tally->has_loss);
    g_assert_true(event->time >= 0 && event->time <= LATEST);
    tally->has_loss = event->type == EVENT_LOSS;
    tally->marks += event->type == EVENT_MARKER;
}

static void check_marker(void *data, const Marker *marker, guint32 ordinal)
{
    Tally *tally = data;
    tally->markers++;
    g_assert_true(marker->type < MARKER_TYPES && marker->start >= 0 && marker->duration >= 0);
    g_assert_cmpint(marker->start + marker->duration, <=, tally->merge->now);
    g_assert_cmpuint(ordinal, <,
                     g_array_index(tally->merge->channels, Channel, marker->channel).marker_count);
    g_assert_true(g_utf8_validate(string_pool_get(&tally->merge->strings, marker->text), -1, NULL));
}

static void ignore_segment(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const Task *task,
                           G_GNUC_UNUSED Interval time, G_GNUC_UNUSED const Segment *segment)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Tally tally = {0};
    Merge *merge = merge_new(&(MergeOutput){ignore_segment, check_marker, .data = &tally});
    tally.merge = merge;
    merge_add(merge, &(Event){EVENT_START, .task = {.pid = 1}});
    for (gint64 tid = 1; tid <= 2; tid++) {
        Event batch = {EVENT_BATCH, .time = LATEST,
                       .batch = {1, tid, tid << 32, .words = {data, size / sizeof(guint64)}}};
        tally.has_loss = FALSE;
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        batch_decode(&batch, seen, check_event, &tally);
        merge_add(merge, &batch);
    }
    merge_finish(merge);
    g_assert_cmpuint(tally.markers, ==, tally.marks);
    merge_free(merge);
    return 0;
}
