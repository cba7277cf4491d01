/* Sub-buffers with holes. Each is drawn as a text, in which a letter is an event of that thread. */
#include <string.h>

#include "tests/unit/suite.h"
#include "viewer/record/lttng/buffers/packet-repair.h"

#define INTEGER(bits, name)                                                                        \
    "\t\tinteger { size = " #bits "; align = 8; signed = 0; encoding = none; base = 10; } " name   \
    ";\n"
#define STRING(name) "\t\tstring " name ";\n"
#define DOUBLE(name) "\t\tfloating_point { exp_dig = 11; mant_dig = 53; align = 8; } " name ";\n"
#define THREAD INTEGER(32, "_pid") INTEGER(32, "_tid")
#define EVENT(name, id, fields)                                                                    \
    "\nevent {\n\tname = \"" name "\";\n\tid = " #id ";\n\tstream_id = 0;\n\tloglevel = 6;\n"      \
    "\tfields := struct {\n" fields "\t};\n};\n"

#define FLAG EVENT("cvmarkers:flag", 1, THREAD INTEGER(8, "_guid[4]") STRING("_text"))
#define COUNTER EVENT("cvmarkers:counter", 2, THREAD DOUBLE("_value"))
#define WORDS INTEGER(32, "__words_length") INTEGER(64, "_words[ __words_length ]")
#define BATCH EVENT("cvmarkers:batch", 3, THREAD WORDS INTEGER(32, "_skip"))
#define BATCH_WITH_IDS                                                                             \
    EVENT("cvmarkers:batch", 4,                                                                    \
          THREAD INTEGER(32, "_pid_ns") INTEGER(64, "_span_id") WORDS INTEGER(64, "_end_id"))

typedef struct __attribute__((packed)) {
    guint16 id;
    guint32 time, pid, tid;
    char guid[4], text[6];
} Flag;

/* The short times wrap after the first event. */
#define BEGIN ((G_GUINT64_CONSTANT(7) << 32) - 150)
enum { QUICK = 100, SLOW = 50000, LAP = 20000000 };

typedef struct {
    guint8 bytes[1024];
    TornPacket torn;
} Drawing;

/*
 * A capital is committed, and '?' is too but has an unknown id. The rest are holes: '.' of zeros,
 * '~' with an event of the last lap, '/' with half an event, and a small letter with what reads as
 * an event of that thread.
 */
static Drawing *draw(const char *picture, guint64 interval)
{
    Drawing *drawing = g_new0(Drawing, 1);
    TornPacket *torn = &drawing->torn;
    *torn = (TornPacket){.bytes = drawing->bytes, .size = sizeof(PacketHeader), .until = BEGIN};
    ((PacketHeader *)drawing->bytes)->timestamp_begin = BEGIN;
    for (const char *sign = picture; *sign; sign++, torn->size += sizeof(Flag)) {
        torn->until += interval;
        Flag flag = {.id = *sign == '?' ? 9 : 1,
                     .time = (guint32)(torn->until - (*sign == '~' ? LAP : 0)),
                     .pid = 1,
                     .tid = (guint32)g_ascii_toupper(*sign),
                     .guid = "guid",
                     .text = {*sign, 't', 'e', 'x', 't'}};
        gsize written = *sign == '.' ? 0 : *sign == '/' ? offsetof(Flag, text) + 1 : sizeof flag;
        memcpy(drawing->bytes + torn->size, &flag, written);
        torn->missing += g_ascii_isupper(*sign) || *sign == '?' ? 0 : sizeof flag;
        if (torn->missing && !torn->whole)
            torn->whole = torn->size;
    }
    return drawing;
}

/* The picture of the repaired packet, and then the number of doubted events; or "cut". */
static char *repair(const Drawing *drawing)
{
    g_autoptr(EventSizes) sizes = event_sizes_parse(FLAG COUNTER BATCH);
    guint doubted = 0;
    g_autoptr(GByteArray) packet = packet_repair(&drawing->torn, sizes, &doubted);
    if (!packet)
        return g_strdup("cut");
    ck_assert_uint_eq((packet->len - sizeof(PacketHeader)) % sizeof(Flag), 0);
    GString *picture = g_string_new(NULL);
    for (gsize at = sizeof(PacketHeader); at < packet->len; at += sizeof(Flag))
        g_string_append_c(picture, ((const Flag *)(packet->data + at))->text[0]);
    g_string_append_printf(picture, " %u", doubted);
    return g_string_free(picture, FALSE);
}

