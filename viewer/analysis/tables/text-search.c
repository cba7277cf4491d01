#include "text-search.h"

#include <string.h>

enum { REMEMBERED = 4093 };

struct TextSearch {
    char *part;
    struct {
        const char *text;
        gboolean has_part;
    } answers[REMEMBERED];
};

static char *fold(const char *text)
{
    if (g_str_is_ascii(text))
        return g_ascii_strdown(text, -1);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return g_utf8_casefold(valid, -1);
}

TextSearch *text_search_new(const char *part)
{
    TextSearch *search = g_new0(TextSearch, 1);
    search->part = fold(part ? part : "");
    return search;
}

void text_search_free(TextSearch *search)
{
    if (search)
        g_free(search->part);
    g_free(search);
}

gboolean text_search_finds(TextSearch *search, const char *text)
{
    if (!*search->part)
        return TRUE;
    gsize slot = GPOINTER_TO_SIZE(text) % REMEMBERED;
    if (search->answers[slot].text != text) {
        g_autofree char *folded = fold(text);
        search->answers[slot].text = text;
        search->answers[slot].has_part = strstr(folded, search->part) != NULL;
    }
    return search->answers[slot].has_part;
}
