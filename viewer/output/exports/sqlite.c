/* Each report as a table of the same name and columns. Values are bound, and never in the SQL. */
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/error.h"
#include "viewer/output/json-writer.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* From this many rows on, a table is stored in two, behind a view. */
enum { LONG_TABLE = 1000000, ROWS_AN_INSERT = 128, RECENT_KINDS = 1 << 14 };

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

/* The statement inserts `rows` rows of `count` values. */
static sqlite3_stmt *prepare_insert(sqlite3 *database, const char *name, gsize count, gsize rows)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO \"%s\" VALUES ", name);
    for (gsize i = 0; i < count * rows; i++)
        g_string_append_printf(sql, "%s?%s",
                               i % count ? ","
                               : i       ? ",("
                                         : "(",
                               (i + 1) % count ? "" : ")");
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql->str, -1, &statement, NULL);
    return statement;
}

static gboolean insert(sqlite3_stmt *statement, const Cell *cells, gsize count)
{
    gboolean ok = statement != NULL;
    for (gsize i = 0; ok && i < count; i++)
        ok = bind_cell(statement, (int)i + 1, cells[i]) == SQLITE_OK;
    return ok && sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
}

static gboolean is_time(const Column *column)
{
    return g_str_has_suffix(column->name, "_ns");
}

typedef enum { ALL_COLUMNS, TIME_COLUMNS, OTHER_COLUMNS } Columns;

static char *list_columns(const Table *table, Columns which)
{
    GString *list = g_string_new(NULL);
    for (const Column *column = table->columns; column->name; column++)
        if (which == ALL_COLUMNS || is_time(column) == (which == TIME_COLUMNS))
            g_string_append_printf(list, ", \"%s\"", column->name);
    return g_string_free(list, FALSE);
}

static gboolean write_short_table(sqlite3 *database, const char *name, const Table *table)
{
    g_autofree char *columns = list_columns(table, ALL_COLUMNS);
    g_autofree char *create = g_strdup_printf("CREATE TABLE \"%s\" (%s)", name, columns + 2);
    gboolean ok = execute(database, create);
    g_autoptr(sqlite3_stmt) statement =
        ok ? prepare_insert(database, name, table->column_count, 1) : NULL;
    for (gsize row = 0; ok && row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        ok = insert(statement, cells, table->column_count);
    }
    return ok;
}

/* Rows of one kind differ in their times alone. Texts stay in place, so addresses tell. */
typedef struct {
    sqlite3_stmt *insert;
    gsize count;  /* of a kind's cells, the first of which is its id */
    Cell *recent; /* RECENT_KINDS of them. One that has been pushed out is written again. */
    gint64 last_id;
} Kinds;

/* Sets the first cell. */
static gboolean number_kind(Kinds *kinds, Cell *cells)
{
    guint64 hash = 0;
    for (gsize i = 1; i < kinds->count; i++)
        hash = hash * 31 + (guint64)cells[i].integer;
    Cell *known = kinds->recent + (hash * 0x9e3779b97f4a7c15 >> 32) % RECENT_KINDS * kinds->count;
    gsize same = 1;
    while (same < kinds->count && known[same].type == cells[same].type &&
           known[same].integer == cells[same].integer)
        same++;
    gboolean is_new = same < kinds->count || known->integer == 0;
    cells[0] = is_new ? cell_integer(++kinds->last_id) : known[0];
    if (is_new)
        memcpy(known, cells, kinds->count * sizeof *cells);
    return !is_new || insert(kinds->insert, cells, kinds->count);
}

static gboolean create_view(sqlite3 *database, const char *name, const Table *table)
{
    g_autofree char *all = list_columns(table, ALL_COLUMNS),
                    *times = list_columns(table, TIME_COLUMNS),
                    *others = list_columns(table, OTHER_COLUMNS);
    g_autofree char *sql =
        g_strdup_printf("CREATE TABLE \"%1$s_times\" (kind_id%2$s); CREATE TABLE \"%1$s_kinds\" "
                        "(kind_id INTEGER PRIMARY KEY%3$s);"
                        "CREATE VIEW \"%1$s\" AS SELECT %4$s FROM \"%1$s_times\" CROSS JOIN "
                        "\"%1$s_kinds\" USING (kind_id)",
                        name, times, others, all + 2);
    return execute(database, sql);
}