static void expect_of(const Drawing *drawing, const char *expected)
{
    g_autofree char *found = repair(drawing);
    ck_assert_str_eq(found, expected);
}

static void expect(const char *picture, guint64 interval, const char *expected)
{
    g_autofree Drawing *drawing = draw(picture, interval);
    expect_of(drawing, expected);
}

START_TEST(a_plain_hole_costs_no_other_event)
{
    expect("AA.BCB", SLOW, "AABCB 0");
    expect("AA~BCB", SLOW, "AABCB 0");
    expect("~.BB", SLOW, "BB 0");
    expect("AA.", SLOW, "AA 0");
    expect("AAa", SLOW, "AA 0");
}
END_TEST

START_TEST(a_hole_that_reads_as_an_event_costs_the_ends_of_each_run)
{
    expect("AAaBBBBCCC", SLOW, "AABBC 5");
    expect("AA/BBBB", SLOW, "AABB 3");
    expect("AAaBBBBCCC", QUICK, "AABBBCC 3");
}
END_TEST

START_TEST(of_several_holes_only_quick_successions_are_kept)
{
    expect("A.BBB~CCCcDD/EE", QUICK, "ABBCCCDE 5");
    expect("A.BBB~CCCcDD/EE", SLOW, "A 12");
}
END_TEST

START_TEST(a_new_header_on_an_old_body_is_not_taken_for_its_neighbours_thread)
{
    expect("A.BBbBB", SLOW, "A 5");
    expect("AaBBbBB", SLOW, "A 6");
    /* The first hole was committed late, and so explains nothing. */
    g_autofree Drawing *drawing = draw("AABBbBBAA", SLOW);
    drawing->torn.whole = sizeof(PacketHeader) + sizeof(Flag);
    expect_of(drawing, "A 8");
}
END_TEST

START_TEST(a_torn_text_does_not_swallow_the_next_event)
{
    g_autofree Drawing *drawing = draw("AaBBB", QUICK);
    drawing->bytes[drawing->torn.whole + sizeof(Flag) - 1] = 'x';
    expect_of(drawing, "ABB 2");
}
END_TEST

START_TEST(a_mark_that_has_passed_a_hole_moves_back)
{
    g_autofree Drawing *drawing = draw("A.BBB", QUICK);
    drawing->torn.whole += 2 * sizeof(Flag);
    expect_of(drawing, "ABB 1");
    expect("A?aBB", SLOW, "A 3");
}
END_TEST

START_TEST(a_packet_with_a_borrowed_header_begins_at_its_first_event)
{
    g_autofree Drawing *drawing = draw("~BB", SLOW);
    drawing->torn.whole = 0;
    drawing->torn.missing += sizeof(PacketHeader);
    expect_of(drawing, "BB 0");
    g_autoptr(EventSizes) sizes = event_sizes_parse(FLAG);
    g_autoptr(GByteArray) packet = packet_repair(&drawing->torn, sizes, &(guint){0});
    ck_assert_uint_eq(((PacketHeader *)packet->data)->timestamp_begin, BEGIN + SLOW + SLOW);
}
END_TEST

START_TEST(what_the_counts_do_not_bear_out_is_cut)
{
    expect("A.BB?BB", QUICK, "cut");
    g_autofree Drawing *drawing = draw("A.BBBB", QUICK);
    drawing->torn.missing--;
    expect_of(drawing, "cut");
    drawing->torn.missing = 3 * sizeof(Flag);
    expect_of(drawing, "cut");
}
END_TEST

START_TEST(times_that_may_have_wrapped_in_the_hole_are_cut)
{
    g_autofree Drawing *drawing = draw("A.BB", QUICK);
    drawing->torn.until += G_MAXUINT32;
    expect_of(drawing, "cut");
}
END_TEST

START_TEST(an_event_with_a_long_header_is_kept)
{
    g_autofree Drawing *drawing = draw("A.", SLOW);
    struct __attribute__((packed)) {
        guint16 escape;
        guint32 id;
        guint64 time;
        guint32 pid, tid;
        double value;
    } counter = {G_MAXUINT16, 2, drawing->torn.until, 1, 2, 0.5};
    memcpy(drawing->bytes + drawing->torn.size, &counter, sizeof counter);
    drawing->torn.size += sizeof counter;
    g_autoptr(EventSizes) sizes = event_sizes_parse(FLAG COUNTER);
    g_autoptr(GByteArray) packet = packet_repair(&drawing->torn, sizes, &(guint){0});
    ck_assert_uint_eq(packet->len, drawing->torn.whole + sizeof counter);
    ck_assert_mem_eq(packet->data + drawing->torn.whole, &counter, sizeof counter);
}
END_TEST

