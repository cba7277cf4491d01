#include "error.h"

#include <errno.h>

gboolean fail(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(CV_ERROR, CV_ERROR_FAILED, format, args));
    va_end(args);
    return FALSE;
}

gboolean fail_usage(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(CV_ERROR, CV_ERROR_USAGE, format, args));
    va_end(args);
    return FALSE;
}

gboolean fail_errno(GError **error, const char *format, ...)
{
    const char *reason = g_strerror(errno);
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return fail(error, "%s: %s", what, reason);
}

const void *choose(const char *what, const char *name, const void *table, gsize size,
                   GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const char *entry = table; *(const char *const *)entry; entry += size) {
        const char *choice = *(const char *const *)entry;
        if (name && g_ascii_strcasecmp(name, choice) == 0)
            return entry;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", choice);
    }
    if (name)
        fail_usage(error, "there is no %s \"%s\". Choose from: %s", what, name, known->str);
    else
        fail_usage(error, "name a %s. Choose from: %s", what, known->str);
    return NULL;
}
