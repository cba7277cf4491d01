/* A recording that is read in a thread of its own, so that the page can show the progress. */
#pragma once

#include "api.h"

/* All of it is borrowed. */
typedef struct {
    LoadOptions load;
    const SelectionRequest *request;
    char *const *source_map;
} OpenOptions;

typedef struct Opening Opening;

/* `path` is as for recording_open(). */
Opening *opening_start(const char *path, const OpenOptions *options);

/* Makes a reading that is under way fail soon. */
void opening_interrupt(Opening *opening);

Opening *opening_ref(Opening *opening);
void opening_unref(Opening *opening);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Opening, opening_unref)

/* Whether the recording was finished, replaced or removed after the reading began. */
gboolean opening_is_outdated(const Opening *opening);

/* Waits for up to `microseconds`. Returns FALSE if the reading has failed. */
gboolean opening_check(Opening *opening, gint64 microseconds, GError **error);

/* Waits for the end of the reading. A cancellation ends the wait, and the reading goes on. */
Api *opening_get_api(Opening *opening, const Cancellation *cancellation, GError **error);

/* The members "state", "read_ns", "duration_ns" and "error". */
void opening_write_status(Opening *opening, Json *json);
