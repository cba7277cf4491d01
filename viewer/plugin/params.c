#include "components.h"

#include "viewer/format/error.h"

typedef struct {
    const char *const *known;
    GError **error;
} Check;

void component_report(bt_self_component *self, GError *error)
{
    BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(self, "%s", error->message);
    g_error_free(error);
}

static bt_value_map_foreach_entry_const_func_status
check_entry(const char *key, G_GNUC_UNUSED const bt_value *value, void *data)
{
    const Check *check = data;
    if (g_strv_contains(check->known, key))
        return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
    g_autofree char *known = g_strjoinv(", ", (char **)check->known);
    fail(check->error, "unknown parameter \"%s\": expected one of %s", key, known);
    return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

gboolean params_check(const bt_value *params, const char *const *known, GError **error)
{
    return bt_value_map_foreach_entry_const(params, check_entry, &(Check){known, error}) ==
           BT_VALUE_MAP_FOREACH_ENTRY_CONST_STATUS_OK;
}

gboolean params_get_text(const bt_value *params, const char *name, char **text, GError **error)
{
    const bt_value *value = bt_value_map_borrow_entry_value_const(params, name);
    if (!value)
        *text = NULL;
    else if (bt_value_is_string(value))
        *text = g_strdup(bt_value_string_get(value));
    else if (bt_value_is_signed_integer(value))
        *text = g_strdup_printf("%" G_GINT64_FORMAT, (gint64)bt_value_integer_signed_get(value));
    else if (bt_value_is_unsigned_integer(value))
        *text =
            g_strdup_printf("%" G_GUINT64_FORMAT, (guint64)bt_value_integer_unsigned_get(value));
    else
        return fail(error, "expected the parameter %s to be a string in double quotes", name);
    return TRUE;
}
