#include "json-writer.h"
#include "output.h"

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
