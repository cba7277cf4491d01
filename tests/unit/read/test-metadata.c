#include <string.h>

#include "tests/unit/suite.h"
#include "viewer/read/files/metadata-json.h"

/* A packet is a magic, two bytes, and its size in bits. */
#define DECLARATIONS                                                                               \
    "/* CTF 1.8 */ typealias integer { size = 32; } := uint32_t;\n"                                \
    "trace { byte_order = be; packet.header := struct { uint32_t magic; integer { size = 8; } "    \
    "id[2]; }; };\n"                                                                               \
    "clock { offset_s = 2; offset = 5; };\n"                                                       \
    "stream { packet.context := struct { uint32_t packet_size; }; };"

static Metadata *parse(const char *text)
{
    return metadata_parse((const guint8 *)text, strlen(text), NULL);
}

START_TEST(a_stream_is_kept_to_its_last_whole_packet)
{
    g_autoptr(Metadata) metadata = parse(DECLARATIONS);
    const guint8 stream[] = {0xc1, 0xfc, 0x1f, 0xc1, 0, 0, 0, 0, 0, 96, 1, 2,
                             0xc1, 0xfc, 0x1f, 0xc1, 0, 0, 0, 0, 0, 88, 3};
    for (gsize size = 0; size <= sizeof stream; size++)
        ck_assert_int_eq(metadata_measure_stream(metadata, stream, size), size < 12   ? 0
                                                                          : size < 23 ? 12
                                                                                      : 23);
    ck_assert_int_eq(metadata_measure_stream(metadata, (const guint8[32]){0}, 32), 0);
    ck_assert_int_eq(metadata->clock_offset, 2000000005);
    ck_assert(!metadata->was_cut);
}
END_TEST

START_TEST(metadata_is_kept_to_its_last_whole_declaration)
{
    g_autoptr(Metadata) metadata = parse(DECLARATIONS "\nevent { name = \"a};\"; id =");
    ck_assert_str_eq(metadata->text, DECLARATIONS "\n");
    ck_assert(metadata->was_cut);
}
END_TEST

START_TEST(metadata_without_a_stream_is_refused)
{
    ck_assert_ptr_null(parse(""));
    ck_assert_ptr_null(parse("/* CTF 1.8 */ trace { major = 1;"));
}
END_TEST

/* The same packets. Quotes are written as apostrophes. */
#define FRAGMENTS                                                                                  \
    "\x1e{'type': 'preamble', 'version': 2, 'attributes': {'a': {'type': 'clock-class \\' }'}}}\n" \
    "\x1e{'packet-header-field-class': {'member-classes': ["                                       \
    "{'field-class': {'length': 32, 'byte-order': 'big-endian', 'roles': "                         \
    "['packet-magic-number']}},"                                                                   \
    "{'field-class': {'type': 'static-length-blob', 'length': 2}}]}, 'type': 'trace-class'}"       \
    "\x1e{'type':'clock-class','frequency':1000000000,'offset-from-origin':{'cycles':5,'seconds':" \
    "2}}"                                                                                          \
    "\x1e{'type': 'data-stream-class', 'packet-context-field-class': {'member-classes': ["         \
    "{'field-class': {'roles': ['packet-total-length'], 'byte-order': 'big-endian', 'length': "    \
    "32}}]}}"

START_TEST(ctf_2_metadata_is_kept_to_its_last_whole_fragment)
{
    g_autofree char *text = g_strdelimit(g_strdup(FRAGMENTS "\x1e{'name': 'a}'}"), "'", '"');
    const gsize whole = strlen(FRAGMENTS);
    for (gsize size = 0; size < strlen(text); size++) {
        g_autofree char *cut = g_strndup(text, size);
        g_autoptr(Metadata) metadata = g_new0(Metadata, 1);
        ck_assert_int_eq(metadata_read_json(metadata, cut, NULL), size >= whole);
        if (size < whole)
            continue;
        ck_assert_int_eq(strlen(metadata->text), whole);
        ck_assert_int_eq(metadata->was_cut, size > whole);
        ck_assert_int_eq(metadata->clock_offset, 2000000005);
        ck_assert(metadata->fields[PACKET_BITS].offset == 6 &&
                  metadata->fields[PACKET_BITS].width == 4 && metadata->is_big_endian);
    }
}
END_TEST

TESTS(ctf_2_metadata_is_kept_to_its_last_whole_fragment, a_stream_is_kept_to_its_last_whole_packet,
      metadata_is_kept_to_its_last_whole_declaration, metadata_without_a_stream_is_refused)
