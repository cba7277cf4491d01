#pragma once

#include <glib.h>

/* `*` stands for any text, and `?` for one character. Either text may be broken UTF-8. */
gboolean pattern_matches(const char *pattern, const char *text);
