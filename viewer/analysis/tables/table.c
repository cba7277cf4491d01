#include "table.h"

#include <string.h>

static void copy_row(const Table *table, gsize row, Cell *cells)
{
    memcpy(cells, &g_array_index(table->data, Cell, row * table->column_count),
           table->column_count * sizeof *cells);
}

Table *table_new_lazy(const Column *columns, GArray *rows, RowMaker make_row, const void *context)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.columns = columns,
                     .row_count = rows->len,
                     .make_row = make_row,
                     .context = context,
                     .data = rows,
                     .texts = g_string_chunk_new(4096),
                     .places = g_hash_table_new(NULL, NULL),
                     .lists = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    while (columns[table->column_count].name)
        table->column_count++;
    g_assert(table->column_count <= TABLE_MAX_COLUMNS);
    return table;
}

Table *table_new(const Column *columns)
{
    return table_new_lazy(columns, g_array_new(FALSE, FALSE, sizeof(Cell)), copy_row, NULL);
}

void table_add_row(Table *table, const Cell *cells)
{
    g_array_append_vals(table->data, cells, table->column_count);
    table->row_count++;
}

void table_free(Table *table)
{
    if (!table)
        return;
    table_free(table->source);
    if (table->free_context)
        table->free_context((void *)table->context);
    g_array_unref(table->data);
    g_string_chunk_free(table->texts);
    g_hash_table_unref(table->places);
    g_hash_table_unref(table->lists);
    g_free(table);
}

Cell table_printf(const Table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return cell_text(g_string_chunk_insert_const(table->texts, text));
}

gsize table_column(const Table *table, const char *name)
{
    gsize column = 0;
    while (g_strcmp0(table->columns[column].name, name) != 0) {
        column++;
        g_assert(column < table->column_count);
    }
    return column;
}
