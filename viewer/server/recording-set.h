/* What a server offers: one recording, or a folder of them, each read on its first request, or
 * followed as it runs. */
#pragma once

#include "loader.h"

typedef struct RecordingSet RecordingSet;

/* `path` NULL is the newest recording here. It borrows what the options point to. */
RecordingSet *recording_set_new(const char *path, const OpenOptions *options);
void recording_set_free(RecordingSet *recording_set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingSet, recording_set_free)

/* Ends the readings, and with them the answers that wait for one. */
void recording_set_interrupt(RecordingSet *recording_set);

/* As loader_check(), for the one recording. A folder never fails. */
gboolean recording_set_check(RecordingSet *recording_set, gint64 microseconds, GError **error);

/*
 * As api_answer(). `name` is a recording in the folder, or NULL for the folder or only recording.
 */
const char *recording_set_answer(RecordingSet *recording_set, const char *name, const char *route,
                                 GHashTable *query, const Cancellation *cancellation, FILE *out,
                                 GError **error);
