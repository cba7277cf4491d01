#include "user-events.h"

#include <string.h>

#include "libcvmarkers/providers/providers.h"

enum { MOST_ELEMENTS = 16, MOST_DEPTH = 4 };

struct UserEvents {
    char *provider;
    const char *name;
    struct cv_guid guid;
    int importance;
    gboolean is_log; /* its field "msg" is all of its text */
    GString *text;
};

static int importance_of(const bt_event_class *class)
{
    bt_event_class_log_level level;
    if (bt_event_class_get_log_level(class, &level) != BT_PROPERTY_AVAILABILITY_AVAILABLE)
        return CV_IMPORTANCE_NORMAL;
    if (level <= BT_EVENT_CLASS_LOG_LEVEL_CRITICAL)
        return CV_IMPORTANCE_CRITICAL;
    if (level <= BT_EVENT_CLASS_LOG_LEVEL_WARNING)
        return CV_IMPORTANCE_HIGH;
    return level <= BT_EVENT_CLASS_LOG_LEVEL_INFO ? CV_IMPORTANCE_NORMAL : CV_IMPORTANCE_LOW;
}

UserEvents *user_events_new(const bt_event_class *class)
{
    static const char *const ignored[] = {"cvmarkers", "lttng_ust_statedump", "lttng_ust_lib",
                                          "lttng_ust_dl", NULL};
    const char *name = bt_event_class_get_name(class), *colon = name ? strchr(name, ':') : NULL;
    g_autofree char *provider = colon ? g_strndup(name, colon - name) : NULL;
    if (!provider || g_strv_contains(ignored, provider))
        return NULL;
    UserEvents *events = g_new0(UserEvents, 1);
    cv_guid_from_name(&events->guid, provider);
    events->is_log = g_str_has_prefix(provider, "lttng_ust_trace");
    events->provider = g_steal_pointer(&provider);
    events->name = colon + 1;
    events->importance = importance_of(class);
    events->text = g_string_new(NULL);
    return events;
}

void user_events_free(UserEvents *events)
{
    if (!events)
        return;
    g_free(events->provider);
    g_string_free(events->text, TRUE);
    g_free(events);
}

static void append_field(GString *text, const bt_field *field, int depth);

/* A name that begins with an underscore is the length of a sequence. */
static void append_members(GString *text, const bt_field *structure, int depth)
{
    const bt_field_class *class = bt_field_borrow_class_const(structure);
    const char *separator = "";
    for (guint64 i = 0; i < bt_field_class_structure_get_member_count(class); i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(class, i));
        if (*name == '_')
            continue;
        g_string_append_printf(text, "%s%s=", separator, name);
        append_field(text, bt_field_structure_borrow_member_field_by_index_const(structure, i),
                     depth + 1);
        separator = " ";
    }
}

static void append_elements(GString *text, const bt_field *array, int depth)
{
    guint64 length = bt_field_array_get_length(array);
    g_string_append_c(text, '[');
    for (guint64 i = 0; i < MIN(length, MOST_ELEMENTS); i++) {
        g_string_append(text, i ? "," : "");
        append_field(text, bt_field_array_borrow_element_field_by_index_const(array, i), depth + 1);
    }
    g_string_append(text, length > MOST_ELEMENTS ? ",...]" : "]");
}

static void append_field(GString *text, const bt_field *field, int depth)
{
    bt_field_class_type type = bt_field_get_class_type(field);
    if (type == BT_FIELD_CLASS_TYPE_STRING) {
        /* By its length, since babeltrace2 2.0.4 leaves an earlier text in an empty one. */
        g_string_append(
            text, bt_field_string_get_length(field) > 0 ? bt_field_string_get_value(field) : "");
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)) {
        g_string_append_printf(text, "%" G_GINT64_FORMAT, bt_field_integer_signed_get_value(field));
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER)) {
        gboolean is_hex =
            bt_field_class_integer_get_preferred_display_base(bt_field_borrow_class_const(field)) ==
            BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;
        g_string_append_printf(text, is_hex ? "0x%" G_GINT64_MODIFIER "x" : "%" G_GUINT64_FORMAT,
                               bt_field_integer_unsigned_get_value(field));
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_REAL)) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(text,
                        g_ascii_formatd(number, sizeof number, "%g",
                                        type == BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL
                                            ? bt_field_real_double_precision_get_value(field)
                                            : bt_field_real_single_precision_get_value(field)));
    } else if (depth < MOST_DEPTH && bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
        append_elements(text, field, depth);
    } else if (depth < MOST_DEPTH && type == BT_FIELD_CLASS_TYPE_STRUCTURE) {
        g_string_append_c(text, '{');
        append_members(text, field, depth);
        g_string_append_c(text, '}');
    } else {
        g_string_append_c(text, '?');
    }
}

static gint64 read_id(const bt_field *context, const char *name)
{
    const bt_field *field =
        context ? bt_field_structure_borrow_member_field_by_name_const(context, name) : NULL;
    return field && bt_field_get_class_type(field) == BT_FIELD_CLASS_TYPE_SIGNED_INTEGER
               ? bt_field_integer_signed_get_value(field)
               : 0;
}

void user_events_decode(UserEvents *events, const bt_event *source, MarkerEvent *marker)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(source),
                   *context = bt_event_borrow_common_context_field_const(source);
    const bt_field *message =
        payload && events->is_log
            ? bt_field_structure_borrow_member_field_by_name_const(payload, "msg")
            : NULL;
    GString *text = g_string_truncate(events->text, 0);
    if (message) {
        append_field(text, message, 0);
    } else {
        g_string_append_printf(text, "%s ", events->name);
        if (payload)
            append_members(text, payload, 0);
    }
    *marker = (MarkerEvent){.type = MARKER_MESSAGE,
                            .importance = events->importance,
                            .pid = read_id(context, "vpid"),
                            .tid = read_id(context, "vtid"),
                            .guid = events->guid.text,
                            .provider = events->provider,
                            .series = "",
                            .text = g_strchomp(text->str),
                            .format = message ? "" : events->name};
}
