/* babeltrace2 judges this text. Here SQLite's JSON functions only look up a few values in it. */
#include "metadata-json.h"

#include <sqlite3.h>
#include <string.h>

#include "viewer/format/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A stretch of the text, without its separator. */
typedef struct {
    const char *json;
    gsize size;
} Fragment;

/* The first of each kind is all that we need. */
enum { TRACE, CLOCK, STREAM, KINDS };
static const char *const kinds[KINDS] = {"trace-class", "clock-class", "data-stream-class"};

/* In each query, ?1 is a fragment. This one has no row for one that is not a whole object. */
#define SELECT_KIND "SELECT json_extract(?1, '$.type') WHERE json_type(?1) = 'object'"

enum { FREQUENCY, SECONDS, CYCLES };
#define SELECT_CLOCK                                                                               \
    "SELECT json_extract(?1, '$.frequency'), json_extract(?1, '$.offset-from-origin.seconds'),"    \
    "    json_extract(?1, '$.offset-from-origin.cycles')"

enum { IS_BLOB, LENGTH, ALIGNMENT, BYTE_ORDER_NAME, IS_MAGIC, ROLE };
#define SELECT_FIELDS(structure)                                                                   \
    "SELECT json_extract(field, '$.type') = 'static-length-blob',"                                 \
    "    json_extract(field, '$.length'), json_extract(field, '$.alignment'),"                     \
    "    json_extract(field, '$.byte-order'),"                                                     \
    "    'packet-magic-number' IN (SELECT value FROM json_each(field, '$.roles')),"                \
    "    coalesce(json_extract(field, '$.roles[0]'), name) "                                       \
    "FROM (SELECT json_extract(value, '$.field-class') AS field,"                                  \
    "    json_extract(value, '$.name') AS name"                                                    \
    "    FROM json_each(?1, '$." structure ".member-classes'))"

static void ask_of(sqlite3_stmt *query, Fragment fragment)
{
    sqlite3_reset(query);
    sqlite3_bind_text64(query, 1, fragment.json, fragment.size, SQLITE_STATIC, SQLITE_UTF8);
}

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql, Fragment fragment)
{
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &query, NULL) == SQLITE_OK)
        ask_of(query, fragment);
    return query;
}

static gboolean has_row(sqlite3_stmt *query)
{
    return query && sqlite3_step(query) == SQLITE_ROW;
}

static gboolean is_text(sqlite3_stmt *row, int column, const char *text)
{
    return g_strcmp0((const char *)sqlite3_column_text(row, column), text) == 0;
}

/* Adds up a structure's fields. Returns FALSE at one of unknown size. */
static gboolean measure_fields(Metadata *metadata, sqlite3_stmt *fields)
{
    /* The CPU has no role, only a name. */
    static const char *const roles[PACKET_FIELDS] = {"packet-total-length",
                                                     "data-stream-class-id",
                                                     "default-clock-timestamp",
                                                     "packet-end-default-clock-timestamp",
                                                     "packet-sequence-number",
                                                     "discarded-event-record-counter-snapshot",
                                                     "cpu_id"};
    int status;
    while ((status = sqlite3_step(fields)) == SQLITE_ROW) {
        gboolean is_blob = sqlite3_column_int(fields, IS_BLOB);
        gboolean has_order = sqlite3_column_type(fields, BYTE_ORDER_NAME) != SQLITE_NULL;
        gint64 length = sqlite3_column_int64(fields, LENGTH);
        guint64 bits = (guint64)CLAMP(length, 0, 64) * (is_blob ? 8 : 1);
        guint64 alignment = (guint64)sqlite3_column_int64(fields, ALIGNMENT) / 8;
        if ((!is_blob && !has_order) || bits == 0 || bits % 8 ||
            (alignment > 1 && metadata->header_size % alignment))
            return FALSE;
        for (int i = 0; has_order && i < PACKET_FIELDS; i++)
            if (is_text(fields, ROLE, roles[i]))
                metadata->fields[i] = (FieldPlace){metadata->header_size, bits / 8};
        if (is_text(fields, ROLE, roles[PACKET_BITS]))
            metadata->is_big_endian = is_text(fields, BYTE_ORDER_NAME, "big-endian");
        metadata->header_size += bits / 8;
    }
    return status == SQLITE_DONE;
}

static void find_layout(Metadata *metadata, sqlite3 *database, const Fragment *first)
{
    g_autoptr(sqlite3_stmt) header =
        prepare(database, SELECT_FIELDS("packet-header-field-class"), first[TRACE]);
    g_autoptr(sqlite3_stmt) context =
        prepare(database, SELECT_FIELDS("packet-context-field-class"), first[STREAM]);
    if (!context || !has_row(header) || !sqlite3_column_int(header, IS_MAGIC))
        return;
    sqlite3_reset(header);
    if (measure_fields(metadata, header))
        measure_fields(metadata, context);
}

static void find_clock_offset(Metadata *metadata, sqlite3 *database, Fragment fragment)
{
    const gint64 second = 1000000000;
    g_autoptr(sqlite3_stmt) clock = prepare(database, SELECT_CLOCK, fragment);
    gint64 seconds;
    metadata->has_clock_offset =
        has_row(clock) && sqlite3_column_int64(clock, FREQUENCY) == second &&
        !__builtin_mul_overflow(sqlite3_column_int64(clock, SECONDS), second, &seconds) &&
        !__builtin_add_overflow(seconds, sqlite3_column_int64(clock, CYCLES),
                                &metadata->clock_offset);
}

/* Fills `first`, and returns what follows the last whole fragment. */
static const char *find_fragments(sqlite3_stmt *kind, const char *text, Fragment *first)
{
    while (*text == JSON_RECORD_SEPARATOR) {
        const char *end = strchrnul(text + 1, JSON_RECORD_SEPARATOR);
        Fragment fragment = {text + 1, end - text - 1};
        ask_of(kind, fragment);
        if (!has_row(kind))
            break;
        for (int i = 0; i < KINDS; i++)
            if (!first[i].json && is_text(kind, 0, kinds[i]))
                first[i] = fragment;
        text = end;
    }
    return text;
}

gboolean metadata_read_json(Metadata *metadata, const char *text, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    g_autoptr(sqlite3_stmt) kind = sqlite3_open(":memory:", &database) == SQLITE_OK
                                       ? prepare(database, SELECT_KIND, (Fragment){0})
                                       : NULL;
    if (!kind)
        return fail(error, "it is CTF 2, which needs SQLite with its JSON functions: %s",
                    sqlite3_errmsg(database));
    Fragment first[KINDS] = {0};
    const char *end = find_fragments(kind, text, first);
    if (!first[STREAM].json)
        return fail(error, "its metadata is cut short or is not CTF 2");
    metadata->text = g_strndup(text, end - text);
    metadata->was_cut |= *end != '\0';
    find_layout(metadata, database, first);
    find_clock_offset(metadata, database, first[CLOCK]);
    return TRUE;
}
