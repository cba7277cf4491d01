#include "pattern.h"

/* GLib aborts on a text that ends inside a character, as a thread's name does when it is cut. */
gboolean pattern_matches(const char *pattern, const char *text)
{
    if (g_utf8_validate(pattern, -1, NULL) && g_utf8_validate(text, -1, NULL))
        return g_pattern_match_simple(pattern, text);
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    return g_pattern_match_simple(valid_pattern, valid_text);
}
