#include "console.h"

#include <signal.h>
#include <stdlib.h>

#include "progress-bar.h"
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
