#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"

static gboolean show(const char *directory, gboolean no_view, gboolean full_names,
                     const ViewOptions *view, GError **error)
{
    g_auto(Reading) reading = {.request.full_names = full_names};
    if (!reading_open(&reading, directory, error))
        return FALSE;
    selection_shorten_names(&reading.selection, 1);
    g_autoptr(Table) summary = report_summary(reading.selection);
    return console_print(output_text, &(Document){"summary", reading.selection, summary}, error) &&
           (no_view || view_serve(directory, &reading, view, error));
}

int command_run(int argc, char **argv)
{
    gboolean no_view = FALSE, full_names = FALSE;
    ViewOptions view = {0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("no-view", &no_view, "Stop after the summary"),
        OPTION_FULL_NAMES(&full_names),
        VIEW_OPTIONS(&view),
        {0},
    };
    g_autofree char *directory = NULL;
    int status =
        record_from_arguments(argc, argv,
                              "Records a program, prints the summary and opens the viewer.\n\n"
                              "Examples:\n"
                              "  cvviz run --sudo -- xz -T4 -k big.tar\n"
                              "  cvviz run --sudo --no-view --duration 10s -- ./server",
                              entries, &directory);
    g_autoptr(GError) error = NULL;
    if (!directory || show(directory, no_view, full_names, &view, &error))
        return status;
    console_say("%s", error->message);
    console_say("the recording is in %s", directory);
    return EXIT_RECORDER_FAILED;
}
