/* A recording that is read in a thread of its own, so that the page can show the progress. */
#pragma once

#include "api.h"

/* All of it is borrowed. */
typedef struct {
    LoadOptions load;
    const SelectionRequest *request;
    char *const *source_map;
} OpenOptions;

typedef struct Loader Loader;

/* `path` is as for recording_open(). */
Loader *loader_start(const char *path, const OpenOptions *options);

/* Makes a reading that is under way fail soon. */
void loader_interrupt(Loader *loader);

Loader *loader_ref(Loader *loader);
void loader_unref(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_unref)

/* Whether the recording was finished, replaced or removed after the reading began. */
gboolean loader_is_outdated(const Loader *loader);

/* Waits for up to `microseconds`. Returns FALSE if the reading has failed. */
gboolean loader_check(Loader *loader, gint64 microseconds, GError **error);

/* Waits for the end of the reading. A cancellation ends the wait, and the reading goes on. */
Api *loader_get_api(Loader *loader, const Cancellation *cancellation, GError **error);

/* The members "state", "read_ns", "duration_ns" and "error". */
void loader_write_status(Loader *loader, Json *json);
