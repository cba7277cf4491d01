#include <string.h>

#include "libcvmarkers/module.h"
#include "tests/unit/suite.h"
#include "viewer/read/batch.h"
#include "viewer/record/lttng/apps/batch-tail.h"

enum { FIRST_ID = 1000, STAMP = 900000 };

typedef struct {
    guint32 units[64];
    guint32 size;
    GArray *ends; /* where each record ends */
} Sample;

static void put(Sample *sample, guint32 head, const void *rest, gsize bytes)
{
    sample->units[sample->size] = head;
    if (bytes)
        memcpy(&sample->units[sample->size + 1], rest, bytes);
    sample->size += 1 + (bytes + CV_UNIT - 1) / CV_UNIT;
    g_array_append_val(sample->ends, sample->size);
}

static void put_site(Sample *sample, guint32 name, enum cv_kind kind, char text)
{
    struct {
        guint32 style, category, series;
        char strings[8];
    } rest = {cv_style(kind, CV_IMPORTANCE_HIGH), 7, 1, {text, 0, 'g', 0, 'p', 0, 's', 0}};
    put(sample, cv_record_head(CV_RECORD_SITE, name, 1 + sizeof rest / CV_UNIT), &rest,
        sizeof rest);
}

static void put_time(Sample *sample, guint32 time)
{
    put(sample, time << CV_TYPE_BITS | CV_RECORD_TIME, &(guint32){0}, CV_UNIT);
}

static Sample make_sample(void)
{
    Sample sample = {.ends = g_array_new(FALSE, FALSE, sizeof(guint32))};
    put_site(&sample, 1, CV_KIND_SPAN, 'a');
    put_time(&sample, 100000);
    put(&sample, cv_record_head(CV_RECORD_MARK, 1, 5), NULL, 0);
    put_site(&sample, 2, CV_KIND_COUNTER, 'b');
    put(&sample, cv_record_head(CV_RECORD_VALUE, 2, 6), &(double){2.5}, sizeof(double));
    put_time(&sample, 200000);
    put(&sample, cv_record_head(CV_RECORD_LEAVE, 12, 7), NULL, 0);
    put(&sample, cv_record_head(CV_RECORD_FORMATTED, 1, 8), (guint32[]){3, 'x'},
        2 * sizeof(guint32));
    put(&sample, cv_record_head(CV_RECORD_FAR_LEAVE, 0, 9), &(guint64){77}, sizeof(guint64));
    return sample;
}

static void describe(void *text, const Event *event)
{
    const MarkerEvent *marker = &event->marker;
    if (event->type == EVENT_LOSS)
        g_string_append(text, "loss;");
    else if (event->type == EVENT_LEAVE)
        g_string_append_printf(text, "%d leave %d;", (int)event->time, (int)marker->span_id);
    else
        g_string_append_printf(text, "%d %s/%s/%s%s%s %d %g;", (int)event->time, marker->text,
                               marker->format, marker->guid, marker->provider, marker->series,
                               (int)marker->span_id, marker->value);
    ck_assert_int_le(event->time, STAMP);
}

static char *decode_after(GHashTable *seen, const guint32 *units, guint32 size, gint64 id,
                          guint32 skip)
{
    GString *text = g_string_new(NULL);
    Event batch = {
        .type = EVENT_BATCH, .time = STAMP, .batch = {1, 2, id, skip, {units, (size + 1) / 2}}};
    batch_decode(&batch, seen, describe, text);
    return g_string_free(text, FALSE);
}

static char *decode(const guint32 *units, guint32 size, gint64 id, guint32 skip)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return decode_after(seen, units, size, id, skip);
}

START_TEST(each_kind_of_record_is_decoded)
{
    Sample sample = make_sample();
    g_autofree char *text = decode(sample.units, sample.size, FIRST_ID, 0);
    ck_assert_str_eq(text, "100005 a//gps 1008 0;100006 b//gps 1015 2.5;200007 leave 1008;"
                           "200008 x/a/gps 1021 0;200009 leave 77;");
    g_array_unref(sample.ends);
}
END_TEST

START_TEST(a_tail_says_what_the_whole_batch_says_after_the_cut)
{
    Sample sample = make_sample();
    g_autofree BatchTail *tail = g_new0(BatchTail, 1);
    for (guint i = 0; i < sample.ends->len; i++) {
        guint32 cut = g_array_index(sample.ends, guint32, i);
        batch_tail_cut(tail, sample.units, cut, sample.size);
        g_autofree char *whole = decode(sample.units, sample.size, FIRST_ID, cut);
        g_autofree char *alone = decode(tail->units, tail->size, FIRST_ID + tail->dropped, 0);
        ck_assert_str_eq(alone, whole);
    }
    ck_assert_uint_eq(tail->size, CV_TIME_UNITS);
    g_array_unref(sample.ends);
}
END_TEST

START_TEST(what_both_the_thread_and_the_recorder_saved_counts_once)
{
    Sample sample = make_sample();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree BatchTail *tail = g_new0(BatchTail, 1);
    guint32 cut = 18;
    batch_tail_cut(tail, sample.units, cut, sample.size);
    g_autofree char *taken = decode_after(seen, sample.units, cut, FIRST_ID, 0);
    g_autofree char *sent = decode_after(seen, sample.units, sample.size, FIRST_ID, cut);
    g_autofree char *left =
        decode_after(seen, tail->units, tail->size, FIRST_ID + tail->dropped, 0);
    ck_assert_str_eq(taken, "100005 a//gps 1008 0;100006 b//gps 1015 2.5;");
    ck_assert_str_eq(sent, "200007 leave 1008;200008 x/a/gps 1021 0;200009 leave 77;");
    ck_assert_str_eq(left, "");
    g_array_unref(sample.ends);
}
END_TEST

START_TEST(damage_ends_a_batch_with_a_loss)
{
    Sample sample = make_sample();
    g_autofree char *cut = decode(sample.units, 16, FIRST_ID, 0);
    ck_assert_str_eq(cut, "100005 a//gps 1008 0;loss;");
    g_autofree char *siteless = decode(sample.units + 6, sample.size - 6, FIRST_ID, 0);
    ck_assert_str_eq(siteless, "loss;");

    g_autofree BatchTail *tail = g_new0(BatchTail, 1);
    for (guint32 bit = 0; bit < sample.size * 32; bit++) {
        Sample damaged = sample;
        damaged.units[bit / 32] ^= 1U << bit % 32;
        g_free(decode(damaged.units, damaged.size, FIRST_ID, 0));
        batch_tail_cut(tail, damaged.units, 15, damaged.size);
        ck_assert_uint_le(tail->size, damaged.size + 1);
    }
    g_array_unref(sample.ends);
}
END_TEST

TESTS(each_kind_of_record_is_decoded, a_tail_says_what_the_whole_batch_says_after_the_cut,
      what_both_the_thread_and_the_recorder_saved_counts_once, damage_ends_a_batch_with_a_loss)