START_TEST(each_whole_batch_is_kept_whoever_wrote_it)
{
    typedef struct __attribute__((packed)) {
        guint16 id;
        guint32 time, pid, tid, pid_ns;
        guint64 span_id;
        guint32 length;
        guint64 word, end_id;
    } Batch;
    /* The first and the third are torn, and the fourth lacks only its commit. */
    const guint64 end_ids[] = {0, 101, 55, 103, 104};
    g_autofree Drawing *drawing = draw("A", SLOW);
    TornPacket *torn = &drawing->torn;
    torn->whole = torn->size;
    torn->missing = 3 * sizeof(Batch);
    for (guint32 i = 0; i < G_N_ELEMENTS(end_ids); i++, torn->size += sizeof(Batch)) {
        Batch batch = {4, (guint32)(torn->until += SLOW), 1, 2 + i, 7, 100 + i, 1, 0, end_ids[i]};
        memcpy(drawing->bytes + torn->size, &batch, sizeof batch);
    }
    guint doubted = 0;
    g_autoptr(EventSizes) sizes = event_sizes_parse(FLAG BATCH_WITH_IDS);
    g_autoptr(GByteArray) packet = packet_repair(torn, sizes, &doubted);
    ck_assert_uint_eq(packet->len, torn->whole + 3 * sizeof(Batch));
    const Batch *kept = (const Batch *)(packet->data + torn->whole);
    ck_assert(kept[0].span_id == 101 && kept[1].span_id == 103 && kept[2].span_id == 104);
    ck_assert_uint_eq(doubted, 0);
}
END_TEST

START_TEST(an_event_is_measured_only_within_its_room)
{
    g_autoptr(EventSizes) sizes = event_sizes_parse(FLAG COUNTER BATCH);
    guint32 batch[8] = {1, 1, 2};
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 3, (guint8 *)batch, 32), 32);
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 3, (guint8 *)batch, 31), 0);
    ck_assert_uint_eq(event_sizes_measure(sizes, 1, 3, (guint8 *)batch, 32), 0);
    batch[2] = G_MAXUINT32;
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 3, (guint8 *)batch, 32), 0);
    const guint8 flag[] = "pid tid guidtext";
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 1, flag, sizeof flag), sizeof flag);
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 1, flag, sizeof flag - 1), 0);
}
END_TEST

/* As LTTng 2.14 declares them on aarch64. */
#define ALIGNED(bits, name) "integer { size = " #bits "; align = " #bits "; } " name ";"
#define PADDED_THREAD ALIGNED(32, "_pid") ALIGNED(32, "_tid")
#define PADDED_FLAG EVENT("cvmarkers:flag", 1, PADDED_THREAD "string { encoding = ASCII } _text;")
#define PADDED_COUNTER                                                                             \
    EVENT("cvmarkers:counter", 2,                                                                  \
          PADDED_THREAD STRING(                                                                    \
              "_text") "floating_point { align = 64; mant_dig = 53; exp_dig = 11; } _value;")
#define PADDED_BATCH                                                                               \
    EVENT("cvmarkers:batch", 3,                                                                    \
          PADDED_THREAD                                                                            \
              ALIGNED(32, "__words_length") "struct { } align(64) _words_padding;" ALIGNED(        \
                  64, "_words[__words_length]"))

static void add_aligned(GByteArray *bytes, const void *value, guint size)
{
    while (bytes->len % size)
        g_byte_array_append(bytes, (const guint8 *)"", 1);
    g_byte_array_append(bytes, value, size);
}

static void add_padded_event(GByteArray *bytes, guint16 id, guint64 time, const char *text)
{
    add_aligned(bytes, &id, sizeof id);
    add_aligned(bytes, &(guint32){(guint32)time}, 4);
    if (id == 2 && bytes->len % 8)
        add_aligned(bytes, &(guint32){0}, 4);
    add_aligned(bytes, &(guint32){1}, 4);
    add_aligned(bytes, &(guint32){id}, 4);
    g_byte_array_append(bytes, (const guint8 *)text, strlen(text) + 1);
    if (id == 2)
        add_aligned(bytes, &(double){0.5}, 8);
}

