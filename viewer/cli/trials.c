/*
 * A recorder takes over its process: it reaps every child, swallows signals, and under plain sudo
 * gives up root for good. So each step runs in a child of its own, and answers in shared memory.
 */
#include "trials.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "console.h"
#include "viewer/format/error.h"
#include "viewer/record/destination.h"
#include "viewer/record/program/caller.h"

typedef struct {
    char folder[PATH_MAX];
    gboolean created_folder;
    int exit_status, error_code;
    char failure[2 * PATH_MAX];
} Answer;

typedef struct {
    const Trials *trials;
    guint index;
    Answer *answer;
    off_t input_start; /* -1 if standard input cannot be read again */
    sigset_t signals, old_mask;
    struct sigaction old_child_action;
    gboolean is_interrupted;
} Runner;

typedef gboolean (*Step)(const Runner *runner, GError **error);

/* The thread count, or else the run's number. */
static guint count_at(const Trials *trials, guint index)
{
    return trials->counts ? g_array_index(trials->counts, guint, index) : index + 1;
}

static guint count_runs(const Trials *trials)
{
    return trials->counts ? trials->counts->len : trials->repeats;
}

char *trials_directory(const Trials *trials, const char *folder, guint index)
{
    /* With equal widths, a list by name is a list by count. */
    int width = snprintf(NULL, 0, "%u", count_at(trials, count_runs(trials) - 1));
    g_autofree char *name = g_strdup_printf("%s-%0*u", trials->counts ? "threads" : "run", width,
                                            count_at(trials, index));
    return g_build_filename(folder, name, NULL);
}

static gboolean leave_sudo(GError **error)
{
    if (!caller_used_sudo())
        return TRUE;
    g_autofree char *user = caller_leave_sudo(error);
    return user != NULL;
}

/* It is claimed as a recording is. Having no manifest, it is never taken for the newest one. */
static gboolean claim_folder(const Runner *runner, GError **error)
{
    const RecorderOptions *options = runner->trials->options;
    g_autofree char *name = g_strconcat(options->command   ? options->command[0]
                                        : options->process ? options->process
                                                           : "all",
                                        runner->trials->counts ? "-scale" : "-runs", NULL);
    Destination *destination =
        leave_sudo(error) ? destination_claim(options->directory, name, error) : NULL;
    if (!destination)
        return FALSE;
    rmdir(destination->kernel);
    rmdir(destination->markers);
    g_strlcpy(runner->answer->folder, destination->shown, sizeof runner->answer->folder);
    runner->answer->created_folder = destination->created;
    destination_free(destination);
    return TRUE;
}

static GStrv fill_in(char **command, guint count)
{
    g_autofree char *number = g_strdup_printf("%u", count);
    GStrv filled = g_new0(char *, g_strv_length(command) + 1);
    for (guint i = 0; command[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(command[i], SWEEP_PLACEHOLDER, -1);
        filled[i] = g_strjoinv(number, parts);
    }
    return filled;
}

static gboolean record_run(const Runner *runner, GError **error)
{
    const Trials *trials = runner->trials;
    g_auto(GStrv) command = trials->counts
                                ? fill_in(trials->options->command, count_at(trials, runner->index))
                                : g_strdupv(trials->options->command);
    g_autofree char *directory = trials_directory(trials, runner->answer->folder, runner->index);
    RecorderOptions options = *trials->options;
    options.command = command;
    options.directory = directory;
    if (trials->diverts_output && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return fail_errno(error, "cannot divert the program's output");
    if (runner->input_start >= 0)
        lseek(STDIN_FILENO, runner->input_start, SEEK_SET);

    RecorderResult result;
    gboolean ok = recorder_run(&options, &result, error);
    g_free(result.directory);
    runner->answer->exit_status = ok ? result.exit_status : 0;
    return ok && (result.exit_status == 0 ||
                  fail(error, "%s exited with status %d", command ? command[0] : "the process",
                       result.exit_status));
}

static void watch_signals(Runner *runner)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGQUIT};
    sigemptyset(&runner->signals);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&runner->signals, numbers[i]);
    /* nohup ignores SIGHUP, and a blocked signal is queued all the same. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&runner->signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &runner->signals, &runner->old_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &runner->old_child_action);
}

static void restore_signals(const Runner *runner)
{
    sigaction(SIGCHLD, &runner->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
}

static int wait_for(Runner *runner, pid_t child)
{
    int status = 0;
    siginfo_t signal;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sigwaitinfo(&runner->signals, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        runner->is_interrupted = TRUE;
        /* A signal from the terminal has reached the child too. */
        if (signal.si_code != SI_KERNEL)
            kill(child, signal.si_signo);
    }
    for (int number; (number = sigtimedwait(&runner->signals, NULL, &(struct timespec){0})) > 0;)
        runner->is_interrupted |= number != SIGCHLD;
    return status;
}

static gboolean run_in_child(Runner *runner, Step step, GError **error)
{
    Answer *answer = runner->answer;
    pid_t child = fork();
    if (child < 0)
        return fail_errno(error, "cannot fork");
    if (child == 0) {
        GError *failure = NULL;
        restore_signals(runner);
        if (!step(runner, &failure)) {
            g_strlcpy(answer->failure, failure->message, sizeof answer->failure);
            answer->error_code = failure->domain == CV_ERROR ? failure->code : CV_ERROR_FAILED;
        }
        _exit(failure ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    int status = wait_for(runner, child);
    if (runner->is_interrupted)
        return fail(error, "interrupted");
    if (WIFSIGNALED(status))
        return fail(error, "the recorder was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        g_set_error_literal(error, CV_ERROR, answer->error_code, answer->failure);
    return WEXITSTATUS(status) == 0;
}

static gboolean record_all(Runner *runner, GError **error)
{
    const Trials *trials = runner->trials;
    for (; runner->index < count_runs(trials); runner->index++) {
        guint count = count_at(trials, runner->index);
        g_autofree char *threads =
            g_strdup_printf("with %u thread%s", count, count == 1 ? "" : "s");
        console_say("run %u of %u%s%s", runner->index + 1, count_runs(trials),
                    trials->counts ? ", " : "", trials->counts ? threads : "");
        if (!run_in_child(runner, record_run, error)) {
            if (trials->counts)
                g_prefix_error(error, "stopped at the run %s: ", threads);
            else
                g_prefix_error(error, "stopped at run %u: ", count);
            return FALSE;
        }
    }
    return TRUE;
}

/* NULL if nothing was recorded. Only a folder that we made is removed then. */
static char *keep_folder(const Answer *answer)
{
    g_autoptr(GDir) folder = g_dir_open(answer->folder, 0, NULL);
    if (folder && g_dir_read_name(folder))
        return g_strdup(answer->folder);
    if (answer->created_folder)
        rmdir(answer->folder);
    return NULL;
}

gboolean trials_record(Trials *trials, char **folder, GError **error)
{
    Answer *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return fail_errno(error, "cannot map memory");
    Runner runner = {
        .trials = trials, .answer = answer, .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    watch_signals(&runner);
    gboolean ok = run_in_child(&runner, claim_folder, error) && record_all(&runner, error);
    gboolean is_caller = leave_sudo(ok ? error : NULL);
    *folder = is_caller ? keep_folder(answer) : NULL;
    trials->exit_status = answer->exit_status;
    restore_signals(&runner);
    munmap(answer, sizeof *answer);
    return ok && is_caller && (*folder || fail(error, "the recordings have been removed"));
}
