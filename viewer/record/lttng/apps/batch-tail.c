#include "batch-tail.h"

#include <string.h>

static void append(BatchTail *tail, const guint32 *units, guint32 size)
{
    memcpy(tail->units + tail->size, units, (gsize)size * CV_UNIT);
    tail->size += size;
}

/* Damaged records are copied as they are, for the reader to count. */
void batch_tail_cut(BatchTail *tail, const guint32 *units, guint32 from, guint32 end)
{
    bool is_needed[CV_REFERENCES] = {0};
    for (guint32 at = from, size; at < end && (size = cv_record_size(units, at, end)); at += size)
        is_needed[cv_record_reference(units[at])] |= cv_record_is_mark(units[at]);

    const guint32 *time = NULL;
    tail->size = 0;
    for (guint32 at = 0, size; at < from && (size = cv_record_size(units, at, from)); at += size) {
        enum cv_record_type type = cv_record_type(units[at]);
        if (type == CV_RECORD_TIME)
            time = units + at;
        else if (type == CV_RECORD_SITE && is_needed[cv_record_reference(units[at])])
            append(tail, units + at, size);
    }
    if (time)
        append(tail, time, CV_TIME_UNITS);
    tail->dropped = from - tail->size;
    append(tail, units + from, end - from);
    append(tail, &(guint32){CV_RECORD_PADDING}, tail->size % 2);
}
