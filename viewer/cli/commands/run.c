#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"
#include "viewer/format/error.h"
#include "viewer/record/program/caller.h"

static gboolean summarize(const char *directory, gboolean full_names, GError **error)
{
    g_auto(Reading) reading = {.request.full_names = full_names};
    if (!reading_open(&reading, directory, error))
        return FALSE;
    selection_shorten_names(&reading.selection, 1);
    g_autoptr(Table) summary = report_summary(reading.selection);
    return console_print(output_text, &(Document){"summary", reading.selection, summary}, error);
}

static gboolean serve(const char *directory, gboolean full_names, const ViewOptions *view,
                      GError **error)
{
    g_auto(Reading) reading = {.request.full_names = full_names};
    return view_serve(directory, &reading, view, error);
}

static int fail_to_show(const char *directory, const GError *error)
{
    console_say("%s", error->message);
    console_say("the recording is in %s", directory);
    return EXIT_RECORDER_FAILED;
}

/*
 * For --live, the recorder is a child, and we serve. The other way round, the viewer and its
 * browser would be among the recorder's descendants, which are the program.
 */
typedef struct {
    pid_t recorder; /* 0 once it has ended */
    int status;
    char *directory;
    gboolean full_names;
} LiveRun;

static int announcement = -1;

static void announce(const char *directory)
{
    dprintf(announcement, "%s", directory);
    close(announcement);
}

static void reap(LiveRun *run, int flags)
{
    int status;
    if (!run->recorder || waitpid(run->recorder, &status, flags) != run->recorder)
        return;
    run->recorder = 0;
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_RECORDER_FAILED;
}

/* Ctrl-C ends the recording, and the next one the viewer. The terminal sends it to us both. */
static gboolean watch_recorder(const siginfo_t *ending, void *data)
{
    LiveRun *run = data;
    if (!run->recorder)
        return !ending;
    if (ending && ending->si_code != SI_KERNEL)
        kill(run->recorder, ending->si_signo);
    gboolean is_leaving = ending && ending->si_signo != SIGINT;
    reap(run, is_leaving ? 0 : WNOHANG);
    g_autoptr(GError) error = NULL;
    if (!run->recorder && !summarize(run->directory, run->full_names, &error))
        run->status = fail_to_show(run->directory, error);
    return !is_leaving;
}

static int run_live(RecorderOptions options, gboolean full_names, ViewOptions view)
{
    g_autoptr(GError) error = NULL;
    int ends[2];
    signal(SIGCHLD, SIG_DFL);
    LiveRun run = {.recorder = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1, .full_names = full_names};
    if (run.recorder < 0) {
        fail_errno(&error, "cannot start the recorder");
        return record_fail(error);
    }
    close(ends[run.recorder ? 1 : 0]);
    if (run.recorder == 0) {
        announcement = ends[1];
        options.announce = announce;
        g_autofree char *directory = NULL;
        return record_once(&options, &directory);
    }
    /* Others have the pipe's end too, and a path fits one write. */
    char directory[PATH_MAX] = "";
    run.directory = directory;
    view.watch = watch_recorder;
    view.data = &run;
    g_autofree char *user = caller_used_sudo() ? caller_leave_sudo(&error) : NULL;
    if (read(ends[0], directory, sizeof directory - 1) > 0 &&
        (error || !serve(directory, full_names, &view, &error)))
        fail_to_show(directory, error);
    close(ends[0]);
    reap(&run, 0);
    return error ? EXIT_RECORDER_FAILED : run.status;
}

int command_run(int argc, char **argv)
{
    gboolean no_view = FALSE, live = FALSE, full_names = FALSE;
    ViewOptions view = {0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("no-view", &no_view, "Stop after the summary"),
        OPTION_FLAG("live", &live, "Open the viewer at once, and follow the program in it"),
        OPTION_FULL_NAMES(&full_names),
        VIEW_OPTIONS(&view),
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(RecordRequest) request =
        record_request_parse(argc, argv,
                             "Records a program, prints the summary and opens the viewer.\n\n"
                             "Examples:\n"
                             "  cvviz run --sudo -- xz -T4 -k big.tar\n"
                             "  cvviz run --sudo --no-view --duration 10s -- ./server",
                             entries, &error);
    if (!request || (live && no_view &&
                     !fail_usage(&error, "--live opens the viewer, so it takes no --no-view")))
        return record_fail(error);
    if (live)
        return run_live(*record_request_options(request), full_names, view);
    g_autofree char *directory = NULL;
    int status = record_once(record_request_options(request), &directory);
    if (!directory || (summarize(directory, full_names, &error) &&
                       (no_view || serve(directory, full_names, &view, &error))))
        return status;
    return fail_to_show(directory, error);
}
