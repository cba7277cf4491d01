#include "arrange.h"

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

static void pick_row(const Table *table, gsize row, Cell *cells)
{
    table->source->make_row(table->source, g_array_index(table->data, gsize, row), cells);
}

static GArray *rows_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(gsize));
}

Table *arrange_pick(Table *source, GArray *rows)
{
    Table *table = table_new_lazy(source->columns, rows, pick_row, NULL);
    table->source = source;
    table->caveat = source->caveat;
    return table;
}

Table *arrange_search(Table *table, const char *part, const Cancellation *cancellation)
{
    g_autoptr(TextSearch) search = text_search_new(part);
    gint64 number;
    gboolean is_number = g_ascii_string_to_signed(part, 10, G_MININT64, G_MAXINT64, &number, NULL);
    GArray *rows = rows_new();
    for (gsize row = 0; row < table->row_count && !cancellation_is_requested(cancellation); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        gboolean is_found = FALSE;
        for (gsize i = 0; !is_found && i < table->column_count; i++)
            is_found = table->columns[i].heading &&
                       (cells[i].type == CELL_TEXT ? text_search_finds(search, cells[i].text)
                                                   : is_number && cells[i].type == CELL_INTEGER &&
                                                         cells[i].integer == number);
        if (is_found)
            g_array_append_val(rows, row);
    }
    return arrange_pick(table, rows);
}

char *arrange_search_key(const Table *table, gsize row)
{
    Cell cells[TABLE_MAX_COLUMNS];
    table->make_row(table, row, cells);
    g_autoptr(GString) key = g_string_new("\n");
    for (gsize i = 0; i < (table->shape == SHAPE_TREE ? 2 : table->column_count); i++) {
        if (table->columns[i].heading && cells[i].type == CELL_TEXT)
            g_string_append_printf(key, "%s\n", cells[i].text);
        else if (table->columns[i].heading && cells[i].type == CELL_INTEGER)
            g_string_append_printf(key, "=%" G_GINT64_FORMAT "\n", cells[i].integer);
    }
    return fold(key->str);
}

typedef struct {
    const Cell *keys; /* by row */
    int sign;
} Order;

static int compare_rows(const void *a, const void *b, void *data)
{
    const Order *order = data;
    const Cell *left = &order->keys[*(const gsize *)a], *right = &order->keys[*(const gsize *)b];
    if (left->type != right->type)
        return (int)right->type - (int)left->type;
    switch (left->type) {
    case CELL_UNKNOWN:
    case CELL_LIST:
        return 0;
    case CELL_TEXT:
        return order->sign * strverscmp(left->text, right->text);
    case CELL_REAL:
        return order->sign * ((left->real > right->real) - (left->real < right->real));
    default:
        return order->sign * ((left->integer > right->integer) - (left->integer < right->integer));
    }
}

Table *arrange_sort(Table *table, gsize column, gboolean descending,
                    const Cancellation *cancellation)
{
    g_autofree Cell *keys = g_new(Cell, table->row_count);
    GArray *rows = rows_new();
    for (gsize row = 0; row < table->row_count && !cancellation_is_requested(cancellation); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        keys[row] = cells[column];
        g_array_append_val(rows, row);
    }
    cancellation_sort(cancellation, rows, compare_rows, &(Order){keys, descending ? -1 : 1});
    return arrange_pick(table, rows);
}

gint64 *arrange_rank_texts(const Table *table, gsize column)
{
    g_autofree Cell *keys = g_new(Cell, table->row_count);
    g_autoptr(GArray) rows = rows_new();
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        if (cells[column].type != CELL_TEXT && cells[column].type != CELL_UNKNOWN)
            return NULL;
        keys[row] = cells[column];
        g_array_append_val(rows, row);
    }
    Order order = {keys, 1};
    g_array_sort_with_data(rows, compare_rows, &order);
    const gsize *sorted = (gsize *)rows->data;
    gint64 *ranks = g_new(gint64, table->row_count);
    for (gsize i = 0; i < rows->len; i++)
        ranks[sorted[i]] = i > 0 && compare_rows(&sorted[i - 1], &sorted[i], &order) == 0
                               ? ranks[sorted[i - 1]]
                               : (gint64)i;
    return ranks;
}

Table *arrange_page(Table *table, gsize offset, gsize limit)
{
    GArray *rows = rows_new();
    for (gsize row = offset; row < table->row_count && rows->len < limit; row++)
        g_array_append_val(rows, row);
    Table *page = arrange_pick(table, rows);
    page->is_page = TRUE;
    return page;
}
