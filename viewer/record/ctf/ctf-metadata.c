#include "ctf-metadata.h"

#include <sys/utsname.h>

#include "viewer/format/directory.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/tsdl.h"

static const char type_aliases[] =
    "/* CTF 1.8 */\n\n"
    "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"
    "typealias integer { size = 5; align = 1; signed = false; } := uint5_t;\n"
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
    "typealias integer { size = 24; align = 8; signed = false; } := uint24_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := int64_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; base = 16; } := address_t;\n"
    "typealias integer { size = 8; align = 8; signed = false; encoding = UTF8; } := text_t;\n\n";

static const char packet_context[] =
    "typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; }"
    " := timestamp_t;\n"
    "typealias integer { size = 27; align = 1; signed = false; map = clock.monotonic.value; }"
    " := short_timestamp_t;\n\n"
    "struct plain_header { uint8_t id; timestamp_t timestamp; };\n\n"
    "struct compact_header {\n"
    "\tenum : uint5_t { compact = 0 ... 30, extended = 31 } id;\n"
    "\tvariant <id> {\n"
    "\t\tstruct { short_timestamp_t timestamp; } compact;\n"
    "\t\tstruct { uint32_t id; timestamp_t timestamp; } extended;\n"
    "\t} v;\n"
    "} align(8);\n\n"
    "struct packet_context {\n"
    "\ttimestamp_t timestamp_begin;\n"
    "\ttimestamp_t timestamp_end;\n"
    "\tuint64_t content_size;\n"
    "\tuint64_t packet_size;\n"
    "\tuint64_t packet_seq_num;\n"
    "\tuint64_t events_discarded;\n"
    "\tuint32_t cpu_id;\n"
    "};\n\n";

static void append_trace(GString *text, const char *uuid, gint64 clock_offset)
{
    struct utsname system;
    uname(&system);
    g_autofree char *release = g_strescape(system.release, NULL);
    g_string_append_printf(
        text,
        "trace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"%s\";\n\tbyte_order = %s;\n"
        "\tpacket.header := struct {\n\t\tuint32_t magic;\n\t\tuint8_t uuid[16];\n"
        "\t\tuint32_t stream_id;\n\t\tuint64_t stream_instance_id;\n\t};\n};\n\n"
        "env {\n\tdomain = \"kernel\";\n\ttracer_name = \"cvviz\";\n"
        "\tkernel_release = \"%s\";\n};\n\n"
        "clock {\n\tname = \"monotonic\";\n\tfreq = 1000000000;\n"
        "\toffset = %" G_GINT64_FORMAT ";\n\tabsolute = TRUE;\n};\n\n",
        uuid, G_BYTE_ORDER == G_LITTLE_ENDIAN ? "le" : "be", release, clock_offset);
}

static void append_event(GString *text, KernelEvent id, gboolean is_short)
{
    static const char *const types[] = {
        [FIELD_INT32] = "int32_t",
        [FIELD_INT64] = "int64_t",
        [FIELD_ADDRESS] = "address_t",
        [FIELD_STRING] = "string",
    };
    const KernelEventClass *event = &kernel_event_classes[id];
    g_string_append_printf(text,
                           "event {\n\tname = \"%s\";\n\tid = %u;\n\tstream_id = %d;\n"
                           "\tfields := struct {\n",
                           event->name, kernel_event_id(id) + is_short, event->stream);
    /* Readers strip the underscore, which keeps a name apart from TSDL's keywords. */
    for (const KernelField *field = event->fields; field->name; field++)
        if (field->type == FIELD_WORDS)
            g_string_append_printf(text,
                                   "\t\tuint32_t __%s_length;\n\t\taddress_t _%s[__%s_length];\n",
                                   field->name, field->name, field->name);
        else if (field->type == FIELD_COMM)
            g_string_append_printf(text, "\t\ttext_t _%s[%d];\n", field->name,
                                   is_short ? 0 : COMM_SIZE);
        else if (is_short)
            g_string_append_printf(text, "\t\tuint%d_t _%s;\n", 8 * field->short_size, field->name);
        else
            g_string_append_printf(text, "\t\t%s _%s;\n", types[field->type], field->name);
    g_string_append(text, "\t};\n};\n\n");
}

gboolean ctf_metadata_save(const char *trace, const char *uuid, gint64 clock_offset, GError **error)
{
    g_autoptr(GString) text = g_string_new(type_aliases);
    append_trace(text, uuid, clock_offset);
    g_string_append(text, packet_context);
    for (int id = 0; id < STREAM_CLASSES; id++)
        g_string_append_printf(text,
                               "stream {\n\tid = %d;\n"
                               "\tevent.header := struct %s_header;\n"
                               "\tpacket.context := struct packet_context;\n};\n\n",
                               id, stream_is_compact(id) ? "compact" : "plain");
    for (int id = 0; id < KERNEL_EVENTS; id++)
        for (int is_short = 0; is_short <= kernel_event_classes[id].has_short_form; is_short++)
            append_event(text, id, is_short);

    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL);
    return g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                    error);
}

typedef struct __attribute__((packed)) {
    guint32 magic;
    guint8 uuid[16];
    guint32 checksum, content_size, packet_size; /* the sizes are in bits */
    guint8 schemes[3], version[2];
} MetadataHeader;

#define METADATA_MAGIC 0x75d11d57U

char *ctf_metadata_load(const char *trace)
{
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL), *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    if (size < sizeof(MetadataHeader) || ((MetadataHeader *)bytes)->magic != METADATA_MAGIC)
        return g_steal_pointer(&bytes);
    GString *text = g_string_new(NULL);
    for (gsize at = 0; at + sizeof(MetadataHeader) <= size;) {
        const MetadataHeader *header = (const MetadataHeader *)(bytes + at);
        gsize content = header->content_size / 8;
        if (content < sizeof *header || content > MIN(header->packet_size / 8, size - at))
            break;
        g_string_append_len(text, bytes + at + sizeof *header, (gssize)(content - sizeof *header));
        at += header->packet_size / 8;
    }
    return g_string_free(text, FALSE);
}

gboolean ctf_metadata_find_offset(const char *directory, gint64 *clock_offset)
{
    g_autoptr(GPtrArray) traces = directory_find_traces(directory);
    g_autofree char *text = traces->len ? ctf_metadata_load(traces->pdata[0]) : NULL;
    g_autofree char *offset = text ? tsdl_read_value(text, "clock", "offset") : NULL;
    if (offset)
        *clock_offset = g_ascii_strtoll(offset, NULL, 10);
    return offset != NULL;
}
