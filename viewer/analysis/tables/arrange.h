/* Searching, sorting and paging a table's rows. Each takes its table, and gives one in its place.
 */
#pragma once

#include "table.h"
#include "viewer/analysis/cancellation.h"

/* The rows with `part` in a column that the terminal shows. A whole number must equal it. */
Table *arrange_search(Table *table, const char *part, const Cancellation *cancellation);

/* Equal rows keep their order, and what is unknown comes last. */
Table *arrange_sort(Table *table, gsize column, gboolean descending,
                    const Cancellation *cancellation);

Table *arrange_page(Table *table, gsize offset, gsize limit);
