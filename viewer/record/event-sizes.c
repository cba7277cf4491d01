#include "event-sizes.h"

#include <string.h>

typedef struct {
    enum { FIXED, STRING, SEQUENCE } kind;
    gsize size; /* of a sequence's element. Its length is the 32-bit field before it. */
} Field;

struct EventSizes {
    GHashTable *events;  /* an array of Field, by key_of() */
    GHashTable *batches; /* a set of the same keys */
};

/* lttng-sessiond prints each declaration in one way, and each field on a line. */
#define EVENT_PATTERN                                                                              \
    "\\A\\s*name = \"cvmarkers:\\w+\";\\s*id = (\\d{1,4});\\s*stream_id = (\\d{1,4});[^{]*"        \
    "fields := struct {\\n(.*size = 32;.* _pid;\\n.*size = 32;.* _tid;\\n(?:.*\\n)*?)\\t};"
#define NUMBER_PATTERN                                                                             \
    "^\\s*(?:integer { size = (8|16|32|64)|floating_point { exp_dig = 11; mant_dig = 53)"          \
    "; align = 8;[^}]*} (\\w+)(?:\\[(\\d{1,6})\\]|\\[ (\\w+) \\])?;$"

static void *key_of(guint32 stream, guint32 id)
{
    return GUINT_TO_POINTER(stream << 16 | id);
}

/* The whole match and its groups, up to the last that took part. NULL if there is no match. */
static GStrv match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static guint number_in(const char *digits)
{
    return (guint)g_ascii_strtoull(digits, NULL, 10);
}

static gboolean parse_field(const char *line, const char *line_before, Field *field)
{
    *field = (Field){.kind = STRING};
    if (g_str_has_prefix(line, "\t\tstring _"))
        return TRUE;
    g_auto(GStrv) parts = match(NUMBER_PATTERN, line);
    if (!parts)
        return FALSE;
    *field = (Field){FIXED, *parts[1] ? number_in(parts[1]) / 8 : sizeof(double)};
    if (!parts[3])
        return TRUE;
    if (*parts[3]) {
        field->size *= number_in(parts[3]);
        return TRUE;
    }
    field->kind = SEQUENCE;
    g_autofree char *length = g_strdup_printf("} %s;", parts[4]);
    return strstr(line_before, "size = 32;") && g_str_has_suffix(line_before, length);
}

static gboolean parse_event(EventSizes *sizes, const char *text)
{
    g_auto(GStrv) parts = match(EVENT_PATTERN, text);
    if (!parts)
        return FALSE;
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(Field));
    void *key = key_of(number_in(parts[2]), number_in(parts[1]));
    g_hash_table_insert(sizes->events, key, fields);
    if (g_str_has_suffix(parts[3], " _end_id;\n"))
        g_hash_table_add(sizes->batches, key);
    g_auto(GStrv) lines = g_strsplit(parts[3], "\n", -1);
    for (guint i = 0; lines[i + 1]; i++) {
        Field field;
        if (!parse_field(lines[i], i ? lines[i - 1] : "", &field))
            return FALSE;
        g_array_append_val(fields, field);
    }
    return TRUE;
}

EventSizes *event_sizes_parse(const char *metadata)
{
    if (strstr(metadata, ":= struct event_header_compact") || strstr(metadata, "event.context"))
        return NULL;
    g_autoptr(EventSizes) sizes = g_new(EventSizes, 1);
    sizes->events = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    sizes->batches = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) events = g_strsplit(metadata, "\nevent {", -1);
    for (guint i = 1; events[0] && events[i]; i++)
        if (!parse_event(sizes, events[i]))
            return NULL;
    return g_steal_pointer(&sizes);
}

void event_sizes_free(EventSizes *sizes)
{
    if (!sizes)
        return;
    g_hash_table_unref(sizes->events);
    g_hash_table_unref(sizes->batches);
    g_free(sizes);
}

static guint64 measure_field(const Field *field, const guint8 *bytes, gsize room)
{
    if (field->kind == FIXED)
        return field->size;
    if (field->kind == STRING)
        return strnlen((const char *)bytes, room) + 1;
    guint32 length;
    memcpy(&length, bytes - sizeof length, sizeof length);
    return (guint64)length * field->size;
}

gsize event_sizes_measure(const EventSizes *sizes, guint32 stream, guint32 id, const guint8 *fields,
                          gsize room)
{
    const GArray *event = MAX(stream, id) <= G_MAXUINT16
                              ? g_hash_table_lookup(sizes->events, key_of(stream, id))
                              : NULL;
    guint64 size = 0;
    for (guint i = 0; event && i < event->len && size <= room; i++)
        size += measure_field(&g_array_index(event, Field, i), fields + size, room - size);
    return size <= room ? size : 0;
}

gboolean event_sizes_is_batch(const EventSizes *sizes, guint32 stream, guint32 id)
{
    return g_hash_table_contains(sizes->batches, key_of(stream, id));
}
