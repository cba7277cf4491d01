#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/browser.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"
#include "viewer/server/server.h"

static gboolean is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

/* SSH_CONNECTION is the client's address and port, and then ours. */
static void explain_tunnel(int port)
{
    enum { ADDRESS = 2, PORT };
    g_auto(GStrv) ends =
        g_strsplit(is_set("SSH_CONNECTION") ? g_getenv("SSH_CONNECTION") : "", " ", -1);
    gboolean is_known = g_strv_length(ends) > PORT;
    g_autofree char *option = is_known && !g_str_equal(ends[PORT], "22")
                                  ? g_strdup_printf("-p %s ", ends[PORT])
                                  : g_strdup("");
    console_say("run this on your own machine, and open the URL there:");
    console_say("  ssh -L %d:127.0.0.1:%d -N %s%s@%s", port, port, option, g_get_user_name(),
                is_known ? ends[ADDRESS] : g_get_host_name());
}

/* Returns the file that leads the browser to the server, or NULL. */
static Redirect *open_or_explain_url(const Server *server, const ViewOptions *options)
{
    gboolean has_display = is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    gboolean is_remote = is_set("SSH_CONNECTION") || is_set("SSH_CLIENT") || is_set("SSH_TTY");
    g_autoptr(GError) error = NULL;
    Redirect *redirect = has_display && !is_remote && !options->no_open
                             ? browser_open(server_url(server), &error)
                             : NULL;
    if (error)
        console_say("%s", error->message);
    if (is_remote)
        explain_tunnel(server_port(server));
    else if (!redirect)
        console_say("open the URL in a browser.");
    console_say("serving until Ctrl-C.");
    return redirect;
}

/* The signals that end the server and remove the redirect file. Under nohup, SIGHUP is not one. */
static void list_endings(sigset_t *endings)
{
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    sigemptyset(endings);
    sigaddset(endings, SIGINT);
    sigaddset(endings, SIGTERM);
    if (hang_up.sa_handler != SIG_IGN)
        sigaddset(endings, SIGHUP);
}

static gboolean check_options(const ViewOptions *options, GError **error)
{
    for (char **item = options->source_map; item && *item; item++)
        if (!strchr(*item, '=') || **item == '=')
            return fail_usage(error, "--source-map expects OLD=NEW, two directories, not \"%s\"",
                              *item);
    return (options->port >= 0 && options->port <= G_MAXUINT16) ||
           fail_usage(error, "--port expects a number from 0 to 65535, not %d", options->port);
}

/* Threads take their priority from the one that starts them, so this comes before the first. */
static void make_way_for_program(const char *directory)
{
    enum { NICENESS = 10 };
    g_autofree char *path = directory ? g_strdup(directory) : recording_find_newest(NULL);
    gboolean is_ring;
    if (path && recording_is_running(path, &is_ring) && getpriority(PRIO_PROCESS, 0) < NICENESS)
        setpriority(PRIO_PROCESS, 0, NICENESS);
}

gboolean view_serve(const char *directory, Reading *reading, const ViewOptions *options,
                    GError **error)
{
    OpenOptions open = {.request = &reading->request, .source_map = options->source_map};
    if (!check_options(options, error) || !reading_get_load_options(reading, &open.load, error))
        return FALSE;

    /* Blocked before other threads exist, so that they all come to us. */
    sigset_t endings;
    list_endings(&endings);
    sigprocmask(SIG_BLOCK, &endings, NULL);

    make_way_for_program(directory);
    /* Most mistakes show within a second. For a longer reading, the page shows the progress. */
    g_autoptr(RecordingSet) recording_set = recording_set_new(directory, &open);
    g_autoptr(Server) server = recording_set_check(recording_set, G_TIME_SPAN_SECOND, error)
                                   ? server_start(recording_set, options->port, error)
                                   : NULL;
    if (!server)
        return FALSE;
    puts(server_url(server));
    fflush(stdout);
    g_autoptr(Redirect) redirect = open_or_explain_url(server, options);
    for (;;) {
        siginfo_t ending;
        gboolean is_ending =
            sigtimedwait(&endings, &ending, &(struct timespec){.tv_nsec = 200000000}) > 0;
        if (options->watch ? !options->watch(is_ending ? &ending : NULL, options->data) : is_ending)
            return TRUE;
        if (server_has_served_page(server))
            g_clear_pointer(&redirect, redirect_free);
        if (!recording_set_check(recording_set, 0, error))
            return FALSE;
    }
}

int command_view(int argc, char **argv)
{
    ViewOptions options = {0};
    g_auto(Reading) reading = {0};
    g_autoptr(GOptionContext) context = g_option_context_new("[DIR]");
    g_option_context_set_summary(
        context,
        "Serves a recording's timeline on 127.0.0.1, and prints its URL.\n"
        "Without DIR, it is the newest recording here. A folder of recordings is listed, and a\n"
        "recording that still runs is followed.\n\n"
        "Examples:\n"
        "  cvviz view --providers quiet.providers\n"
        "  cvviz view before --no-open");
    g_auto(GStrv) source_map = NULL;
    const GOptionEntry entries[] = {
        VIEW_OPTIONS(&options),
        OPTION_LIST("source-map", &source_map, "OLD=NEW",
                    "Find the sources of directory OLD in NEW; repeatable"),
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    reading_add_options(&reading, context);

    g_autoptr(GError) error = NULL;
    if (!arguments_parse(context, &argc, &argv, 1, &error))
        return console_fail(error);
    options.source_map = source_map;
    return view_serve(argc > 1 ? argv[1] : NULL, &reading, &options, &error) ? EXIT_SUCCESS
                                                                             : console_fail(error);
}
