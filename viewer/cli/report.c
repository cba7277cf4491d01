#include <stdlib.h>

#include "arguments.h"
#include "commands.h"
#include "console.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"

static void describe(GOptionContext *context)
{
    g_autoptr(GString) text = g_string_new(
        "Prints a report. Without DIR, it is of the newest recording here. KIND is one of:\n\n");
    for (const Report *report = reports; report->name; report++)
        g_string_append_printf(text, "  %-12s %s\n", report->name, report->description);
    g_string_append(text, "\n  cvviz report threads --from 1s --to 1.5s --format csv");
    g_option_context_set_summary(context, text->str);
}

typedef struct {
    char *format, *state, *noise, *interval;
    gboolean my_code;
} Texts;

static void texts_clear(Texts *texts)
{
    g_free(texts->format);
    g_free(texts->state);
    g_free(texts->noise);
    g_free(texts->interval);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Texts, texts_clear)

static gboolean parse_state(const char *name, int *state, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (*state = 0; *state < STATES; ++*state) {
        if (g_ascii_strcasecmp(name, state_names[*state]) == 0)
            return TRUE;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", state_names[*state]);
    }
    return fail_usage(error, "there is no state \"%s\". Choose from: %s", name, known->str);
}

static gboolean check_use(const Report *report, const Texts *texts, GError **error)
{
    const struct {
        const char *name;
        gboolean is_given;
        int need;
    } options[] = {
        {"--state", texts->state != NULL, TAKES_STATE},
        {"--noise", texts->noise != NULL, TAKES_TREE_OPTIONS},
        {"--my-code", texts->my_code, TAKES_TREE_OPTIONS},
        {"--interval", texts->interval != NULL, TAKES_INTERVAL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_given && !(report->takes & options[i].need))
            return fail_usage(error, "the report %s takes no %s. See cvviz report --help.",
                              report->name, options[i].name);
    return TRUE;
}

static gboolean interpret(const Texts *texts, ReportOptions *options, GError **error)
{
    options->my_code = texts->my_code;
    if (texts->noise) {
        char *end;
        options->noise_percent = g_ascii_strtod(texts->noise, &end);
        if (end == texts->noise || (*end && !g_str_equal(end, "%")) ||
            !(options->noise_percent >= 0 && options->noise_percent <= 100))
            return fail_usage(error, "--noise expects a percentage from 0 to 100, not \"%s\"",
                              texts->noise);
    }
    return (!texts->state || parse_state(texts->state, &options->state, error)) &&
           (!texts->interval ||
            units_parse_time("--interval", texts->interval, &options->interval, error));
}

int command_report(int argc, char **argv)
{
    g_auto(Texts) texts = {0};
    g_auto(Reading) reading = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT("format", &texts.format, "FORMAT", "text (the default), csv or json"),
        OPTION_TEXT("state", &texts.state, "STATE", "Only this state, in blocking and segments"),
        OPTION_TEXT("noise", &texts.noise, "PERCENT",
                    "Leave what is smaller out of a call tree (default: 2)"),
        OPTION_FLAG("my-code", &texts.my_code,
                    "In a call tree, only the program's code and what it calls"),
        OPTION_TEXT("interval", &texts.interval, "T", "The length of a row of utilization"),
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("KIND [DIR]");
    describe(context);
    g_option_context_add_main_entries(context, entries, NULL);
    reading_add_options(&reading, context);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 2, &error))
        return console_fail(error);
    const Report *report = report_find(argc > 1 ? argv[1] : NULL, &error);
    OutputFormat format = report ? output_find_format(texts.format, &error) : NULL;
    if (!format || !check_use(report, &texts, &error) ||
        !reading_open(&reading, argc > 2 ? argv[2] : NULL, &error) ||
        !interpret(&texts, &reading.selection->options, &error))
        return console_fail(error);

    g_autoptr(Table) table = report->make(reading.selection);
    return console_print(format, &(Document){report->name, reading.selection, table}, &error)
               ? EXIT_SUCCESS
               : console_fail(error);
}
