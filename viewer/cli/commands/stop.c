#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/cli/remote.h"

int command_stop(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    const char *directory;
    if (!remote_parse(
            argc, argv,
            "Ends a recording that runs, waits until it is complete, and prints its\n"
            "directory. A program that cvviz launched is ended; an attached one runs on.\n"
            "Without DIR, it is the only recording that runs for you.\n\n"
            "Examples:\n"
            "  cvviz stop\n"
            "  cvviz stop flight",
            (GOptionEntry[]){{0}}, &directory, &error))
        return console_fail(error);
    gboolean has_answered;
    g_autoptr(GVariant) reply = remote_ask(directory, "stop", NULL, &has_answered, &error);
    if (!reply)
        return console_fail(error);
    if (!has_answered && g_strcmp0(remote_text(reply, "state"), "unfinished") == 0) {
        console_say("no recorder answers for %s, which is unfinished but can be read. Its recorder "
                    "was killed, is another user's, or is a cvviz record that Ctrl-C stops.",
                    remote_text(reply, "directory"));
        return EXIT_FAILURE;
    }
    if (!has_answered)
        console_say("the recording had already ended");
    return remote_conclude(reply);
}
