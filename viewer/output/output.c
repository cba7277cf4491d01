#include "output.h"

#include <string.h>

#include "json-writer.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"

OutputFormat output_find_format(const char *name, GError **error)
{
    static const struct {
        const char *name;
        OutputFormat write;
    } formats[] = {{"text", output_text}, {"csv", output_csv}, {"json", output_json}};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].write;
    fail_usage(error, "--format expects text, csv or json, not \"%s\"", name);
    return NULL;
}

gboolean output_wants_row(FILE *out, const Document *document, gsize row)
{
    return row < document->table->row_count && !ferror_unlocked(out) &&
           !(document->selection && selection_is_cancelled(document->selection));
}

GPtrArray *output_warnings(const Document *document)
{
    GPtrArray *warnings = g_ptr_array_new();
    if (document->selection)
        g_ptr_array_extend(warnings, document->selection->warnings, NULL, NULL);
    if (document->table->caveat)
        g_ptr_array_add(warnings, (void *)document->table->caveat);
    return warnings;
}

static gboolean reorders_text(gunichar character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *output_escape(const char *text)
{
    const char *rest = text;
    while (g_ascii_isprint(*rest))
        rest++;
    if (!*rest)
        return g_strdup(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *escaped = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t')
            g_string_append(escaped, character == '\n' ? "\\n" : "\\t");
        else if (g_unichar_iscntrl(character) || reorders_text(character))
            g_string_append_printf(escaped, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(escaped, character);
    }
    return g_string_free(escaped, FALSE);
}

/* Line breaks stay, inside quotes. Other control characters are spelled out as in the terminal. */
static char *escape_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *original = *line;
        *line = output_escape(original);
    }
    return g_strjoinv("\n", lines);
}

static void write_csv_text(FILE *out, const char *raw)
{
    g_autofree char *text = escape_lines(raw);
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

static void write_csv_cell(FILE *out, const Cell *cell)
{
    char digits[UNITS_NUMBER_SIZE];
    g_autofree char *joined =
        cell->type == CELL_LIST ? g_strjoinv(" < ", (char **)cell->list) : NULL;
    if (joined || cell->type == CELL_TEXT)
        write_csv_text(out, joined ? joined : cell->text);
    else if (cell->type == CELL_BOOLEAN)
        fputs(cell->integer ? "true" : "false", out);
    else if (cell->type == CELL_REAL)
        fputs(units_format_real((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, cell->real), out);
    else if (cell->type != CELL_UNKNOWN)
        fwrite_unlocked(digits, 1, units_put_integer(digits, cell->integer), out);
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
            write_csv_cell(out, &cells[i]);
            fputc(i + 1 < table->column_count ? ',' : '\n', out);
        }
    }
}

enum { SCHEMA = 1 };

static void write_envelope(Json *json, const Selection *selection)
{
    const Recording *recording = selection ? selection->recording : NULL;
    Interval range = selection ? selection->range : (Interval){0};
    json_text(json, "capture", recording ? recording_capture(recording) : NULL);
    json_text(json, "estimated", recording ? timeline_estimates(recording->timeline) : NULL);
    json_cell(json, "duration_ns", cell_if(recording != NULL, cell_time(range.to - range.from)));
    json_cell(json, "from_ns", cell_if(recording != NULL, cell_time(range.from)));
    json_cell(json, "to_ns", cell_if(recording != NULL, cell_time(range.to)));
    json_cell(json, "cores", recording ? cell_integer(recording_cores(recording)) : cell_unknown());
    json_cell(json, "lost_events",
              recording ? cell_integer((gint64)recording_lost_events(recording)) : cell_unknown());
    json_cell(json, "lost_stacks",
              recording ? cell_integer((gint64)recording->timeline->facts->lost[LOSS_STACKS])
                        : cell_unknown());
}

void output_json(FILE *out, const Document *document)
{
    const Table *table = document->table;
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    json_integer(&json, "schema", SCHEMA);
    json_text(&json, "report", document->report);
    write_envelope(&json, document->selection);
    g_autoptr(GPtrArray) warnings = output_warnings(document);
    json_texts(&json, "warnings", (const char *const *)warnings->pdata, warnings->len);
    if (table->is_page)
        json_integer(&json, "total_rows", (gint64)table->source->row_count);
    if (table->total.type != CELL_UNKNOWN)
        json_cell(&json, "total", table->total);
    json_open(&json, "rows", '[');
    for (gsize row = 0; output_wants_row(out, document, row); row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        json.breaks_line = TRUE;
        json_open(&json, NULL, '{');
        for (gsize i = 0; i < table->column_count; i++)
            json_cell(&json, table->columns[i].name, cells[i]);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
    fputc('\n', out);
}