START_TEST(padded_events_get_the_padding_of_their_new_place)
{
    g_autoptr(EventSizes) sizes = event_sizes_parse(PADDED_FLAG PADDED_COUNTER PADDED_BATCH);
    ck_assert_uint_eq(event_sizes_measure(sizes, 0, 3, (guint8 *)(guint32[8]){1, 1, 2}, 32), 32);
    for (guint hole = 20; hole < 28; hole++) {
        g_autoptr(GByteArray) holed = g_byte_array_new(), whole = g_byte_array_new();
        TornPacket torn = {.missing = hole, .until = BEGIN + LAP};
        for (int i = 0; i < 2; i++) {
            GByteArray *bytes = i ? holed : whole;
            g_byte_array_append(bytes, (guint8 *)&(PacketHeader){.timestamp_begin = BEGIN},
                                sizeof(PacketHeader));
            add_padded_event(bytes, 1, BEGIN + SLOW, "even");
            torn.whole = bytes->len;
            g_byte_array_append(bytes, (guint8[32]){0}, i ? hole : 0);
            add_padded_event(bytes, 2, BEGIN + SLOW + QUICK, "depth");
            add_padded_event(bytes, 1, BEGIN + SLOW + SLOW, "last");
        }
        torn.bytes = holed->data;
        torn.size = holed->len;
        guint doubted = 0;
        g_autoptr(GByteArray) packet = packet_repair(&torn, sizes, &doubted);
        ck_assert_msg(packet && packet->len == whole->len && !doubted, "a hole of %u", hole);
        ck_assert_mem_eq(packet->data, whole->data, whole->len);
    }
}
END_TEST

START_TEST(the_padding_of_a_header_is_not_taken_for_an_event_of_id_0)
{
    g_autoptr(EventSizes) sizes = event_sizes_parse(
        PADDED_FLAG EVENT("cvmarkers:other", 0, PADDED_THREAD STRING("_text") STRING("_format")));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (guint8 *)&(PacketHeader){.timestamp_begin = BEGIN},
                        sizeof(PacketHeader));
    TornPacket torn = {.whole = bytes->len, .missing = 24, .until = BEGIN + LAP};
    for (guint64 i = 1; i <= 6; i++)
        add_padded_event(bytes, 1, BEGIN + i * QUICK, "seven b");
    /* The first has its header and its ids, and only a part of its text. */
    memset(bytes->data + torn.whole + 18, 0, 6);
    torn.bytes = bytes->data;
    torn.size = bytes->len;
    g_autoptr(GByteArray) packet = packet_repair(&torn, sizes, &(guint){0});
    ck_assert_uint_eq(packet->len, sizeof(PacketHeader) + 4 * torn.missing);
    ck_assert_mem_eq(packet->data + torn.whole, bytes->data + torn.whole + torn.missing,
                     4 * torn.missing);
}
END_TEST

START_TEST(metadata_with_anything_unknown_is_refused)
{
    static const char *const texts[] = {
        FLAG EVENT("other:event", 4, THREAD),
        FLAG EVENT("cvmarkers:new", 4, STRING("_text")),
        FLAG EVENT("cvmarkers:new", 4, THREAD INTEGER(27, "_bits")),
        FLAG EVENT("cvmarkers:new", 4, THREAD INTEGER(8, "_bytes[ _pid ]")),
        FLAG EVENT("cvmarkers:new", 4, THREAD "\t\tinteger { size = 64; align = 24; } _padded;\n"),
        FLAG "\nevent {\n\tname = \"cvmarkers:cut_sho",
        FLAG "stream {\n\tevent.header := struct event_header_compact;\n};\n",
        FLAG "stream {\n\tevent.context := struct {\n" INTEGER(32, "_vtid") "\t};\n};\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_msg(!event_sizes_parse(texts[i]), "took text %zu", i);
}
END_TEST

TESTS(a_plain_hole_costs_no_other_event, a_hole_that_reads_as_an_event_costs_the_ends_of_each_run,
      of_several_holes_only_quick_successions_are_kept,
      a_new_header_on_an_old_body_is_not_taken_for_its_neighbours_thread,
      a_torn_text_does_not_swallow_the_next_event, a_mark_that_has_passed_a_hole_moves_back,
      a_packet_with_a_borrowed_header_begins_at_its_first_event,
      what_the_counts_do_not_bear_out_is_cut, times_that_may_have_wrapped_in_the_hole_are_cut,
      an_event_with_a_long_header_is_kept, each_whole_batch_is_kept_whoever_wrote_it,
      an_event_is_measured_only_within_its_room, padded_events_get_the_padding_of_their_new_place,
      the_padding_of_a_header_is_not_taken_for_an_event_of_id_0,
      metadata_with_anything_unknown_is_refused)
