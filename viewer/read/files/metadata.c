#include "metadata.h"

#include <babeltrace2/babeltrace.h>
#include <string.h>

#include "metadata-json.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"

#define METADATA_MAGIC 0x75d11d57U
#define TEXT_SIGNATURE "/* CTF 1.8"

/* A metadata packet's header: magic, UUID, checksum, two sizes in bits, and five single bytes. */
enum { CONTENT_SIZE_AT = 24, PACKET_SIZE_AT = 28, METADATA_HEADER_SIZE = 37 };

static guint64 read_integer(const guint8 *bytes, gsize width, gboolean is_big_endian)
{
    guint64 value = 0;
    for (gsize i = 0; i < width; i++)
        value = value << 8 | bytes[is_big_endian ? i : width - 1 - i];
    return value;
}

/* Appends the text of the packets, and what there is of a last one that is cut. */
static gboolean unpack(GString *text, const guint8 *data, gsize size, gboolean big)
{
    while (size >= METADATA_HEADER_SIZE && read_integer(data, 4, big) == METADATA_MAGIC) {
        gsize content = read_integer(data + CONTENT_SIZE_AT, 4, big) / 8;
        gsize packet = read_integer(data + PACKET_SIZE_AT, 4, big) / 8;
        if (content < METADATA_HEADER_SIZE || packet < content)
            return FALSE;
        g_string_append_len(text, (const char *)data + METADATA_HEADER_SIZE,
                            (gssize)(MIN(content, size) - METADATA_HEADER_SIZE));
        if (packet > size)
            return content <= size;
        data += packet;
        size -= packet;
    }
    return size == 0;
}

/* What follows the comment or string that `at` begins, or the character at `at`. */
static const char *skip_token(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : strchr(at, '\0');
    }
    if (*at != '"')
        return at + 1;
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at + 1 : at;
}

static const char *end_of_last_declaration(const char *text)
{
    const char *end = text;
    int depth = 0;
    for (const char *at = text; *at; at = skip_token(at)) {
        depth += (*at == '{') - (*at == '}');
        if (*at == ';' && depth == 0)
            end = at + 1;
    }
    return end;
}

/* The first group of the first match, or NULL. */
static char *find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static gint64 find_number(const char *key, const char *text, gint64 absent)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\s*=\\s*(-?\\d+)", key);
    g_autofree char *digits = text ? find(pattern, text) : NULL;
    return digits ? g_ascii_strtoll(digits, NULL, 10) : absent;
}

/* The attributes of a type that is an integer or an alias of one; otherwise NULL. */
static char *find_integer(const char *type, const char *text)
{
    g_autofree char *escaped = g_regex_escape_string(type, -1);
    g_autofree char *pattern =
        g_strdup_printf("typealias\\s+integer\\s*(\\{[^}]*\\})\\s*:=\\s*%s\\s*;", escaped);
    return strchr(type, '{') ? g_strdup(type) : find(pattern, text);
}

/* Adds up a structure's fields. Returns FALSE at a field of unknown size. */
static gboolean measure_fields(Metadata *metadata, const char *fields)
{
    static const char *const names[PACKET_FIELDS] = {
        "packet_size",    "stream_id",        "timestamp_begin", "timestamp_end",
        "packet_seq_num", "events_discarded", "cpu_id"};
    g_autoptr(GRegex) regex = g_regex_new(
        "\\s*((?:[^;{]|\\{[^}]*\\})+?)\\s+(\\w+)(?:\\[(\\d{1,3})\\])?\\s*;", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, fields, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_autofree char *integer = find_integer(groups[1], metadata->text);
        gint64 bits = find_number("size", integer, 0), align = find_number("align", integer, 8);
        if (bits <= 0 || bits > 64 || bits % 8)
            return FALSE;
        gsize size = bits / 8, step = CLAMP(align / 8, 1, 8);
        gsize offset = (metadata->header_size + step - 1) / step * step;
        for (int i = 0; i < PACKET_FIELDS; i++)
            if (g_str_equal(groups[2], names[i]))
                metadata->fields[i] = (FieldPlace){offset, size};
        metadata->header_size =
            offset + size * (groups[3] ? g_ascii_strtoull(groups[3], NULL, 10) : 1);
    }
    return TRUE;
}

