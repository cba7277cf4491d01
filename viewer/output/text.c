#include <string.h>

#include "output.h"
#include "viewer/format/units.h"

/* No column is wider than this. A longer cell shifts the rest of its own row only. */
enum { MAX_WIDTH = 48, ITEM_WIDTH = 17, LINE_WIDTH = 100 };

/* A cell as the terminal shows it. */
typedef struct {
    const char *text;
    int size, width;
} Shown;

typedef struct {
    int width;
    gboolean is_shown, is_number;
} Layout;

typedef struct {
    Cell cell;
    Shown shown;
} Recent;

enum { RECENT_BITS = 10, RECENT_CELLS = 1 << RECENT_BITS };

/* Most cells of a long table repeat a few texts, which stay in place as long as the table. */
typedef struct {
    const Table *table;
    Layout layouts[TABLE_MAX_COLUMNS];
    Recent recent[RECENT_CELLS];
    char number[UNITS_NUMBER_SIZE];
    GString *line; /* all spaces between rows */
} Grid;

static char *format_cell(const Cell *cell)
{
    switch (cell->type) {
    case CELL_INTEGER:
        return g_strdup_printf("%" G_GINT64_FORMAT, cell->integer);
    case CELL_TIME:
        return units_format_time(cell->integer);
    case CELL_REAL:
        return g_strdup_printf(ABS(cell->real) < 1e15 ? "%.2f" : "%.6g", cell->real);
    case CELL_BOOLEAN:
        return g_strdup(cell->integer ? "yes" : "no");
    case CELL_TEXT:
        return output_escape(cell->text);
    case CELL_LIST: {
        g_autofree char *joined = g_strjoinv(", ", (char **)cell->list);
        return output_escape(joined);
    }
    default:
        return g_strdup("-");
    }
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        width += letter < 0x80 ? 1 : g_unichar_iswide(letter) ? 2 : !g_unichar_iszerowidth(letter);
    }
    return width;
}

static gboolean is_blank(const Cell *cell)
{
    if (cell->type == CELL_REAL)
        return cell->real == 0;
    return cell->type == CELL_UNKNOWN || (cell->type != CELL_TEXT && cell->integer == 0);
}

static void grid_clear(Grid *grid)
{
    for (int i = 0; i < RECENT_CELLS; i++)
        g_free((char *)grid->recent[i].shown.text);
    g_string_free(grid->line, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

static void remember(Recent *recent, const Cell *cell)
{
    char *text = format_cell(cell);
    g_free((char *)recent->shown.text);
    *recent = (Recent){*cell, {text, (int)strlen(text), width_of(text)}};
}

/* It is good until the next call. */
static inline Shown show(Grid *grid, const Cell *cell)
{
    if (cell->type == CELL_TIME) {
        int size = (int)units_put_time(grid->number, cell->integer);
        return (Shown){grid->number, size, size};
    }
    if (cell->type == CELL_UNKNOWN)
        return (Shown){"-", 1, 1};
    Recent *recent =
        &grid->recent[(guint64)cell->integer * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
    if (recent->cell.type != cell->type || recent->cell.integer != cell->integer)
        remember(recent, cell);
    return recent->shown;
}

static int indent_of(const Grid *grid, const Cell *cells, gsize column)
{
    return cells && column == 1 && grid->table->shape == SHAPE_TREE ? (int)cells[0].integer : 0;
}

static void measure(FILE *out, const Document *document, Grid *grid)
{
    const Table *table = grid->table = document->table;
    Layout *layouts = grid->layouts;
    grid->line = g_string_new(NULL);
    for (gsize i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        layouts[i] = (Layout){column->heading ? width_of(column->heading) : 0,
                              column->heading && !column->is_sparse, FALSE};
    }
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        for (gsize i = 0; i < table->column_count; i++) {
            if (!table->columns[i].heading)
                continue;
            int width = indent_of(grid, cells, i) + show(grid, &cells[i]).width;
            layouts[i].width = MAX(layouts[i].width, MIN(width, MAX_WIDTH));
            layouts[i].is_shown |= !is_blank(&cells[i]);
            layouts[i].is_number |= cells[i].type == CELL_INTEGER || cells[i].type == CELL_TIME ||
                                    cells[i].type == CELL_REAL;
        }
    }
}

/* Without cells, it writes the headings. */
static void write_line(FILE *out, Grid *grid, const Cell *cells)
{
    GString *line = grid->line;
    gsize at = 0, end = 0;
    for (gsize i = 0; i < grid->table->column_count; i++) {
        const Layout *layout = &grid->layouts[i];
        if (!layout->is_shown)
            continue;
        Cell heading = cell_text(grid->table->columns[i].heading);
        Shown shown = show(grid, cells ? &cells[i] : &heading);
        int indent = indent_of(grid, cells, i);
        int padding = MAX(layout->width - indent - shown.width, 0);
        at += indent + (layout->is_number ? padding : 0);
        while (line->len <= at + shown.size)
            g_string_append_c(line, ' ');
        memcpy(line->str + at, shown.text, shown.size);
        end = at + shown.size;
        at = end + (layout->is_number ? 0 : padding) + 2;
    }
    while (end > 0 && line->str[end - 1] == ' ')
        end--;
    line->str[end] = '\n';
    fwrite_unlocked(line->str, 1, end + 1, out);
    memset(line->str, ' ', end + 1);
}

static void write_grid(FILE *out, const Document *document)
{
    const Table *table = document->table;
    g_auto(Grid) grid = {0};
    measure(out, document, &grid);
    write_line(out, &grid, NULL);
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        write_line(out, &grid, cells);
    }
}

/* "duration_ns" reads "duration", and "exit_status" "exit status". */
static char *label_for(const char *name)
{
    char *label = output_escape(name);
    if (g_str_has_suffix(label, "_ns"))
        label[strlen(label) - strlen("_ns")] = '\0';
    return g_strdelimit(label, "_", ' ');
}

/* Sentences are broken between words. A path or a command stays whole. */
static void write_wrapped(FILE *out, const char *value, int margin)
{
    g_auto(GStrv) words = g_strsplit(value, " ", g_str_has_suffix(value, ".") ? -1 : 1);
    int column = margin;
    for (char **word = words; *word; column += 1 + width_of(*word++)) {
        if (word > words && column + 1 + width_of(*word) > LINE_WIDTH) {
            column = margin;
            fprintf(out, "\n%*s", column, "");
        }
        fprintf(out, " %s", *word);
    }
    fputc('\n', out);
}

static void write_item(FILE *out, const char *label, const char *value)
{
    fprintf(out, "  %-*s", ITEM_WIDTH, label);
    write_wrapped(out, value, ITEM_WIDTH + 2);
}

static void write_sections(FILE *out, const Document *document)
{
    const Table *table = document->table;
    g_auto(Grid) grid = {0};
    measure(out, document, &grid);
    const char *section = NULL;
    if (table->row_count == 0)
        fputs("None.\n", out);
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        if (g_strcmp0(section, cells[0].text) != 0) {
            g_autofree char *title = format_cell(&cells[0]), *text = format_cell(&cells[1]);
            fprintf(out, "%s%s\n ", section ? "\n" : "", title);
            write_wrapped(out, text, 1);
            fputc('\n', out);
            write_line(out, &grid, NULL);
            section = cells[0].text;
        }
        write_line(out, &grid, cells);
    }
}

