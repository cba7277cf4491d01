#include <signal.h>
#include <stdlib.h>

#include "commands.h"
#include "viewer/analysis/anonymity.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"
#include "viewer/output/exports/export.h"
#include "viewer/server/offline/bundle.h"

static const ExportFormat formats[] = {
    {"html", .write_stream = bundle_write},
    {"archive", .write_file = export_archive, .check = export_archive_check},
    {"svg", .write_stream = export_svg},
    {"chrome", .write_stream = export_chrome},
    {"folded", .write_stream = export_folded},
    {"sqlite", .write_file = export_sqlite},
    {0},
};

static gboolean check_whole(const SelectionRequest *request, GError **error)
{
    return !(request->from || request->to || request->span || request->processes ||
             request->threads || request->hidden || request->providers) ||
           fail_usage(error, "an archive holds the whole recording, so it takes no selection. Give "
                             "that to the command that opens it, or export a part as html.");
}

int command_export(int argc, char **argv)
{
    g_autofree char *format_name = NULL, *path = NULL;
    Disclosure disclosure = {0};
    g_auto(Reading) reading = {0};
    const GOptionEntry entries[] = {
        OPTION_TEXT(
            "format", &format_name, "FORMAT",
            "html, archive, svg, chrome (for Perfetto), folded (for flame graphs) or sqlite"),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "The file to write, or - for standard output", "FILE"},
        OPTION_FLAG("name-others", &disclosure.names_others,
                    "Keep the names of the machine's other processes"),
        OPTION_FLAG("full-commands", &disclosure.has_full_commands,
                    "Keep all arguments of the program's commands"),
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[DIR]");
    g_option_context_set_summary(
        context, "Writes a recording as a page, as one file, as a picture or for another tool.\n"
                 "Without DIR, it is the newest one here.\n\n"
                 "Examples:\n"
                 "  cvviz export --format html -o slow.html --from 1s --to 2s\n"
                 "  cvviz export before --format archive -o before.cvviz\n"
                 "  cvviz export before --format folded -o -");
    g_option_context_add_main_entries(context, entries, NULL);
    reading_add_options(&reading, context);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 1, &error) ||
        (!path && !fail_usage(&error, "name the file to write with -o FILE")))
        return console_fail(error);
    /* Past a limit on file sizes, a write must fail and not kill us, so that we can say why. */
    signal(SIGXFSZ, SIG_IGN);
    const ExportFormat *format = choose("--format", format_name, formats, sizeof *formats, &error);
    reading.keeps_files = format && format->write_file == export_archive;
    if (!format || (reading.keeps_files && !check_whole(&reading.request, &error)) ||
        !reading_open(&reading, argc > 1 ? argv[1] : NULL, &error))
        return console_fail(error);
    if (format->write_stream == bundle_write || format->write_stream == export_svg)
        selection_shorten_names(&reading.selection, 1);
    g_autoptr(Anonymity) anonymity = anonymity_new(reading.selection, disclosure);
    const Selection *selection = anonymity_selection(anonymity);
    if (g_strcmp0(path, "-") == 0)
        progress_bar_make_way();
    if (!export_write(format, selection, path, &error))
        return console_fail(error);
    console_warn(reading.selection);
    if (!disclosure.names_others && !anonymity_knows_program(reading.recording) &&
        !reading.request.processes && !reading.request.threads)
        console_say(
            "this recording is not of one program, so the export names all its processes.%s",
            reading.keeps_files ? "" : " With --process, the others are anonymous.");
    return EXIT_SUCCESS;
}
