/* Searching, sorting and paging a table's rows. */
#pragma once

#include "table.h"
#include "viewer/analysis/cancellation.h"

/* Finds whether texts contain a part, in any letter case. */
typedef struct TextSearch TextSearch;

/* NULL and the empty part are found in every text. */
TextSearch *text_search_new(const char *part);
void text_search_free(TextSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextSearch, text_search_free)

/* Answers are remembered by the text's address, so it must stay as it is. */
gboolean text_search_finds(TextSearch *search, const char *text);

/*
 * For a reader that has no C: a row's texts in folded case and its whole numbers after "=", each
 * between newlines. A tree has only its function. The caller frees it.
 */
char *arrange_search_key(const Table *table, gsize row);

/*
 * The same for sorting: each row's rank by a column. NULL if that has no text. The caller frees it.
 */
gint64 *arrange_rank_texts(const Table *table, gsize column);

/* The functions below take ownership of their table, and return a table to use in its place. */

/* It takes `rows` too, which are gsize. */
Table *arrange_pick(Table *source, GArray *rows);

/* The rows with `part` in a column that the terminal shows. A whole number must equal it. */
Table *arrange_search(Table *table, const char *part, const Cancellation *cancellation);

/* Equal rows keep their order, and what is unknown comes last. */
Table *arrange_sort(Table *table, gsize column, gboolean descending,
                    const Cancellation *cancellation);

Table *arrange_page(Table *table, gsize offset, gsize limit);
