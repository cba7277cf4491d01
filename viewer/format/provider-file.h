/* The library's provider file parser, with viewer/'s conventions for errors and ownership. */
#pragma once

#include <glib.h>

#include "libcvmarkers/providers/providers.h"

typedef struct cv_providers Providers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Providers, cv_providers_free)

/*
 * Takes a provider file or Visual Studio's settings file. A mistake reads "FILE:LINE: what was
 * expected". `warnings`, unless NULL, gains a sentence to free for each setting that does not
 * apply, and for what is allowed but hardly meant.
 */
Providers *provider_file_load(const char *path, GPtrArray *warnings, GError **error);

/* Writes the canonical form as a new file of a recording. */
gboolean provider_file_save(const Providers *providers, const char *path, GError **error);

/* As the canonical form has them: "0-1,100-200", or "all". The caller frees the text. */
char *provider_file_categories(const struct cv_rule *rule);

/* settings-file.c reads the XML settings file of Visual Studio's Concurrency Visualizer. */

/* Whether decoded text is meant to be XML. No provider file begins with '<'. */
gboolean settings_file_is_xml(const char *text);

/* `text` is as cv_ini_decode() gives it. `path` is for the messages. `warnings` may be NULL. */
Providers *settings_file_parse(const char *text, const char *path, GPtrArray *warnings,
                               GError **error);
