/*
 * cli/commands: one file for each subcommand, with its options and its help text. To add one,
 * declare it here and give it a row in main.c.
 *
 * run, scale and start take record's options, and run serves the page as view does, so those parts
 * of record.c and view.c are declared here too. record and run exit with the program's status, and
 * so use 125 to 127 for their own failures, as env does.
 */
#pragma once

#include <signal.h>

#include "viewer/analysis/reports/reports.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/reading.h"
#include "viewer/output/output.h"
#include "viewer/record/recorder.h"

enum {
    EXIT_USAGE = 2,
    EXIT_OVER_LIMIT = 3,
    EXIT_NOT_RECORDING = 3,
    EXIT_CANNOT_TELL = 4,
    EXIT_RECORDER_FAILED = 125,
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_record(int argc, char **argv);
int command_scale(int argc, char **argv);
int command_start(int argc, char **argv);
int command_status(int argc, char **argv);
int command_snapshot(int argc, char **argv);
int command_stop(int argc, char **argv);
int command_view(int argc, char **argv);
int command_report(int argc, char **argv);
int command_export(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_symbolize(int argc, char **argv);
int command_providers(int argc, char **argv);
int command_doctor(int argc, char **argv);

/* clang-format off */
#define SYMBOL_OPTIONS(path, search)                                                               \
    OPTION_TEXT("symbol-path", path, "DIR[:DIR]", "Look for debug files here too"),                \
    OPTION_FLAG("debuginfod", &(search)->asks_debuginfod,                                          \
                "Download missing debug files from the servers in DEBUGINFOD_URLS")
/* clang-format on */

/* Sets the search's directories, which the caller frees. `path` may be NULL. */
gboolean symbol_options_interpret(const char *path, SymbolSearch *search, GError **error);

/* What record's options ask for. */
typedef struct RecordRequest RecordRequest;

/* Parses record's options and those in `more`. The request borrows from `argv`. */
RecordRequest *record_request_parse(int argc, char **argv, const char *help,
                                    const GOptionEntry *more, GError **error);
const RecorderOptions *record_request_options(const RecordRequest *request);
void record_request_free(RecordRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordRequest, record_request_free)

/* Sets `*directory`, which the caller frees, if there is a recording. Returns the exit status. */
int record_once(const RecorderOptions *options, char **directory);

/* Says what went wrong, and returns the exit status for it. */
int record_fail(const GError *error);

typedef struct {
    int port;
    gboolean no_open;
    char **source_map;

    /* If not NULL, it is called often, and with each signal that would end the server. FALSE ends
     * it. */
    gboolean (*watch)(const siginfo_t *ending, void *data);
    void *data;
} ViewOptions;

/* clang-format off */
#define VIEW_OPTIONS(options)                                                                      \
    {"port", 0, 0, G_OPTION_ARG_INT, &(options)->port, "Serve on this port of 127.0.0.1", "N"},    \
    {"no-open", 0, 0, G_OPTION_ARG_NONE, &(options)->no_open, "Only print the URL", NULL}
/* clang-format on */

/* Serves the page until Ctrl-C. */
gboolean view_serve(const char *directory, Reading *reading, const ViewOptions *options,
                    GError **error);
