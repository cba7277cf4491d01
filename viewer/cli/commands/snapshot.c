#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/cli/remote.h"

int command_snapshot(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Save into this new directory (default: RECORDING-snapshot-N)", "DIR"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    const char *directory;
    if (!remote_parse(
            argc, argv,
            "Saves what a recording with --ring holds now as a recording of its own, and\n"
            "prints its directory. Without DIR, it is the only one that runs for you.\n\n"
            "Examples:\n"
            "  cvviz snapshot\n"
            "  cvviz snapshot flight -o stall",
            entries, &directory, &error))
        return console_fail(error);
    /* The recorder has a working directory of its own. */
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        output && !g_path_is_absolute(output) ? g_build_filename(here, output, NULL) : NULL;
    gboolean has_answered;
    g_autoptr(GVariant) reply =
        remote_ask(directory, "snapshot", absolute ? absolute : output, &has_answered, &error);
    if (!reply)
        return console_fail(error);
    if (has_answered)
        return remote_conclude(reply);
    console_say("no recorder of yours runs with --ring in %s. cvviz view opens it as it is.",
                remote_text(reply, "directory"));
    return EXIT_FAILURE;
}
