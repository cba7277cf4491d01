/* The probes that the user has asked for. */
#pragma once

#include <glib.h>

/* Each list may be NULL. */
typedef struct {
    char **functions; /* "[FILE:]PATTERN" */
    char **spans;     /* "BEGIN,END", each as in the next */
    char **flags;     /* "[FILE:][PROVIDER:]NAME" */
} ProbeOptions;

static inline gboolean probe_options_has_any(const ProbeOptions *options)
{
    return options->functions || options->spans || options->flags;
}
