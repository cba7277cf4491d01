#include <string.h>

#include "output.h"
#include "viewer/format/units.h"

/* Line breaks stay, inside quotes. Other control characters are spelled out as in the terminal. */
static char *clean(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *original = *line;
        *line = output_escape(original);
    }
    return g_strjoinv("\n", lines);
}

static void write_text(FILE *out, const char *raw)
{
    g_autofree char *text = clean(raw);
    gboolean is_quoted = strpbrk(text, ",;\"\n") != NULL;
    const char *first = text + strspn(text, " \n");
    fputs(is_quoted ? "\"" : "", out);
    /* A spreadsheet would run this as a formula. */
    if (*first && strchr("=+-@", *first))
        fputc('\'', out);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(is_quoted ? "\"" : "", out);
}

static void write_cell(FILE *out, const Cell *cell)
{
    g_autofree char *joined =
        cell->type == CELL_LIST ? g_strjoinv(" < ", (char **)cell->list) : NULL;
    if (joined || cell->type == CELL_TEXT)
        write_text(out, joined ? joined : cell->text);
    else if (cell->type == CELL_BOOLEAN)
        fputs(cell->integer ? "true" : "false", out);
    else if (cell->type == CELL_REAL)
        fputs(units_format_real((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, cell->real), out);
    else if (cell->type != CELL_UNKNOWN)
        fprintf(out, "%" G_GINT64_FORMAT, cell->integer);
}

void output_csv(FILE *out, const Document *document)
{
    const Table *table = document->table;
    for (gsize i = 0; i < table->column_count; i++)
        fprintf(out, "%s%c", table->columns[i].name, i + 1 < table->column_count ? ',' : '\n');
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        for (gsize i = 0; i < table->column_count; i++) {
            write_cell(out, &cells[i]);
            fputc(i + 1 < table->column_count ? ',' : '\n', out);
        }
    }
}
