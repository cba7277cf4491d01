/* Parsing a subcommand's arguments, and the options of all that read a recording. */
#pragma once

#include "viewer/analysis/selection.h"

/* Values are taken as bytes, whatever the locale. */
/* clang-format off */
#define OPTION_FLAG(name, target, help) {name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL}
#define OPTION_TEXT(name, target, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value}
#define OPTION_LIST(name, target, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value}
/* clang-format on */

/* Leaves the operands from argv[1] on, and refuses more than `most` of them. */
gboolean arguments_parse(GOptionContext *context, int *argc, char ***argv, int most,
                         GError **error);

typedef struct {
    SelectionRequest request;
    gboolean no_cache;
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
