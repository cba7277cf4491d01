/* The options of all commands that read a recording, and the recording and selection they give. */
#pragma once

#include "viewer/analysis/selection.h"

typedef struct {
    SelectionRequest request;
    gboolean no_cache, keeps_files;
    char *reader, *plugin;
    Recording *recording;
    Selection *selection;
} Reading;

void reading_add_options(Reading *reading, GOptionContext *context);

/* `options` borrows from `reading`. */
gboolean reading_get_load_options(Reading *reading, LoadOptions *options, GError **error);

/*
 * `directory` NULL is the newest recording here. The progress bar stays until something is printed,
 * or `reading` is cleared. The second function keeps the recording and its selection in `reading`.
 */
Recording *reading_open_recording(Reading *reading, const char *directory, GError **error);
gboolean reading_open(Reading *reading, const char *directory, GError **error);
void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)
