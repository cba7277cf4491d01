#include "viewer/analysis/compare/diff.h"

#include <stdlib.h>

#include "commands.h"
#include "viewer/analysis/compare/comparability.h"
#include "viewer/cli/console.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/output/diff-markdown.h"
#include "viewer/output/diff-text.h"

/* Those of BEFORE, and then those of AFTER. */
typedef struct {
    GPtrArray *recordings, *selections, *measures;
    GPtrArray *labels; /* for warnings */
    guint before_count;
} Runs;

static Runs runs_new(void)
{
    return (Runs){g_ptr_array_new_with_free_func((GDestroyNotify)recording_free),
                  g_ptr_array_new_with_free_func((GDestroyNotify)selection_free),
                  g_ptr_array_new_with_free_func((GDestroyNotify)measures_free),
                  g_ptr_array_new_with_free_func(g_free), 0};
}

static void runs_clear(Runs *runs)
{
    g_ptr_array_unref(runs->labels);
    g_ptr_array_unref(runs->measures);
    g_ptr_array_unref(runs->selections);
    g_ptr_array_unref(runs->recordings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runs, runs_clear)

static gboolean add_run(Runs *runs, const char *directory, const char *label, Reading *reading,
                        GError **error)
{
    Recording *recording = reading_open_recording(reading, directory, error);
    if (!recording)
        return FALSE;
    g_ptr_array_add(runs->recordings, recording);
    Selection *selection = selection_new(recording, &reading->request, error);
    if (!selection) {
        g_prefix_error(error, "%s: ", directory);
        return FALSE;
    }
    g_ptr_array_add(runs->selections, selection);
    g_ptr_array_add(runs->labels, g_strdup(label));
    return TRUE;
}

static gboolean add_side(Runs *runs, const char *path, const char *label, Reading *reading,
                         GError **error)
{
    g_autofree char *first = recording_first_in_folder(path);
    if (!first)
        return add_run(runs, path, label, reading, error);
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *own = g_strdup_printf("%s's %s", label, path_last_part(entries->pdata[i]));
        if (manifest_exists(entries->pdata[i]) &&
            !add_run(runs, entries->pdata[i], own, reading, error))
            return FALSE;
    }
    return TRUE;
}

static void print_heading(const char *label, const char *path, const Recording *first, guint count)
{
    g_autofree char *command = recording_command(first);
    g_autoptr(GString) text = g_string_new(path);
    if (command)
        g_string_append_printf(text, " (%s)", command);
    if (count > 1)
        g_string_append_printf(text, ", the medians of %u runs", count);
    g_autofree char *escaped = output_escape(text->str);
    printf("%-7s %s\n", label, escaped);
}

static gboolean print(OutputFormat format, const Runs *runs, char **paths, const Table *table,
                      GError **error)
{
    guint count = runs->measures->len, middle = runs->before_count;
    g_autoptr(GPtrArray) warnings =
        comparability_warnings((const Measures *const *)runs->measures->pdata,
                               (const char *const *)runs->labels->pdata, count);
    Selection envelope = *(Selection *)runs->selections->pdata[middle];
    envelope.warnings = warnings;
    if (format == output_text) {
        progress_bar_make_way();
        print_heading("Before:", paths[0], runs->recordings->pdata[0], middle);
        print_heading("After:", paths[1], runs->recordings->pdata[middle], count - middle);
        putchar('\n');
        format = output_diff_text;
    }
    return console_print(format, &(Document){"diff", &envelope, table}, error);
}

static void say_reasons(const Table *table)
{
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        if (cells[DIFF_REASON].type == CELL_UNKNOWN)
            continue;
        g_autofree char *what = diff_describe_row(cells);
        gboolean fails = g_str_equal(cells[DIFF_VERDICT].text, verdict_names[VERDICT_FAIL]);
        console_say("%s%s %s", fails ? "" : "cannot tell: ", what, cells[DIFF_REASON].text);
    }
}

static OutputFormat find_format(const char *name, GError **error)
{
    if (name && g_ascii_strcasecmp(name, "markdown") == 0)
        return output_diff_markdown;
    OutputFormat format = output_find_format(name, NULL);
    if (!format)
        fail_usage(error, "--format expects text, csv, json or markdown, not \"%s\"", name);
    return format;
}

static int compare(char **paths, Reading *reading, const Gate *gate, OutputFormat format)
{
    g_autoptr(GError) error = NULL;
    g_auto(Runs) runs = runs_new();
    if (!add_side(&runs, paths[0], "BEFORE", reading, &error))
        return console_fail(error);
    runs.before_count = runs.selections->len;
    if (!add_side(&runs, paths[1], "AFTER", reading, &error))
        return console_fail(error);
    guint count = runs.selections->len;
    if (format == output_text || format == output_diff_markdown)
        selection_shorten_names((Selection *const *)runs.selections->pdata, count);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(runs.measures, measures_new(runs.selections->pdata[i]));
    const Measures *const *measures = (const Measures *const *)runs.measures->pdata;
    if (!gate_check(gate, measures, count, &error))
        return console_fail(error);
    Verdict worst;
    g_autoptr(Table) table = diff_table(measures, count, runs.before_count, gate, &worst);
    if (!print(format, &runs, paths, table, &error))
        return console_fail(error);
    say_reasons(table);
    return worst == VERDICT_FAIL          ? EXIT_OVER_LIMIT
           : worst == VERDICT_CANNOT_TELL ? EXIT_CANNOT_TELL
                                          : EXIT_SUCCESS;
}

int command_diff(int argc, char **argv)
{
    g_autofree char *format_name = NULL, *limit = NULL;
    g_auto(GStrv) measures = NULL;
    g_auto(Reading) reading = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT("format", &format_name, "FORMAT",
                    "text, csv, json or markdown (default: text)"),
        OPTION_TEXT("fail-over", &limit, "PERCENT",
                    "Exit with 3 if a measure grew by more than this, or 4 if noise may be why"),
        OPTION_LIST("measure", &measures, "MEASURE",
                    "wall, cpu, p50:FORMAT or p99:FORMAT; repeatable (default: wall)"),
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("BEFORE AFTER");
    g_option_context_set_summary(
        context, "Shows what changed between two recordings, or between two folders of runs from\n"
                 "cvviz record --repeat. A selection applies to all.\n\n"
                 "Examples:\n"
                 "  cvviz diff before after\n"
                 "  cvviz diff before after --fail-over 10 --measure cpu --format markdown");
    g_option_context_add_main_entries(context, entries, NULL);
    reading_add_options(&reading, context);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 2, &error))
        return console_fail(error);
    if (argc < 3) {
        fail_usage(&error, "name two recordings, as in: cvviz diff BEFORE AFTER");
        return console_fail(error);
    }
    g_auto(Gate) gate = {0};
    OutputFormat format = find_format(format_name, &error);
    if (!format || !gate_init(&gate, measures, limit, &error))
        return console_fail(error);
    return compare(argv + 1, &reading, &gate, format);
}
