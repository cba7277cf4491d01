/* Each report as a table of the same name and columns. Values are bound, and never part of the SQL.
 */
#include <sqlite3.h>
#include <stdlib.h>

#include "export.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/error.h"
#include "viewer/output/json-writer.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static int bind_as_json(sqlite3_stmt *statement, int index, Cell cell)
{
    char *text = NULL;
    size_t size;
    Json json = {.out = open_memstream(&text, &size)};
    json_cell(&json, NULL, cell);
    fclose(json.out);
    return sqlite3_bind_text(statement, index, text, -1, free);
}

static int bind_cell(sqlite3_stmt *statement, int index, Cell cell)
{
    switch (cell.type) {
    case CELL_UNKNOWN:
        return sqlite3_bind_null(statement, index);
    case CELL_REAL:
        return sqlite3_bind_double(statement, index, cell.real);
    case CELL_TEXT:
        return sqlite3_bind_text(statement, index, g_utf8_make_valid(cell.text, -1), -1, g_free);
    case CELL_LIST:
        return bind_as_json(statement, index, cell);
    default:
        return sqlite3_bind_int64(statement, index, cell.integer);
    }
}

static gboolean execute(sqlite3 *database, const char *sql)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static gboolean write_table(sqlite3 *database, const char *name, const Table *table)
{
    g_autoptr(GString) create = g_string_new(NULL), insert = g_string_new(NULL);
    g_string_printf(create, "CREATE TABLE \"%s\" (", name);
    g_string_printf(insert, "INSERT INTO \"%s\" VALUES (", name);
    for (gsize i = 0; i < table->column_count; i++) {
        const char *end = i + 1 < table->column_count ? ", " : ")";
        g_string_append_printf(create, "\"%s\"%s", table->columns[i].name, end);
        g_string_append_printf(insert, "?%s", end);
    }
    g_autoptr(sqlite3_stmt) statement = NULL;
    gboolean ok = execute(database, create->str) &&
                  sqlite3_prepare_v2(database, insert->str, -1, &statement, NULL) == SQLITE_OK;
    for (gsize row = 0; ok && row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        for (gsize i = 0; ok && i < table->column_count; i++)
            ok = bind_cell(statement, (int)i + 1, cells[i]) == SQLITE_OK;
        ok = ok && sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
    }
    return ok;
}

static gboolean write_warnings(sqlite3 *database, const GPtrArray *warnings)
{
    static const Column columns[] = {{"text", NULL, FALSE}, {0}};
    g_autoptr(Table) table = table_new(columns);
    for (guint i = 0; i < warnings->len; i++)
        table_add_row(table, (Cell[]){cell_text(warnings->pdata[i])});
    return write_table(database, "warnings", table);
}

gboolean export_sqlite(const char *path, const Selection *selection, GError **error)
{
    Selection whole_trees = *selection;
    whole_trees.options.noise_percent = 0;

    /* A relative path that begins with "file:" would be read as a URI. */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    g_autoptr(sqlite3) database = NULL;
    gboolean ok = sqlite3_open(plain, &database) == SQLITE_OK &&
                  execute(database, "PRAGMA journal_mode = OFF; BEGIN");
    for (const Report *report = reports; ok && report->name; report++) {
        g_autoptr(Table) table = report->make(&whole_trees);
        ok = write_table(database, report->name, table);
    }
    ok = ok && write_warnings(database, selection->warnings) && execute(database, "COMMIT");
    return ok || fail(error, "%s", sqlite3_errmsg(database));
}
