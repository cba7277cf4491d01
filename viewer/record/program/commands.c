#include "commands.h"

#include <fcntl.h>
#include <unistd.h>

#include "target.h"
#include "viewer/format/command.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"

#define EXPECTATION_TIME (200 * MILLISECOND)

/* An exec is reported before its arguments are in place, and may be preempted between the two. */
#define LONGEST_EXEC SECOND

typedef struct {
    gint32 pid;
    gint64 time;
} Exec;

struct Commands {
    CtfStream *stream;
    Jits *jits;
    GArray *unread; /* of Exec */
    gint64 last_exec;
};

Commands *commands_new(CtfStream *stream, Jits *jits)
{
    Commands *commands = g_new(Commands, 1);
    *commands = (Commands){stream, jits, g_array_new(FALSE, FALSE, sizeof(Exec)), clock_now()};
    return commands;
}

void commands_free(Commands *commands)
{
    if (commands)
        g_array_unref(commands->unread);
    g_free(commands);
}

static gboolean write_command(const Commands *commands, gint32 pid, gint64 time)
{
    ProcStat stat;
    g_auto(GStrv) words = target_arguments(pid);
    if (!words[0] || !proc_read_stat(pid, &stat))
        return FALSE;
    g_autofree char *path = g_strdup_printf("/proc/%d/cwd", pid);
    int directory = open(path, O_PATH | O_CLOEXEC);
    g_auto(GStrv) files = command_shorten(words, directory);
    if (directory >= 0)
        close(directory);
    g_autofree char *line = command_quote_start(words), *short_line = command_quote_start(files);
    CTF_WRITE(commands->stream, KERNEL_COMMAND, time, NUMBER(pid), NUMBER(stat.parent), TEXT(line),
              TEXT(short_line));
    return TRUE;
}

void commands_note_exec(Commands *commands, gint32 pid, gint64 time)
{
    g_array_append_vals(commands->unread, &(Exec){pid, time}, 1);
    commands->last_exec = time;
}

void commands_advance(Commands *commands)
{
    guint kept = 0;
    for (guint i = 0; i < commands->unread->len; i++) {
        Exec exec = g_array_index(commands->unread, Exec, i);
        if (proc_is_ours() && write_command(commands, exec.pid, exec.time))
            continue;
        /* An empty command says that the one from before the exec no longer holds. */
        if (!proc_is_ours() || proc_is_gone(exec.pid) || clock_now() - exec.time > LONGEST_EXEC)
            CTF_WRITE(commands->stream, KERNEL_COMMAND, exec.time, NUMBER(exec.pid), NUMBER(0),
                      TEXT(""), TEXT(""));
        else
            g_array_index(commands->unread, Exec, kept++) = exec;
    }
    g_array_set_size(commands->unread, kept);
}

void commands_note_process(Commands *commands, gint32 pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *binary = g_file_read_link(link, NULL);
    write_command(commands, pid, clock_now());
    if (binary)
        jits_note_file(commands->jits, pid, binary, 0, 0);
}

gboolean commands_are_expected(const Commands *commands, gint64 now)
{
    return now - commands->last_exec < EXPECTATION_TIME;
}
