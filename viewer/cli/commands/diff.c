#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "viewer/analysis/compare/comparability.h"
#include "viewer/analysis/compare/diff.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"
#include "viewer/output/diff-text.h"

typedef struct {
    Recording *recording;
    Selection *selection;
    Measures *measures;
} Side;

static void side_clear(Side *side)
{
    measures_free(side->measures);
    selection_free(side->selection);
    recording_free(side->recording);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static gboolean side_open(Side *side, const char *directory, Reading *reading, GError **error)
{
    side->recording = reading_open_recording(reading, directory, error);
    if (!side->recording)
        return FALSE;
    side->selection = selection_new(side->recording, &reading->request, error);
    if (!side->selection) {
        g_prefix_error(error, "%s: ", directory);
        return FALSE;
    }
    return TRUE;
}

static gboolean parse_limit(const char *text, double *percent, GError **error)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || (*end && strcmp(end, "%") != 0))
        return fail_usage(error, "--fail-over expects a percentage, such as 5 or 2.5, not \"%s\"",
                          text);
    return TRUE;
}

static void print_heading(const char *label, const Recording *recording)
{
    g_autofree char *command = recording_command(recording);
    g_autofree char *text =
        command ? g_strdup_printf("%s (%s)", recording->path, command) : g_strdup(recording->path);
    g_autofree char *escaped = output_escape(text);
    printf("%-7s %s\n", label, escaped);
}

static gboolean print(OutputFormat format, const Side *before, const Side *after, GError **error)
{
    g_autoptr(Table) table = diff_table(before->measures, after->measures);
    g_autoptr(GPtrArray) warnings =
        comparability_warnings((const Measures *[]){before->measures, after->measures},
                               (const char *[]){"BEFORE", "AFTER"}, 2);
    Selection envelope = *after->selection;
    envelope.warnings = warnings;
    if (format == output_text) {
        print_heading("Before:", before->recording);
        print_heading("After:", after->recording);
        putchar('\n');
        format = output_diff_text;
    }
    return console_print(format, &(Document){"diff", &envelope, table}, error);
}

/* Only the wall time counts: states, locks and findings swing between runs of the same program. */
static int judge(gint64 before, gint64 after, double limit)
{
    double percent = 100.0 * (double)(after - before) / (double)MAX(before, 1);
    if (percent <= limit)
        return EXIT_SUCCESS;
    g_autofree char *from = units_format_time(before), *to = units_format_time(after);
    console_say("the wall time grew by %.2f%%, from %s to %s, and --fail-over allows %g%%", percent,
                from, to, limit);
    return EXIT_OVER_LIMIT;
}

int command_diff(int argc, char **argv)
{
    g_autofree char *format_name = NULL, *limit_text = NULL;
    g_auto(Reading) reading = {0};
    const GOptionEntry entries[] = {
        OPTION_FORMAT(&format_name),
        OPTION_TEXT("fail-over", &limit_text, "PERCENT",
                    "Exit with 3 if the wall time grew by more than this"),
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("BEFORE AFTER");
    g_option_context_set_summary(
        context, "Shows what changed between two recordings. A selection applies to both.\n\n"
                 "Examples:\n"
                 "  cvviz diff before after\n"
                 "  cvviz diff before after --fail-over 10");
    g_option_context_add_main_entries(context, entries, NULL);
    reading_add_options(&reading, context);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 2, &error))
        return console_fail(error);
    if (argc < 3) {
        fail_usage(&error, "name two recordings, as in: cvviz diff BEFORE AFTER");
        return console_fail(error);
    }
    double limit = 0;
    g_auto(Side) before = {0}, after = {0};
    OutputFormat format = output_find_format(format_name, &error);
    if (!format || (limit_text && !parse_limit(limit_text, &limit, &error)) ||
        !side_open(&before, argv[1], &reading, &error) ||
        !side_open(&after, argv[2], &reading, &error))
        return console_fail(error);
    if (format == output_text)
        selection_shorten_names((Selection *[]){before.selection, after.selection}, 2);
    before.measures = measures_new(before.selection);
    after.measures = measures_new(after.selection);
    if (!print(format, &before, &after, &error))
        return console_fail(error);
    return limit_text ? judge(before.measures->wall_ns, after.measures->wall_ns, limit)
                      : EXIT_SUCCESS;
}
