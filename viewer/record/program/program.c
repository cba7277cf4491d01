#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process-tally.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"

#define TERMINATION_TIME (2 * SECOND)

struct Program {
    int signals;
    sigset_t old_mask;
    struct sigaction old_child_action;
    struct rlimit old_file_limit;
    GPid pid;
    GHashTable *excluded; /* our descendants from before the launch */
    int exit_status;
    int interruption;
    gboolean is_attached;
    guint64 birth;            /* of an attached process, whose id may come to be another's */
    gboolean has_descendants; /* known once the launched process has ended */
};

Program *program_new(GError **error)
{
    /* With the last two blocked, a write fails in place of killing us. */
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&set, numbers[i]);
    int signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0) {
        fail_errno(error, "cannot watch signals");
        return NULL;
    }

    Program *program = g_new0(Program, 1);
    program->signals = signals;
    program->exit_status = -1;
    program->excluded = g_hash_table_new(NULL, NULL);
    sigprocmask(SIG_BLOCK, &set, &program->old_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &program->old_child_action);

    /* There is a descriptor for each perf event on each CPU. */
    getrlimit(RLIMIT_NOFILE, &program->old_file_limit);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){program->old_file_limit.rlim_max, program->old_file_limit.rlim_max});
    return program;
}

static void restore_inheritance(const Program *program)
{
    setrlimit(RLIMIT_NOFILE, &program->old_file_limit);
    sigaction(SIGCHLD, &program->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &program->old_mask, NULL);
}

void program_free(Program *program)
{
    if (!program)
        return;
    struct signalfd_siginfo late;
    while (read(program->signals, &late, sizeof late) > 0)
        continue;
    close(program->signals);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    restore_inheritance(program);
    g_hash_table_unref(program->excluded);
    g_free(program);
}

static gboolean fail_to_execute(const char *name, int reason, GError **error)
{
    if (reason != ENOENT)
        g_set_error(error, CV_ERROR, CV_ERROR_NOT_EXECUTABLE, "cannot run %s: %s", name,
                    g_strerror(reason));
    else if (!g_file_test(name, G_FILE_TEST_IS_REGULAR))
        g_set_error(error, CV_ERROR, CV_ERROR_NOT_FOUND, "cannot run %s: command not found", name);
    else if (strchr(name, '/'))
        g_set_error(error, CV_ERROR, CV_ERROR_NOT_FOUND,
                    "cannot run %s: its interpreter was not found", name);
    else
        g_set_error(error, CV_ERROR, CV_ERROR_NOT_FOUND,
                    "cannot run %s: it is not in PATH. Write ./%s.", name, name);
    return FALSE;
}

GArray *program_prepare(Program *program)
{
    GArray *before = proc_find_descendants(getpid(), NULL);
    for (guint i = 0; i < before->len; i++)
        g_hash_table_add(program->excluded, GINT_TO_POINTER(g_array_index(before, gint32, i)));
    return g_array_append_vals(before, &(gint32){getpid()}, 1);
}

GArray *program_list_processes(const Program *program)
{
    if (!program->is_attached)
        return proc_find_descendants(getpid(), program->excluded);
    return proc_list_family(program->pid, program->excluded);
}

char *program_describe_processes(const Program *program)
{
    ProcessTally tally = {0};
    g_autoptr(GArray) pids = program_list_processes(program);
    for (guint i = 0; i < pids->len; i++) {
        ProcStat stat;
        gint32 pid = g_array_index(pids, gint32, i);
        if (proc_read_stat(pid, &stat) && !proc_has_ended(&stat))
            process_tally_add(&tally, stat.name, pid);
    }
    return tally.count ? process_tally_describe(&tally) : NULL;
}

gboolean program_attach(Program *program, GPid pid, GError **error)
{
    ProcStat stat = {0};
    if (pid && !proc_read_stat(pid, &stat))
        return fail(error, "process %d has ended", pid);
    program->is_attached = TRUE;
    program->pid = pid;
    program->birth = stat.birth;
    g_hash_table_add(program->excluded, GINT_TO_POINTER(getpid()));
    return TRUE;
}

gboolean program_is_launched(const Program *program)
{
    return !program->is_attached;
}

gboolean program_launch(Program *program, char **command, char **environment, GError **error)
{
    int report[2], reason = 0;
    if (pipe2(report, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    /* Orphans become our children, so that we see a program that turns into a daemon end. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    program->pid = fork();
    if (program->pid == 0) {
        restore_inheritance(program);
        execvpe(command[0], command, environment);
        reason = errno;
        _exit(write(report[1], &reason, sizeof reason) < 0 ? 126 : 127);
    }
    gboolean ok = program->pid > 0 || fail_errno(error, "cannot fork");
    close(report[1]);
    if (ok && read(report[0], &reason, sizeof reason) == sizeof reason) {
        waitpid(program->pid, NULL, 0);
        ok = fail_to_execute(command[0], reason, error);
    }
    close(report[0]);
    return ok;
}

GPid program_pid(const Program *program)
{
    return program->pid;
}

int program_fd(const Program *program)
{
    return program->signals;
}

static void reap(Program *program)
{
    int status;
    for (GPid pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (pid == program->pid)
            program->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (program->exit_status >= 0) {
        g_autoptr(GArray) descendants = program_list_processes(program);
        program->has_descendants = descendants->len > 0;
    }
}

static void interrupt(Program *program, const struct signalfd_siginfo *signal)
{
    if (!program->interruption)
        program->interruption = (int)signal->ssi_signo;
    /* A signal from the terminal has reached the program too. */
    if (signal->ssi_code != SI_KERNEL && !program->is_attached && program->pid > 0 &&
        program->exit_status < 0)
        kill(program->pid, (int)signal->ssi_signo);
}

/* nohup ignores SIGHUP, and a blocked signal is queued all the same. */
static gboolean is_ignored_hangup(int number)
{
    struct sigaction action;
    return number == SIGHUP && sigaction(number, NULL, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

void program_update(Program *program)
{
    struct signalfd_siginfo signal;
    while (read(program->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        if (number == SIGCHLD && !program->is_attached && program->pid > 0)
            reap(program);
        else if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ &&
                 !is_ignored_hangup(number))
            interrupt(program, &signal);
    }
}

int program_interruption(const Program *program)
{
    return program->interruption;
}

int program_exit_status(const Program *program)
{
    return program->exit_status;
}

gboolean program_is_alive(const Program *program)
{
    ProcStat stat;
    if (!program->is_attached)
        return program->exit_status < 0 || program->has_descendants;
    return !program->pid || (proc_read_stat(program->pid, &stat) && stat.birth == program->birth &&
                             !proc_has_ended(&stat));
}

static void signal_and_wait(Program *program, int number)
{
    g_autoptr(GArray) processes = program_list_processes(program);
    for (guint i = 0; i < processes->len; i++)
        kill(g_array_index(processes, gint32, i), number);
    gint64 deadline = clock_now() + TERMINATION_TIME;
    while (program_is_alive(program) && clock_now() < deadline) {
        poll(&(struct pollfd){program->signals, POLLIN, 0}, 1, 20);
        program_update(program);
    }
}

void program_terminate(Program *program)
{
    g_assert(!program->is_attached);
    signal_and_wait(program, SIGTERM);
    if (program_is_alive(program))
        signal_and_wait(program, SIGKILL);
}
