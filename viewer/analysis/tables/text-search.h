/* Whether texts contain a part, in any letter case. */
#pragma once

#include <glib.h>

typedef struct TextSearch TextSearch;

/* NULL and the empty part are found in every text. */
TextSearch *text_search_new(const char *part);
void text_search_free(TextSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextSearch, text_search_free)

/* Answers are remembered by the text's address, so it must stay as it is. */
gboolean text_search_finds(TextSearch *search, const char *text);
