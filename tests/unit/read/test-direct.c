#include <stdio.h>
#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/read/direct/direct.h"
#include "viewer/record/ctf/ctf-writer.h"

/* It comes last, since Check has a macro named fail. */
#include "tests/unit/suite.h"

enum { PACKETS = 3, EVENTS_A_PACKET = 4, EVENTS = PACKETS * EVENTS_A_PACKET, FIRST_TIME = 1000 };

/* A trace of one stream, whose files are changed and read again. */
typedef struct {
    char *directory, *stream_path, *metadata_path;
    char *stream, *metadata;
    gsize stream_size, metadata_size;
} Trace;

static void trace_clear(Trace *trace)
{
    directory_remove(trace->directory);
    g_free(trace->directory);
    g_free(trace->stream_path);
    g_free(trace->metadata_path);
    g_free(trace->stream);
    g_free(trace->metadata);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)

/* Event N is at FIRST_TIME + N, and names the device -N. */
static Trace write_trace(void)
{
    Trace trace = {.directory = g_dir_make_tmp("cvviz-test-XXXXXX", NULL)};
    CtfWriter *writer = ctf_writer_new(trace.directory, NULL);
    CtfStream *stream = ctf_writer_add_stream(writer, STREAM_SYMBOLS, "symbols", 0);
    for (int i = 0; i < EVENTS; i++) {
        CTF_WRITE(stream, KERNEL_DEVICE, FIRST_TIME + i, NUMBER(-i), TEXT("disk"));
        if ((i + 1) % EVENTS_A_PACKET == 0)
            ctf_writer_flush(writer);
    }
    ctf_writer_free(writer);
    trace.stream_path = g_build_filename(trace.directory, "symbols_0", NULL);
    trace.metadata_path = g_build_filename(trace.directory, TRACE_METADATA, NULL);
    ck_assert(g_file_get_contents(trace.stream_path, &trace.stream, &trace.stream_size, NULL));
    ck_assert(
        g_file_get_contents(trace.metadata_path, &trace.metadata, &trace.metadata_size, NULL));
    return trace;
}

static void rewrite(const char *path, const char *data, gsize size)
{
    remove(path);
    ck_assert(
        g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

typedef struct {
    int sound; /* the events that are as they were written */
    gboolean complains;
} Outcome;

static Outcome read_trace(const Trace *trace)
{
    static EventBlock block;
    g_autoptr(GError) error = NULL;
    g_autoptr(DirectReader) reader = direct_reader_open(trace->directory, &error);
    if (!reader)
        return (Outcome){0, error != NULL};
    int sound = 0;
    for (gint64 time = 0; direct_reader_fill(reader, &block);) {
        for (const Event *event = block.events; event < block.events + block.count; event++) {
            if (event->time < time)
                ck_abort_msg("time went back");
            time = event->time;
            sound += event->type == EVENT_DEVICE && event->definition.id == FIRST_TIME - time &&
                     g_str_equal(event->definition.name, "disk");
        }
    }
    g_autoptr(GPtrArray) warnings = direct_reader_list_warnings(reader);
    return (Outcome){sound, warnings->len > 0};
}

START_TEST(a_cut_at_any_byte_keeps_each_event_before_it)
{
    g_auto(Trace) trace = write_trace();
    gsize packet = trace.stream_size / PACKETS,
          event = (packet - sizeof(PacketHeader)) / EVENTS_A_PACKET;
    for (gsize size = 1; size <= trace.stream_size; size++) {
        rewrite(trace.stream_path, trace.stream, size);
        gsize rest = MAX(size % packet, sizeof(PacketHeader)) - sizeof(PacketHeader);
        Outcome outcome = read_trace(&trace);
        ck_assert_int_eq(outcome.sound, size / packet * EVENTS_A_PACKET + rest / event);
        ck_assert_int_eq(outcome.complains, size % packet != 0);
    }
}
END_TEST

START_TEST(a_wrong_byte_costs_its_packet_at_most)
{
    g_auto(Trace) trace = write_trace();
    for (gsize at = 0; at < trace.stream_size; at++) {
        char flips = at % 2 ? (char)0xff : 0x04;
        trace.stream[at] = (char)(trace.stream[at] ^ flips);
        rewrite(trace.stream_path, trace.stream, trace.stream_size);
        trace.stream[at] = (char)(trace.stream[at] ^ flips);
        int sound = read_trace(&trace).sound;
        ck_assert_msg(sound >= EVENTS - EVENTS_A_PACKET, "byte %zu left %d events", at, sound);
    }
}
END_TEST

START_TEST(a_layout_that_differs_is_refused_with_the_cause)
{
    static const char *const cases[][3] = {
        {"byte_order = le", "byte_order = be", "not little-endian"},
        {"freq = 1000000000", "freq = 1000", "does not count nanoseconds"},
        {"\"cvviz\"", "\"perf\"", "neither cvviz nor LTTng-UST"},
        {"packet_seq_num", "number", "no packet_seq_num"},
        {"uint8_t id;", "uint8_t id; uint8_t more;", "unusual header"},
        {"32; align = 8; signed = true", "32; align = 32; signed = true", "has padding"},
        {"string _name;", "uint8_t _name[_elsewhere];", "unusual field"},
        {"string _name;", "strong _name;", "unexpected \"strong"},
    };
    g_auto(Trace) trace = write_trace();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(trace.metadata);
        ck_assert(g_string_replace(text, cases[i][0], cases[i][1], 1));
        rewrite(trace.metadata_path, text->str, text->len);
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(direct_reader_open(trace.directory, &error));
        ck_assert(g_error_matches(error, CV_ERROR, CV_ERROR_REFUSED));
        ck_assert_msg(strstr(error->message, cases[i][2]), "%s", error->message);
    }
}
END_TEST

TESTS(a_cut_at_any_byte_keeps_each_event_before_it, a_wrong_byte_costs_its_packet_at_most,
      a_layout_that_differs_is_refused_with_the_cause)
