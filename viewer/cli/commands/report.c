#include <stdlib.h>

#include "commands.h"
#include "viewer/analysis/reports/report-options.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"

static void describe(GOptionContext *context)
{
    g_autoptr(GString) text = g_string_new(
        "Prints a report. Without DIR, it is of the newest recording here. KIND is one of:\n\n");
    for (const Report *report = reports; report->name; report++)
        g_string_append_printf(text, "  %-14s %s\n", report->name, report->description);
    g_string_append(text, "\nSTATE is one of:");
    for (const char *const *state = state_names; *state; state++)
        g_string_append_printf(text, " %s%s", *state, state[1] ? "," : "\n");
    g_string_append(text, "KEY is one of: format, text, thread, span\n\n"
                          "Examples:\n"
                          "  cvviz report findings\n"
                          "  cvviz report latency --tail 5\n"
                          "  cvviz report blocking before --state io\n"
                          "  cvviz report threads --from 1s --to 1.5s --format csv");
    g_option_context_set_summary(context, text->str);
}

int command_report(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    g_auto(OptionTexts) texts = {0};
    g_auto(Reading) reading = {0};
    const GOptionEntry entries[] = {
        OPTION_FORMAT(&format_name),
        OPTION_TEXT("state", &texts.state, "STATE", "Only this state, in blocking and segments"),
        OPTION_TEXT("noise", &texts.noise, "PERCENT",
                    "Leave what is smaller out of a call tree (default: 2)"),
        OPTION_FLAG("my-code", &texts.my_code,
                    "In a call tree, only the program's code and what it calls"),
        OPTION_FLAG("bottom-up", &texts.bottom_up, "Turn a call tree over: callers below callees"),
        OPTION_FLAG("fold", &texts.fold,
                    "In a call tree, fold recursion and chains of library calls"),
        OPTION_TEXT("focus", &texts.focus, "FUNCTION", "Begin a call tree at this function"),
        OPTION_TEXT("interval", &texts.interval, "T", "The length of a row of utilization"),
        OPTION_TEXT("text", &texts.text, "TEXT",
                    "Only the markers or functions that contain this, in any letter case"),
        OPTION_TEXT("by", &texts.by, "KEY",
                    "Group spans by format, text or thread; stacks by thread or span; processes by "
                    "command; critical-path by process, function or object"),
        OPTION_TEXT("at", &texts.at, "T", "The instant of stacks and tasks (default: the last)"),
        OPTION_TEXT("kind", &texts.kind, "FORMAT", "In latency, only the spans with this format"),
        OPTION_TEXT("tail", &texts.tail, "PERCENT",
                    "In latency, how many of the slowest to explain (default: 1, or five spans)"),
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
    OutputFormat format = report ? output_find_format(format_name, &error) : NULL;
    if (!format || !option_texts_check(report, &texts, &error) ||
        !reading_open(&reading, argc > 2 ? argv[2] : NULL, &error) ||
        !option_texts_interpret(report, &texts, reading.selection, &error))
        return console_fail(error);

    if (format == output_text)
        selection_shorten_names(&reading.selection, 1);
    g_autoptr(Table) table = report->make(reading.selection);
    return console_print(format, &(Document){report->name, reading.selection, table}, &error)
               ? EXIT_SUCCESS
               : console_fail(error);
}
