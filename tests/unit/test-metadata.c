#include <string.h>

#include "suite.h"
#include "viewer/read/metadata.h"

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

TESTS(a_stream_is_kept_to_its_last_whole_packet, metadata_is_kept_to_its_last_whole_declaration,
      metadata_without_a_stream_is_refused)
