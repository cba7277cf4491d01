#include "console.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/cli/commands/commands.h"
#include "viewer/format/error.h"

void console_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *escaped = output_escape(text);
    /* A remark that nobody reads must not end a recording, or change its exit status. */
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    progress_bar_hide();
    fprintf(stderr, "cvviz: %s\n", escaped);
    sigaction(SIGPIPE, &before, NULL);
}

int console_fail(const GError *error)
{
    console_say("%s", error->message);
    return g_error_matches(error, CV_ERROR, CV_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}

void console_warn(const Selection *selection)
{
    for (guint i = 0; i < selection->warnings->len; i++)
        console_say("warning: %s", (char *)selection->warnings->pdata[i]);
}

gboolean console_print(OutputFormat format, const Document *document, GError **error)
{
    progress_bar_make_way();
    format(stdout, document);
    progress_bar_hide();
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail_errno(error, "cannot write the report");
    if (format == output_csv && document->selection)
        console_warn(document->selection);
    if (format == output_csv && document->table->caveat)
        console_say("warning: %s", document->table->caveat);
    return TRUE;
}

enum { CELLS = 30, RUNNER = 4, LINE_SIZE = 80, FRAME_US = 100000 };

static GThread *painter;
static GMutex lock;
static GCond hidden;
static gboolean is_wanted; /* these two are under the lock */
static const Progress *watched;

/* Where the end is not known, a few cells run to and fro. */
static void compose(char line[LINE_SIZE], gint64 elapsed)
{
    gint64 total = watched ? watched->total : 0, reached = watched ? watched->reached : 0;
    gboolean is_indexing = watched && watched->is_indexing, is_measured = total > 0 && !is_indexing;
    double share = is_measured ? MIN((double)reached / (double)total, 1) : 0;
    const gint64 way = CELLS - RUNNER;
    gint64 first = is_measured ? 0 : way - ABS(elapsed / FRAME_US % (2 * way) - way);

    char cells[CELLS + 1] = {0}, percent[sizeof " 100%"] = "";
    memset(cells, '.', CELLS);
    memset(cells + first, '#', is_measured ? (gsize)(share * CELLS) : RUNNER);
    if (is_measured)
        g_snprintf(percent, sizeof percent, " %d%%", (int)(share * 100));
    const char *label = is_indexing ? "indexing" : watched ? "reading" : "working";
    g_snprintf(line, LINE_SIZE, "cvviz: %-8s [%s]%s %d s", label, cells, percent,
               (int)(elapsed / G_TIME_SPAN_SECOND));
}

/* Covers the last line with spaces, which any terminal can do. A background job paints nothing. */
static int paint(const char *line, int last_length)
{
    if (tcgetpgrp(STDERR_FILENO) > 0 && tcgetpgrp(STDERR_FILENO) != getpgrp())
        return 0;
    struct winsize size;
    int room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1
                                                                               : LINE_SIZE;
    fprintf(stderr, "\r%-*.*s\r", MIN(last_length, room), room, line);
    return (int)strlen(line);
}

static void *keep_painting(G_GNUC_UNUSED void *data)
{
    gint64 start = g_get_monotonic_time(), next = start + G_TIME_SPAN_SECOND;
    int length = 0;
    g_mutex_lock(&lock);
    while (is_wanted) {
        if (g_cond_wait_until(&hidden, &lock, next))
            continue;
        char line[LINE_SIZE];
        compose(line, g_get_monotonic_time() - start);
        length = paint(line, length);
        next = g_get_monotonic_time() + FRAME_US;
    }
    g_mutex_unlock(&lock);
    if (length > 0)
        paint("", length);
    return NULL;
}

static void set_state(gboolean wanted, const Progress *progress)
{
    g_mutex_lock(&lock);
    is_wanted = wanted;
    watched = progress;
    g_cond_signal(&hidden);
    g_mutex_unlock(&lock);
}

void progress_bar_show(const Progress *progress)
{
    set_state(TRUE, progress);
    if (!painter && isatty(STDERR_FILENO))
        painter = g_thread_try_new("progress", keep_painting, NULL, NULL);
}

void progress_bar_hide(void)
{
    if (!painter)
        return;
    set_state(FALSE, NULL);
    g_thread_join(g_steal_pointer(&painter));
}

void progress_bar_make_way(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) < 0 || !S_ISREG(status.st_mode))
        progress_bar_hide();
}
