#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/cli/remote.h"

/* A recorder's reply has these names. The first is the title of a paragraph. */
static const Column columns[] = {
    {"directory", "DIRECTORY", FALSE},       {"state", "STATE", FALSE},
    {"command", "COMMAND", FALSE},           {"pid", "PID", FALSE},
    {"recorder_pid", "RECORDER PID", FALSE}, {"capture", "CAPTURE", FALSE},
    {"elapsed_ns", "ELAPSED", FALSE},        {"kept_ns", "KEPT", FALSE},
    {"bytes", "BYTES ON DISK", FALSE},       {"ring_bytes", "BYTES OF RING", FALSE},
    {"snapshots", "SNAPSHOTS", FALSE},       {"lost_events", "LOST EVENTS", FALSE},
    {"lost_stacks", "LOST STACKS", FALSE},   {"exit_status", "EXIT STATUS", FALSE},
    {"failure", "FAILURE", FALSE},           {0},
};

static void add_row(Table *table, GVariant *reply)
{
    Cell cells[G_N_ELEMENTS(columns)];
    for (gsize i = 0; columns[i].name; i++) {
        gint64 number;
        if (!g_variant_lookup(reply, columns[i].name, "x", &number))
            cells[i] = cell_text(remote_text(reply, columns[i].name));
        else if (g_str_has_suffix(columns[i].name, "_ns"))
            cells[i] = cell_time(number);
        else
            cells[i] = cell_integer(number);
    }
    table_add_row(table, cells);
}

static void add_warnings(GPtrArray *warnings, GVariant *reply, gboolean with_directory)
{
    g_autofree const char **texts = NULL;
    g_variant_lookup(reply, "warnings", "^a&ay", &texts);
    for (const char **text = texts; text && *text; text++)
        g_ptr_array_add(warnings, with_directory ? g_strconcat(remote_text(reply, "directory"),
                                                               ": ", *text, NULL)
                                                 : g_strdup(*text));
}

static int status_of(const GPtrArray *replies)
{
    int status = EXIT_NOT_RECORDING;
    for (guint i = 0; i < replies->len; i++) {
        if (remote_text(replies->pdata[i], "failure"))
            return EXIT_FAILURE;
        if (g_strcmp0(remote_text(replies->pdata[i], "state"), "recording") == 0)
            status = EXIT_SUCCESS;
    }
    return status;
}

int command_status(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    const GOptionEntry entries[] = {OPTION_FORMAT(&format_name), {0}};
    g_autoptr(GError) error = NULL;
    const char *directory;
    if (!remote_parse(
            argc, argv,
            "Shows the recording in DIR, or all that run for you. The exit status is 0 if\n"
            "one is recording, and 3 if none is.\n\n"
            "Examples:\n"
            "  cvviz status\n"
            "  cvviz status flight --format json",
            entries, &directory, &error))
        return console_fail(error);
    OutputFormat format = output_find_format(format_name, &error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) replies = format ? remote_list(directory, warnings, &error) : NULL;
    if (!replies)
        return console_fail(error);

    int status = warnings->len > 0 ? EXIT_FAILURE : status_of(replies);
    g_autoptr(Table) table = table_new(columns);
    table->shape = SHAPE_PARAGRAPHS;
    for (guint i = 0; i < replies->len; i++) {
        add_row(table, replies->pdata[i]);
        add_warnings(warnings, replies->pdata[i], replies->len > 1);
    }
    Selection envelope = {.warnings = warnings};
    return console_print(format, &(Document){"status", &envelope, table}, &error)
               ? status
               : console_fail(error);
}
