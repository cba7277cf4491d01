/* The XML settings file of Visual Studio's Concurrency Visualizer, read as a provider file. */
#pragma once

#include "provider-file.h"

/* Whether decoded text is meant to be XML. No provider file begins with '<'. */
gboolean settings_file_is_xml(const char *text);

/* `text` is as cv_ini_decode() gives it. `path` is for the messages. `warnings` may be NULL. */
Providers *settings_file_parse(const char *text, const char *path, GPtrArray *warnings,
                               GError **error);
