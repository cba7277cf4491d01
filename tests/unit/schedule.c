#include "schedule.h"

#include "suite.h"
#include "viewer/format/kernel-trace.h"

static Recording recording;
Selection *selection;
static gint64 last_frame, last_site, last_span; /* a trace numbers each kind from 1 */

void select_part(SelectionRequest request)
{
    selection_free(selection);
    selection = selection_new(&recording, &request, NULL);
    ck_assert_ptr_nonnull(selection);
}

void select_all(gint64 end)
{
    static GPtrArray *no_warnings;
    no_warnings = no_warnings ? no_warnings : g_ptr_array_new();
    recording = (Recording){.timeline = (Timeline *)finish(end), .warnings = no_warnings};
    select_part((SelectionRequest){0});
}

static void append_cell(GString *text, const Cell *cell)
{
    g_autofree char *list = cell->type == CELL_LIST ? g_strjoinv("+", (char **)cell->list) : NULL;
    if (cell->type == CELL_UNKNOWN)
        g_string_append(text, "-");
    else if (list || cell->type == CELL_TEXT)
        g_string_append(text, list ? list : cell->text);
    else
        g_string_append_printf(text, "%d", (int)cell->integer);
}

const char *rows_of(const char *kind, OptionTexts texts, const char *columns)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    const Report *report = report_find(kind, NULL);
    Selection copy = *selection;
    ck_assert(option_texts_check(report, &texts, NULL) &&
              option_texts_interpret(report, &texts, &copy, NULL));
    g_autoptr(Table) table = report->make(&copy);
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        for (char **name = names; *name; name++) {
            gsize column = 0;
            while (!g_str_equal(table->columns[column].name, *name))
                column++;
            g_string_append(text, name > names ? " " : row ? "; " : "");
            append_cell(text, &cells[column]);
        }
    }
    return text->str;
}

const char *path(void)
{
    return rows_of("critical-path", (OptionTexts){0}, "tid state start_ns duration_ns");
}

void run(gint64 time, int tid)
{
    swap(time, tid, 0, RUNNABLE, tid);
}

void stop(gint64 time, int tid, int state)
{
    swap(time, tid, tid, state, 0);
}

void start(gint64 time, int tid)
{
    spawn(time, PID, PID, tid);
    run(time, tid);
}

void begin_running(void)
{
    last_frame = last_site = last_span = 0;
    begin();
    run(0, MAIN);
}

void send_wakeup(gint64 time, int tid, int waker)
{
    add((Event){EVENT_WAKING, .time = time,
                .stack = {tid, waker, waker ? WAKE_BY_THREAD : WAKE_BY_TIMER}});
}

void resume(gint64 time, int tid, int waker)
{
    send_wakeup(time, tid, waker);
    wake(time, tid);
    run(time, tid);
}

gint64 define_stack(const char *text)
{
    g_auto(GStrv) functions = g_strsplit(text, " ", -1);
    gint64 caller = 0;
    for (char **name = functions; *name; name++) {
        gint64 id = ++last_frame;
        const char *module = g_str_has_prefix(*name, "pthread") ? "/lib/libc.so.6" : "/app";
        add((Event){EVENT_MODULE, .definition = {id, .name = module}});
        add((Event){EVENT_LOCATION, .definition = {id, .module = id}});
        add((Event){EVENT_SYMBOL,
                    .definition = {id, .line = 7, .name = *name, .file = "app.c", .callee = ""}});
        add((Event){EVENT_STACK, .definition = {id, .caller = caller, .location = id}});
        caller = id;
    }
    return caller;
}

void sample(gint64 time, int tid, const char *stack)
{
    add((Event){EVENT_SAMPLE, .time = time, .stack = {tid, .stack = define_stack(stack)}});
}

void wait_for_mutex(gint64 time, int tid, gint64 address)
{
    gint64 stack = define_stack("work pthread_mutex_lock"), id = ++last_site;
    add((Event){EVENT_OBJECT,
                .definition = {id, .address = address, .pid = PID, .kind = OBJECT_FUTEX}});
    add((Event){EVENT_SITE, .definition = {id, .stack = stack, .object = id, .name = "futex"}});
    add((Event){EVENT_WAIT, .time = time, .stack = {tid, .site = id}});
    stop(time, tid, SLEEPING);
}

int open_marker(gint64 time, int tid, MarkerType type, const char *format, const char *text)
{
    gint64 id = ++last_span;
    add((Event){EVENT_MARKER, .time = time,
                .marker = {type, CV_IMPORTANCE_NORMAL, PID, tid, id, 0, "guid", "provider",
                           "series", text, format}});
    return (int)id;
}

void add_span(Interval time, int tid, const char *format, const char *text)
{
    leave(time.to, PID, tid, open_marker(time.from, tid, MARKER_SPAN, format, text));
}