static void find_layout(Metadata *metadata)
{
#define BODY "\\s*\\{((?:[^{}]++|\\{[^{}]*+\\})*+)\\}"
    g_autofree char *order =
        find("\\btrace\\s*\\{[^{}]*\\bbyte_order\\s*=\\s*(\\w+)", metadata->text);
    g_autofree char *header = find("packet\\.header\\s*:=\\s*struct" BODY, metadata->text);
    g_autofree char *context =
        find("(?:struct\\s+packet_context|packet\\.context\\s*:=\\s*struct)" BODY, metadata->text);
    metadata->is_big_endian = order && !g_str_equal(order, "le");
    if (header && context && strstr(header, "magic") && measure_fields(metadata, header))
        measure_fields(metadata, context);

    const gint64 second = 1000000000;
    g_autofree char *clock = find("\\bclock" BODY, metadata->text);
    gint64 seconds = find_number("offset_s", clock, 0);
    metadata->has_clock_offset =
        clock && find_number("freq", clock, second) == second &&
        !__builtin_mul_overflow(seconds, second, &seconds) &&
        !__builtin_add_overflow(seconds, find_number("offset", clock, 0), &metadata->clock_offset);
}

static gboolean can_read_ctf2(GError **error)
{
    return bt_get_maximal_mip_version() >= 1 ||
           fail(error, "it is CTF 2, which needs babeltrace2 2.1 or later. Install that, or have "
                       "the tracer write CTF 1.8");
}

Metadata *metadata_parse(const guint8 *data, gsize size, GError **error)
{
    g_autoptr(Metadata) metadata = g_new0(Metadata, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean big = size >= 4 && read_integer(data, 4, TRUE) == METADATA_MAGIC;
    if (big || (size >= 4 && read_integer(data, 4, FALSE) == METADATA_MAGIC))
        metadata->was_cut = !unpack(text, data, size, big);
    else
        g_string_append_len(text, (const char *)data, (gssize)size);

    if (text->str[0] == JSON_RECORD_SEPARATOR)
        return can_read_ctf2(error) && metadata_read_json(metadata, text->str, error)
                   ? g_steal_pointer(&metadata)
                   : NULL;

    const char *end = end_of_last_declaration(text->str);
    metadata->was_cut |= end + strspn(end, " \t\r\n") != text->str + text->len;
    metadata->text = g_strdup_printf(
        "%s%.*s\n", g_str_has_prefix(text->str, TEXT_SIGNATURE) ? "" : TEXT_SIGNATURE " */\n",
        (int)(end - text->str), text->str);
    g_autofree char *event = find("\\b(event)\\s*\\{", metadata->text);
    g_autofree char *stream = find("\\b(stream)\\s*\\{", metadata->text);
    if (!stream && !event) {
        fail(error,
             size == 0 ? "its metadata is empty" : "its metadata is cut short or is not CTF 1.8");
        return NULL;
    }
    find_layout(metadata);
    return g_steal_pointer(&metadata);
}

void metadata_free(Metadata *metadata)
{
    if (metadata)
        g_free(metadata->text);
    g_free(metadata);
}

guint64 metadata_read_field(const Metadata *metadata, PacketField field, const guint8 *packet)
{
    FieldPlace place = metadata->fields[field];
    return read_integer(packet + place.offset, place.width, metadata->is_big_endian);
}

gsize metadata_measure_stream(const Metadata *metadata, const guint8 *data, gsize size)
{
    if (metadata->fields[PACKET_BITS].width == 0)
        return size;
    gsize whole = 0, least = 4;
    for (int i = 0; i < PACKET_FIELDS; i++)
        least = MAX(least, metadata->fields[i].offset + metadata->fields[i].width);
    while (size - whole >= least &&
           read_integer(data + whole, 4, metadata->is_big_endian) == PACKET_MAGIC) {
        guint64 packet = metadata_read_field(metadata, PACKET_BITS, data + whole) / 8;
        if (packet < least || packet > size - whole)
            break;
        whole += packet;
    }
    return whole;
}
