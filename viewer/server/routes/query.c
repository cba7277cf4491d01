#include "query.h"

#include <string.h>

#include "viewer/format/error.h"

enum { MAX_LIST = 512 };

static gboolean parse(const char *name, const char *text, Interval allowed, gint64 *value,
                      GError **error)
{
    return (allowed.from <= allowed.to &&
            g_ascii_string_to_signed(text, 10, allowed.from, allowed.to, value, NULL)) ||
           fail_usage(error,
                      "%s expects a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                      name, allowed.from, allowed.to);
}

gboolean query_get_integer(GHashTable *query, const char *name, Interval allowed, gint64 *value,
                           GError **error)
{
    const char *text = g_hash_table_lookup(query, name);
    return !text || parse(name, text, allowed, value, error);
}

gboolean query_get_range(GHashTable *query, Interval *range, GError **error)
{
    return query_get_integer(query, "from", *range, &range->from, error) &&
           query_get_integer(query, "to", *range, &range->to, error);
}

GArray *query_get_numbers(GHashTable *query, const char *name, gsize limit, GError **error)
{
    const char *text = g_hash_table_lookup(query, name);
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (g_strv_length(items) > MAX_LIST) {
        fail_usage(error, "%s expects %d numbers at most", name, MAX_LIST);
        return NULL;
    }
    for (char **item = items; *item; item++) {
        gint64 value;
        if (!parse(name, *item, (Interval){0, (gint64)limit - 1}, &value, error))
            return NULL;
        g_array_append_vals(numbers, &(guint32){(guint32)value}, 1);
    }
    return g_steal_pointer(&numbers);
}

gboolean query_get_set(GHashTable *query, const char *name, gsize limit, guint8 *marks,
                       GError **error)
{
    return query_parse_set(name, query_get_text(query, name), limit, marks, error);
}

gboolean query_parse_set(const char *name, const char *text, gsize limit, guint8 *marks,
                         GError **error)
{
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    for (char **item = items; *item; item++) {
        char *dash = strchr(*item, '-');
        if (dash)
            *dash = '\0';
        gint64 first = 0, last = 0;
        if (!parse(name, *item, (Interval){0, (gint64)limit - 1}, &first, error) ||
            !parse(name, dash ? dash + 1 : *item, (Interval){first, (gint64)limit - 1}, &last,
                   error))
            return FALSE;
        memset(marks + first, TRUE, last - first + 1);
    }
    return TRUE;
}

gboolean query_get_tuple(GHashTable *query, const char *name, gint64 *values, guint count,
                         GError **error)
{
    const char *text = query_get_text(query, name);
    g_auto(GStrv) items = g_strsplit(text ? text : "", ":", -1);
    if (text && g_strv_length(items) != count)
        return fail_usage(error, "%s expects %u numbers with colons between them", name, count);
    for (guint i = 0; items[i]; i++)
        if (!parse(name, items[i], (Interval){0, G_MAXINT64}, &values[i], error))
            return FALSE;
    return TRUE;
}

gboolean query_is_set(GHashTable *query, const char *name)
{
    return g_strcmp0(query_get_text(query, name), "1") == 0;
}

const char *query_get_text(GHashTable *query, const char *name)
{
    const char *text = g_hash_table_lookup(query, name);
    return text && *text ? text : NULL;
}
