/* babeltrace2 validates this text. Here only the packets' layout and the clock are looked up. */
#include "metadata-json.h"

#include <json.h>
#include <string.h>

#include "viewer/format/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

/* Each field class within another takes three levels of JSON, and json-c's default allows 32. */
enum { MOST_JSON_DEPTH = 1024 };

/* The first fragment of each kind is all that we need. */
enum { TRACE, CLOCK, STREAM, KINDS };
static const char *const kinds[KINDS] = {"trace-class", "clock-class", "data-stream-class"};

/* These take any value or NULL. What is missing or of another type reads as NULL, 0 or empty. */
static json_object *get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static gint64 get_integer(json_object *object, const char *key)
{
    return json_object_get_int64(get(object, key));
}

static gboolean is_text(json_object *value, const char *text)
{
    return json_object_is_type(value, json_type_string) &&
           g_str_equal(json_object_get_string(value), text);
}

static gsize count_elements(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *get_element(json_object *array, gsize index)
{
    return index < count_elements(array) ? json_object_array_get_idx(array, index) : NULL;
}

static gboolean has_role(json_object *member, const char *role)
{
    json_object *roles = get(get(member, "field-class"), "roles");
    for (gsize i = 0; i < count_elements(roles); i++)
        if (is_text(get_element(roles, i), role))
            return TRUE;
    return FALSE;
}

/* Adds a structure's member to the header. Returns FALSE if its size or place is not known. */
static gboolean measure_member(Metadata *metadata, json_object *member)
{
    /* The CPU has no role, only a name. */
    static const char *const roles[PACKET_FIELDS] = {"packet-total-length",
                                                     "data-stream-class-id",
                                                     "default-clock-timestamp",
                                                     "packet-end-default-clock-timestamp",
                                                     "packet-sequence-number",
                                                     "discarded-event-record-counter-snapshot",
                                                     "cpu_id"};
    json_object *field = get(member, "field-class"), *byte_order = get(field, "byte-order");
    gboolean is_blob = is_text(get(field, "type"), "static-length-blob");
    gint64 length = get_integer(field, "length");
    guint64 bits = (guint64)CLAMP(length, 0, 64) * (is_blob ? 8 : 1);
    guint64 alignment = (guint64)get_integer(field, "alignment") / 8;
    if ((!is_blob && !byte_order) || bits == 0 || bits % 8 ||
        (alignment > 1 && metadata->header_size % alignment))
        return FALSE;

    json_object *role = get_element(get(field, "roles"), 0);
    role = role ? role : get(member, "name");
    for (int i = 0; byte_order && i < PACKET_FIELDS; i++)
        if (is_text(role, roles[i]))
            metadata->fields[i] = (FieldPlace){metadata->header_size, bits / 8};
    if (is_text(role, roles[PACKET_BITS]))
        metadata->is_big_endian = is_text(byte_order, "big-endian");
    metadata->header_size += bits / 8;
    return TRUE;
}

static gboolean measure_members(Metadata *metadata, json_object *members)
{
    for (gsize i = 0; i < count_elements(members); i++)
        if (!measure_member(metadata, get_element(members, i)))
            return FALSE;
    return TRUE;
}

static void find_layout(Metadata *metadata, json_object *trace, json_object *stream)
{
    json_object *header = get(get(trace, "packet-header-field-class"), "member-classes");
    if (has_role(get_element(header, 0), "packet-magic-number") &&
        measure_members(metadata, header))
        measure_members(metadata, get(get(stream, "packet-context-field-class"), "member-classes"));
}

static void find_clock_offset(Metadata *metadata, json_object *clock)
{
    const gint64 second = 1000000000;
    json_object *offset = get(clock, "offset-from-origin");
    gint64 seconds;
    metadata->has_clock_offset =
        get_integer(clock, "frequency") == second &&
        !__builtin_mul_overflow(get_integer(offset, "seconds"), second, &seconds) &&
        !__builtin_add_overflow(seconds, get_integer(offset, "cycles"), &metadata->clock_offset);
}

/* Fills `first` with references, and returns what follows the last whole fragment. */
static const char *find_fragments(const char *text, json_object *first[KINDS])
{
    g_autoptr(json_tokener) tokener = json_tokener_new_ex(MOST_JSON_DEPTH);
    if (!tokener)
        g_error("out of memory");
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    while (*text == JSON_RECORD_SEPARATOR) {
        const char *end = strchrnul(text + 1, JSON_RECORD_SEPARATOR);
        g_autoptr(json_object) fragment =
            json_tokener_parse_ex(tokener, text + 1, (int)MIN(end - text - 1, G_MAXINT));
        if (!json_object_is_type(fragment, json_type_object))
            break;
        for (int i = 0; i < KINDS; i++)
            if (!first[i] && is_text(get(fragment, "type"), kinds[i]))
                first[i] = json_object_get(fragment);
        json_tokener_reset(tokener);
        text = end;
    }
    return text;
}

gboolean metadata_read_json(Metadata *metadata, const char *text, GError **error)
{
    json_object *first[KINDS] = {0};
    const char *end = find_fragments(text, first);
    g_autoptr(json_object) trace = first[TRACE], clock = first[CLOCK], stream = first[STREAM];
    if (!stream)
        return fail(error, "its metadata is cut short or is not CTF 2");
    metadata->text = g_strndup(text, end - text);
    metadata->was_cut |= *end != '\0';
    find_layout(metadata, trace, stream);
    find_clock_offset(metadata, clock);
    return TRUE;
}
