#include "batch.h"

#include <string.h>

#include "libcvmarkers/batch-format.h"
#include "libcvmarkers/module.h"

static const MarkerType types[CV_KINDS] = {
    [CV_KIND_SPAN] = MARKER_SPAN,         [CV_KIND_FLAG] = MARKER_FLAG,
    [CV_KIND_MESSAGE] = MARKER_MESSAGE,   [CV_KIND_ALERT] = MARKER_ALERT,
    [CV_KIND_SCENARIO] = MARKER_SCENARIO, [CV_KIND_COUNTER] = MARKER_COUNTER,
    [CV_KIND_FLOW] = MARKER_FLOW,
};

typedef struct {
    const Event *batch;
    GArray *sites;                 /* of MarkerEvent */
    guint16 places[CV_REFERENCES]; /* by reference: one more than the index in `sites`, or 0 */
    guint64 id;                    /* of the record at hand */
    gint64 time;                   /* of the last time record; -1 before the first */
    Event event;
} Decoder;

static gboolean read_site(Decoder *decoder, const guint32 *record, guint32 size)
{
    const struct cv_site *site = (const struct cv_site *)record;
    const char *end = (const char *)(record + size);
    if ((gsize)size * CV_UNIT <= sizeof *site || site->style >= CV_KINDS * CV_IMPORTANCES)
        return FALSE;
    MarkerEvent marker = {.type = types[site->style / CV_IMPORTANCES],
                          .importance = (int)(site->style % CV_IMPORTANCES) + 1,
                          .pid = decoder->batch->batch.pid,
                          .tid = decoder->batch->batch.tid,
                          .pid_ns = decoder->batch->batch.pid_ns,
                          .category = site->category,
                          .format = ""};
    const char **strings[] = {&marker.text, &marker.guid, &marker.provider, &marker.series};
    const char *next = site->strings;
    for (gsize i = 0; i < G_N_ELEMENTS(strings); i++) {
        *strings[i] = next;
        next = memchr(next, '\0', end - next);
        if (!next)
            return FALSE;
        next++;
    }
    g_array_append_val(decoder->sites, marker);
    decoder->places[cv_record_reference(*record)] = decoder->sites->len;
    return TRUE;
}

static gboolean read_mark(Decoder *decoder, const guint32 *record, guint32 size)
{
    guint place = decoder->places[cv_record_reference(*record)];
    if (!place)
        return FALSE;
    MarkerEvent *marker = &decoder->event.marker;
    decoder->event.type = EVENT_MARKER;
    *marker = g_array_index(decoder->sites, MarkerEvent, place - 1);
    marker->span_id = (gint64)decoder->id;
    if (cv_record_type(*record) == CV_RECORD_VALUE)
        memcpy(&marker->value, record + 1, sizeof marker->value);
    if (cv_record_type(*record) != CV_RECORD_FORMATTED)
        return TRUE;
    marker->format = marker->text;
    marker->text = (const char *)(record + 2);
    return ((const char *)(record + size))[-1] == '\0';
}

static void read_leave(Decoder *decoder, const guint32 *record)
{
    guint64 id = decoder->id - cv_record_reference(*record);
    if (cv_record_type(*record) == CV_RECORD_FAR_LEAVE)
        memcpy(&id, record + 1, sizeof id);
    const BatchEvent *batch = &decoder->batch->batch;
    decoder->event.type = EVENT_LEAVE;
    decoder->event.marker = (MarkerEvent){
        .pid = batch->pid, .tid = batch->tid, .pid_ns = batch->pid_ns, .span_id = (gint64)id};
}

static gboolean read_record(Decoder *decoder, const guint32 *record, guint32 size)
{
    enum cv_record_type type = cv_record_type(*record);
    if (type == CV_RECORD_TIME)
        decoder->time = (gint64)(((guint64)record[1] << 32 | record[0]) >> CV_TYPE_BITS);
    if (!cv_record_is_event(*record))
        return type != CV_RECORD_SITE || read_site(decoder, record, size);

    /* No marker is later than its batch, so damage cannot stretch the recording. */
    decoder->event.time = MIN(decoder->time + cv_record_number(*record), decoder->batch->time);
    if (decoder->time < 0)
        return FALSE;
    if (cv_record_is_mark(*record))
        return read_mark(decoder, record, size);
    read_leave(decoder, record);
    return TRUE;
}

static gboolean read_records(const Event *batch, GHashTable *seen,
                             void (*take)(void *data, const Event *event), void *data)
{
    const Words *words = &batch->batch.words;
    if (words->count > CV_REFERENCES / 2)
        return FALSE;
    /* The copy is aligned, which a trace's bytes are not. */
    g_autofree guint32 *units = g_memdup2(words->data, words->count * sizeof(guint64));
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(MarkerEvent));
    Decoder decoder = {.batch = batch,
                       .sites = sites,
                       .time = -1,
                       .event = {.cpu = -1, .is_foreign = batch->is_foreign}};
    gboolean is_new = FALSE;
    for (guint32 at = 0, end = words->count * 2, size; at < end; at += size) {
        decoder.id = (guint64)batch->batch.span_id + at;
        size = cv_record_size(units, at, end);
        if (!size || !read_record(&decoder, units + at, size))
            return FALSE;
        if (!cv_record_is_event(units[at]) || at < batch->batch.skip)
            continue;
        is_new = is_new || g_hash_table_add(seen, GSIZE_TO_POINTER(decoder.id));
        if (!is_new)
            break;
        take(data, &decoder.event);
    }
    return TRUE;
}

void batch_decode(const Event *batch, GHashTable *seen,
                  void (*take)(void *data, const Event *event), void *data)
{
    if (!read_records(batch, seen, take, data))
        take(data, &(Event){.type = EVENT_LOSS,
                            .cpu = -1,
                            .time = batch->time,
                            .loss = {LOSS_MARKERS, batch->time, 1, .is_uncounted = TRUE}});
}
