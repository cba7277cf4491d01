/*
 * The one GError domain of viewer/. A message names the cause and, where there is one, the remedy.
 */
#pragma once

#include <glib.h>

#define CV_ERROR g_quark_from_static_string("cvviz")

typedef enum {
    CV_ERROR_FAILED,
    CV_ERROR_USAGE,
    CV_ERROR_REFUSED,        /* the kernel gave no access */
    CV_ERROR_NOT_FOUND,      /* the program to launch */
    CV_ERROR_NOT_EXECUTABLE, /* the same */
} ErrorCode;

/* Each of these sets `error` and returns FALSE. */
gboolean fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean fail_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends ": " and the text for errno. */
gboolean fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Finds `name`, in any letter case, in a table whose entries of `size` bytes begin with their names
 * and end with one that has none. The usage error for a wrong or NULL name lists the choices.
 */
const void *choose(const char *what, const char *name, const void *table, gsize size,
                   GError **error);
