/*
 * analysis/tables: a Table is the result of every report. The terminal, CSV, JSON and the page all
 * show the same one, so their figures agree.
 *
 * It has fixed columns and typed cells, and a cell may be unknown. Rows are read through
 * `make_row`, which either copies stored cells or works them out from the timeline, so a table of
 * millions of rows needs only a few bytes for each. Making a row can add to the table's texts, so
 * only one thread may read a table at a time.
 *
 * Searching, sorting and paging (arrange.h) wrap a table in another that holds row numbers. A Tally
 * (tally.h) sums by key, and call-tree.h merges a tally of stacks into a tree.
 */
#pragma once

#include <glib.h>

typedef enum {
    CELL_UNKNOWN,
    CELL_INTEGER,
    CELL_TIME,
    CELL_REAL,
    CELL_BOOLEAN,
    CELL_TEXT,
    CELL_LIST
} CellType;

typedef struct {
    CellType type;
    union {
        gint64 integer; /* also a time in nanoseconds, or a boolean */
        double real;
        const char *text;
        const char *const *list; /* up to a NULL */
    };
} Cell;

typedef struct {
    const char *name;
    const char *heading; /* in the terminal; NULL leaves the column out there */
    gboolean is_sparse;  /* the terminal leaves it out while it is all zero, false or unknown */
} Column;

enum { TABLE_MAX_COLUMNS = 40 };

typedef enum {
    SHAPE_GRID,
    SHAPE_OUTLINE,    /* the columns are a section, an item, its value and a percentage */
    SHAPE_TREE,       /* the first column is the depth of the second */
    SHAPE_PARAGRAPHS, /* a grid with sentences in it: the terminal gives each cell a line */
    SHAPE_SECTIONS,   /* grids: the first two columns are the title and the text above each */
} TableShape;

typedef struct Table Table;

/* Makes a row on demand, so that a table of millions of rows need not store its cells. */
typedef void (*RowMaker)(const Table *table, gsize row, Cell *cells);

struct Table {
    const Column *columns; /* ends with one that has no name */
    gsize column_count, row_count;
    TableShape shape;
    const char *const *brief_sections; /* of an outline: the terminal gives each one line */
    const char *caveat;                /* a warning about this table alone, or NULL */
    Cell total; /* of a profile: the weight of all its stacks, shown or not */
    RowMaker make_row;
    const void *context; /* borrowed, unless there is a `free_context` */
    GDestroyNotify free_context;
    GArray *data;     /* owned: the cells, or whatever `make_row` needs */
    gboolean is_page; /* of its source */
    Table *source;    /* owned: the table whose rows it picks, or NULL */
    GStringChunk *texts;
    GHashTable *places; /* some of those, by their stacks */
    GHashTable *lists;  /* those that its cells point to, by a key of their maker's */
};

/* A table to fill with table_add_row(). */
Table *table_new(const Column *columns);
void table_add_row(Table *table, const Cell *cells);

/* A table with a row for each element of `rows`, which it takes. */
Table *table_new_lazy(const Column *columns, GArray *rows, RowMaker make_row, const void *context);

void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* The place of a column that it has. */
gsize table_column(const Table *table, const char *name);

/* A cell with text that lives as long as the table. */
Cell table_printf(const Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline Cell cell_unknown(void)
{
    return (Cell){.type = CELL_UNKNOWN};
}

static inline Cell cell_integer(gint64 value)
{
    return (Cell){CELL_INTEGER, .integer = value};
}

static inline Cell cell_time(gint64 ns)
{
    return (Cell){CELL_TIME, .integer = ns};
}

static inline Cell cell_real(double value)
{
    return (Cell){CELL_REAL, .real = value};
}

static inline Cell cell_boolean(gboolean value)
{
    return (Cell){CELL_BOOLEAN, .integer = value != 0};
}

static inline Cell cell_text(const char *text)
{
    return text ? (Cell){CELL_TEXT, .text = text} : cell_unknown();
}

static inline Cell cell_if(gboolean is_known, Cell cell)
{
    return is_known ? cell : cell_unknown();
}

/* For a name, which is unknown where it is empty. */
static inline Cell cell_name(const char *name)
{
    return cell_if(name && *name, cell_text(name));
}
