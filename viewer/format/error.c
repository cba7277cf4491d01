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
