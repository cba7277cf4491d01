/* The library's provider file parser, with viewer/'s conventions for errors and ownership. */
#pragma once

#include <glib.h>

#include "libcvmarkers/providers.h"

typedef struct cv_providers Providers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Providers, cv_providers_free)

/* A mistake reads "FILE:LINE: what was expected". */
Providers *provider_file_load(const char *path, GError **error);

/* Writes the canonical form. */
gboolean provider_file_save(const Providers *providers, const char *path, GError **error);

/* As the canonical form has them: "0-1,100-200", or "all". The caller frees the text. */
char *provider_file_categories(const struct cv_rule *rule);
