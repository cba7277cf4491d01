/* Parsing a subcommand's arguments. */
#pragma once

#include <glib.h>

/* Values are taken as bytes, whatever the locale. */
/* clang-format off */
#define OPTION_FLAG(name, target, help) {name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL}
#define OPTION_TEXT(name, target, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value}
#define OPTION_LIST(name, target, value, help) {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value}
#define OPTION_FORMAT(target) OPTION_TEXT("format", target, "FORMAT", "text (the default), csv or json")
#define OPTION_FULL_NAMES(target) OPTION_FLAG("full-names", target, "Show functions with their namespaces, template arguments and parameters")
/* clang-format on */

/* Leaves the operands from argv[1] on, and refuses more than `most` of them. */
gboolean arguments_parse(GOptionContext *context, int *argc, char ***argv, int most,
                         GError **error);
