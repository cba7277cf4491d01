/*
 * cli: the program cvviz. It parses arguments, calls the other stages and prints what they give.
 *
 * The table below names the subcommands, and each has a file in commands/. The files beside this
 * one are what several of them share: reading.h opens a recording, remote.h asks a running
 * recorder, and parts.h finds the helper, the plugin and the module.
 *
 * Results go to standard output. Remarks, warnings and errors go to standard error through
 * console.h, which escapes the text that they quote. The other stages return a GError, and here it
 * becomes a message and an exit status.
 */
#include <stdlib.h>

#include "console.h"
#include "viewer/cli/commands/commands.h"

static const struct {
    const char *name, *purpose;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "record a program, print the summary and open the viewer", command_run},
    {"record", "record a program", command_record},
    {"scale", "record a program at several thread counts, and compare the runs", command_scale},
    {"start", "begin a recording in the background", command_start},
    {"status", "show the recordings that run", command_status},
    {"snapshot", "save what a flight recorder holds now", command_snapshot},
    {"stop", "end a recording that runs", command_stop},
    {"view", "open a recording in the browser", command_view},
    {"report", "print a report as text, CSV or JSON", command_report},
    {"export", "write a recording as a page, as a picture or for another tool", command_export},
    {"diff", "show what changed between two recordings", command_diff},
    {"symbolize", "copy a recording, with the names from debug files", command_symbolize},
    {"providers", "show how a provider file is understood", command_providers},
    {"doctor", "check what can be captured here, and how to get more", command_doctor},
};

static void print_usage(FILE *out)
{
    fputs("Usage: cvviz COMMAND [OPTION...]\n\nShows what the threads of a program do.\n\n", out);
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].purpose);
    fputs("\nStart with:  cvviz run --sudo -- PROGRAM [ARG...]\nOptions:     cvviz COMMAND --help\n"
          "Manual:      man cvviz\n",
          out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("cvviz " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[1], commands[i].name)) {
            g_autofree char *name = g_strconcat("cvviz ", argv[1], NULL);
            g_set_prgname(name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    console_say("there is no command \"%s\". See cvviz --help.", argv[1]);
    return EXIT_USAGE;
}
