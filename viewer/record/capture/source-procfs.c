/* The source of level "sampled", which has only the polling of /proc. */
#include <unistd.h>

#include "source.h"
#include "viewer/record/procfs/estimator.h"

typedef struct {
    const SourceContext *context;
    CtfStream *estimates;
} ProcfsSource;

static void *open_source(G_GNUC_UNUSED Helper *helper, G_GNUC_UNUSED const LevelRequest *request,
                         G_GNUC_UNUSED GError **error)
{
    return g_new0(ProcfsSource, 1);
}

static gboolean attach(void *data, const SourceContext *context, G_GNUC_UNUSED GPtrArray *warnings,
                       G_GNUC_UNUSED GError **error)
{
    ProcfsSource *source = data;
    source->context = context;
    source->estimates = ctf_writer_add_stream(context->writer, STREAM_SCHEDULER, "scheduler", 0);
    return TRUE;
}

static void after_poll(void *data, gint64 from, gint64 to, gboolean is_dump)
{
    const ProcfsSource *source = data;
    const SourceContext *context = source->context;
    if (!is_dump)
        nested_threads_add_new(context->nested, context->thread_table, from);
    /* Root and the helper can read a restricted process's files, so they miss nothing there. */
    if (!context->helper && geteuid() != 0)
        restricted_survey(context->restricted, context->thread_table);
    estimator_write(context->thread_table, source->estimates, from, to, is_dump);
}

const SourceOps source_procfs = {
    .level = LEVEL_SAMPLED,
    .needs_proc = TRUE,
    .sees_threads = TRUE,
    .estimates_states = TRUE,
    .open = open_source,
    .attach = attach,
    .after_poll = after_poll,
    .free = g_free,
};