/* Written out, the stacks of a million segments would take half a gigabyte. */
static gboolean write_long_table(sqlite3 *database, const char *name, const Table *table)
{
    gboolean times[TABLE_MAX_COLUMNS] = {0};
    gsize width = 1;
    for (gsize i = 0; i < table->column_count; i++)
        width += times[i] = is_time(&table->columns[i]);
    if (!create_view(database, name, table))
        return FALSE;
    g_autofree char *of_times = g_strconcat(name, "_times", NULL),
                    *of_kinds = g_strconcat(name, "_kinds", NULL);
    gsize count = table->column_count + 2 - width;
    g_autoptr(sqlite3_stmt) one_kind = prepare_insert(database, of_kinds, count, 1),
                            many = prepare_insert(database, of_times, width, ROWS_AN_INSERT),
                            one = prepare_insert(database, of_times, width, 1);
    g_autofree Cell *recent = g_new0(Cell, RECENT_KINDS * count),
                    *batch = g_new(Cell, ROWS_AN_INSERT * width);
    Kinds kinds = {one_kind, count, recent, 0};
    Cell cells[TABLE_MAX_COLUMNS], kind[TABLE_MAX_COLUMNS + 1] = {0};
    gboolean ok = TRUE;
    for (gsize row = 0; ok && row < table->row_count; row++) {
        Cell *first = batch + row % ROWS_AN_INSERT * width;
        table->make_row(table, row, cells);
        Cell *next[] = {kind + 1, first + 1};
        for (gsize i = 0; i < table->column_count; i++)
            *next[times[i]]++ = cells[i];
        ok = number_kind(&kinds, kind);
        *first = kind[0];
        if (row >= table->row_count / ROWS_AN_INSERT * ROWS_AN_INSERT)
            ok = ok && insert(one, first, width);
        else if ((row + 1) % ROWS_AN_INSERT == 0)
            ok = ok && insert(many, batch, ROWS_AN_INSERT * width);
    }
    return ok;
}

static gboolean write_table(sqlite3 *database, const char *name, const Table *table)
{
    return (table->row_count < LONG_TABLE ? write_short_table : write_long_table)(database, name,
                                                                                  table);
}

static gboolean write_warnings(sqlite3 *database, const GPtrArray *warnings)
{
    static const Column columns[] = {{"text", NULL, FALSE}, {0}};
    g_autoptr(Table) table = table_new(columns);
    for (guint i = 0; i < warnings->len; i++)
        table_add_row(table, (Cell[]){cell_text(warnings->pdata[i])});
    return write_table(database, "warnings", table);
}

typedef struct {
    Selection selection;
    GAsyncQueue *tables;
    gsize count;
} Maker;

/* The last report first: the long tables are then written while the summary is worked out. */
static void *make_tables(void *data)
{
    Maker *maker = data;
    for (gsize i = maker->count; i-- > 0;)
        g_async_queue_push(maker->tables, reports[i].make(&maker->selection));
    return NULL;
}

static gboolean write_reports(sqlite3 *database, const Selection *selection)
{
    g_autoptr(GAsyncQueue) tables = g_async_queue_new();
    Maker maker = {*selection, tables, 0};
    maker.selection.options.noise_percent = 0;
    while (reports[maker.count].name)
        maker.count++;
    GThread *thread = g_thread_new("reports", make_tables, &maker);
    gboolean ok = TRUE;
    for (gsize i = maker.count; i-- > 0;) {
        g_autoptr(Table) table = g_async_queue_pop(tables);
        ok = ok && write_table(database, reports[i].name, table);
    }
    g_thread_join(thread);
    return ok;
}

gboolean export_sqlite(const char *path, const Selection *selection, GError **error)
{
    /* A relative path that begins with "file:" would be read as a URI. */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    g_autoptr(sqlite3) database = NULL;
    gboolean ok = sqlite3_open_v2(plain, &database,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                  NULL) == SQLITE_OK &&
                  execute(database, "PRAGMA journal_mode = OFF; BEGIN") &&
                  write_reports(database, selection) &&
                  write_warnings(database, selection->warnings) && execute(database, "COMMIT");
    return ok || fail(error, "%s", sqlite3_errmsg(database));
}
