/*
 * babeltrace2 parses and judges this text. Here a few values are only looked up in place: a value
 * is a pointer to its first character, and NULL where it is absent.
 */
#include "metadata-json.h"

#include <string.h>

#include "viewer/format/error.h"

#define SPACE " \t\r\n"

/* What follows the value at `at`, or NULL if the text ends inside it. */
static const char *skip_value(const char *at)
{
    if (!strchr("\"{[", *at))
        return at + MAX(strcspn(at, ",}]" SPACE), 1);
    int depth = 0;
    for (gboolean is_quoted = FALSE; *at && *at != JSON_RECORD_SEPARATOR; at++) {
        if (is_quoted && at[0] == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 0 && !is_quoted)
            return at + 1;
    }
    return NULL;
}

/* An object's items are its keys and its values, in turns. */
static const char *item_from(const char *at)
{
    at = at ? at + strspn(at, ",:" SPACE) : NULL;
    return at && !strchr("}]", *at) ? at : NULL;
}

static const char *first_item(const char *value)
{
    return value && (*value == '{' || *value == '[') ? item_from(value + 1) : NULL;
}

static const char *next_item(const char *item)
{
    return item ? item_from(skip_value(item)) : NULL;
}

static gboolean is_text(const char *value, const char *text)
{
    return value && *value == '"' && g_str_has_prefix(value + 1, text) &&
           value[strlen(text) + 1] == '"';
}

static const char *member(const char *object, const char *name)
{
    const char *key = first_item(object);
    while (key && !is_text(key, name))
        key = next_item(next_item(key));
    return next_item(key);
}

static gint64 number(const char *object, const char *name)
{
    const char *value = member(object, name);
    return value ? g_ascii_strtoll(value, NULL, 10) : 0;
}

static gboolean has_role(const char *field, const char *role)
{
    const char *item = first_item(member(field, "roles"));
    while (item && !is_text(item, role))
        item = next_item(item);
    return item != NULL;
}

/* Adds up a structure's fields until the packet's size. Returns FALSE at one of unknown size. */
static gboolean measure_fields(Metadata *metadata, const char *structure)
{
    const char *item = first_item(member(structure, "member-classes"));
    for (; item; item = next_item(item)) {
        const char *field = member(item, "field-class"), *order = member(field, "byte-order");
        gboolean is_blob = is_text(member(field, "type"), "static-length-blob");
        guint64 bits = (guint64)CLAMP(number(field, "length"), 0, 64) * (is_blob ? 8 : 1);
        guint64 alignment = (guint64)number(field, "alignment") / 8;
        if ((!is_blob && !order) || bits == 0 || bits % 8 ||
            (alignment > 1 && metadata->size_offset % alignment))
            return FALSE;
        if (order && has_role(field, "packet-total-length")) {
            metadata->is_big_endian = is_text(order, "big-endian");
            metadata->size_width = bits / 8;
            break;
        }
        metadata->size_offset += bits / 8;
    }
    return TRUE;
}

static void find_layout(Metadata *metadata, const char *trace, const char *stream)
{
    const char *header = member(trace, "packet-header-field-class");
    const char *first = member(first_item(member(header, "member-classes")), "field-class");
    if (has_role(first, "packet-magic-number") && measure_fields(metadata, header))
        measure_fields(metadata, member(stream, "packet-context-field-class"));
}

static void find_clock_offset(Metadata *metadata, const char *clock)
{
    const gint64 second = 1000000000;
    const char *offset = member(clock, "offset-from-origin");
    gint64 seconds;
    metadata->has_clock_offset =
        number(clock, "frequency") == second &&
        !__builtin_mul_overflow(number(offset, "seconds"), second, &seconds) &&
        !__builtin_add_overflow(seconds, number(offset, "cycles"), &metadata->clock_offset);
}

gboolean metadata_read_json(Metadata *metadata, const char *text, GError **error)
{
    const char *trace = NULL, *clock = NULL, *stream = NULL, *end = text;
    while (*end == JSON_RECORD_SEPARATOR) {
        const char *fragment = end + 1 + strspn(end + 1, SPACE);
        const char *after = *fragment == '{' ? skip_value(fragment) : NULL;
        if (!after)
            break;
        const char *type = member(fragment, "type");
        trace = !trace && is_text(type, "trace-class") ? fragment : trace;
        clock = !clock && is_text(type, "clock-class") ? fragment : clock;
        stream = !stream && is_text(type, "data-stream-class") ? fragment : stream;
        end = after + strspn(after, SPACE);
    }
    if (!stream)
        return fail(error, "its metadata is cut short or is not CTF 2");
    metadata->text = g_strndup(text, end - text);
    metadata->was_cut |= *end != '\0';
    find_layout(metadata, trace, stream);
    find_clock_offset(metadata, clock);
    return TRUE;
}