static void write_paragraphs(FILE *out, const Document *document)
{
    const Table *table = document->table;
    if (table->row_count == 0)
        fputs("None.\n", out);
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        for (gsize i = 0; i < table->column_count; i++) {
            g_autofree char *value = format_cell(&cells[i]);
            g_autofree char *label =
                table->columns[i].heading ? g_ascii_strdown(table->columns[i].heading, -1) : NULL;
            if (i == 0)
                fprintf(out, "%s%s\n", row ? "\n" : "", value);
            else if (label && cells[i].type != CELL_UNKNOWN)
                write_item(out, label, value);
        }
    }
}

static void write_outline(FILE *out, const Document *document)
{
    const Table *table = document->table;
    enum { SECTION, ITEM, VALUE, PERCENT };
    const char *section = NULL;
    gboolean is_brief = FALSE;
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        gboolean is_first = g_strcmp0(section, cells[SECTION].text) != 0;
        if (is_first) {
            fputs(is_brief ? "\n" : "", out);
            section = cells[SECTION].text;
            is_brief = table->brief_sections && g_strv_contains(table->brief_sections, section);
            g_autofree char *title = label_for(section);
            fprintf(out, "%c%-*s%s", g_ascii_toupper(title[0]), is_brief ? ITEM_WIDTH + 2 : 0,
                    title + 1, is_brief ? "" : "\n");
        }
        g_autofree char *item = label_for(cells[ITEM].text), *value = format_cell(&cells[VALUE]);
        if (is_brief)
            fprintf(out, "%s%s %s", is_first ? "" : ", ", item, value);
        else if (cells[PERCENT].type == CELL_REAL)
            fprintf(out, "  %-*s %-11s %5.1f%%\n", ITEM_WIDTH, item, value, cells[PERCENT].real);
        else
            write_item(out, item, value);
    }
    fputs(is_brief ? "\n" : "", out);
}

void output_text(FILE *out, const Document *document)
{
    static const OutputFormat writers[] = {[SHAPE_GRID] = write_grid,
                                           [SHAPE_TREE] = write_grid,
                                           [SHAPE_OUTLINE] = write_outline,
                                           [SHAPE_PARAGRAPHS] = write_paragraphs,
                                           [SHAPE_SECTIONS] = write_sections};
    writers[document->table->shape](out, document);
    output_text_warnings(out, document);
}

void output_text_warnings(FILE *out, const Document *document)
{
    g_autoptr(GPtrArray) warnings = output_warnings(document);
    for (guint i = 0; i < warnings->len; i++) {
        g_autofree char *warning = output_escape(warnings->pdata[i]);
        fprintf(out, "%sWarning: %s\n", i ? "" : "\n", warning);
    }
}
