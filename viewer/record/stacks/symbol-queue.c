#include "symbol-queue.h"

enum { MAX_WARNINGS = 20 };

static const char *const absences[] = {
    [ABSENCE_REPLACED] = " was replaced on disk after the program had loaded it, so stacks end "
                         "there. Record with --sudo, or restart the program.",
    [ABSENCE_GONE] = " was removed or replaced before it could be read, so some stacks end there. "
                     "Keep it for a moment after it has run.",
    [ABSENCE_FORBIDDEN] = " may not be read by this user, so stacks end there. Make it readable, "
                          "or record as root.",
    [ABSENCE_NO_DESCRIPTOR] = " was not read, since the program's binaries had taken half of the "
                              "recorder's descriptors, so stacks end there. Raise ulimit -Hn.",
    [ABSENCE_ONLY_IN_MEMORY] =
        " was deleted or replaced after the program had loaded it, so it has "
        "only its exported names. Record as root, or give a copy to "
        "--symbol-path.",
};

typedef struct {
    LookupBatch batch;
    guint chunk;
    gint64 stamp;
} Round;

struct SymbolQueue {
    CtfStream *stream;
    Symbolizer *symbolizer;
    const SymbolSearch *search;
    NameDetail detail;
    Round *open, *in_progress;
    GQueue waiting;
    guint64 closed_count;
    GPtrArray *warnings;
};

static Round *round_new(void)
{
    Round *round = g_new0(Round, 1);
    lookup_batch_init(&round->batch);
    return round;
}

static void round_free(void *round)
{
    lookup_batch_clear(&((Round *)round)->batch);
    g_free(round);
}

SymbolQueue *symbol_queue_new(CtfStream *stream)
{
    SymbolQueue *queue = g_new(SymbolQueue, 1);
    *queue = (SymbolQueue){.stream = stream,
                           .symbolizer = symbolizer_new(),
                           .detail = NAME_FUNCTIONS,
                           .open = round_new(),
                           .warnings = g_ptr_array_new_with_free_func(g_free)};
    return queue;
}

void symbol_queue_free(SymbolQueue *queue)
{
    symbolizer_free(queue->symbolizer);
    g_clear_pointer(&queue->in_progress, round_free);
    g_queue_clear_full(&queue->waiting, round_free);
    round_free(queue->open);
    g_ptr_array_unref(queue->warnings);
    g_free(queue);
}

void symbol_queue_configure(SymbolQueue *queue, const SymbolSearch *search, NameDetail detail)
{
    queue->search = search;
    queue->detail = detail;
}

void symbol_queue_ask(SymbolQueue *queue, const Lookup *lookup)
{
    g_array_append_vals(queue->open->batch.lookups, lookup, 1);
}

guint64 symbol_queue_close_round(SymbolQueue *queue, gint64 stamp, const GPtrArray *binaries)
{
    Round *round = queue->open;
    if (round->batch.lookups->len == 0)
        return queue->closed_count;
    round->chunk = ctf_stream_chunk(queue->stream);
    round->stamp = stamp;
    for (guint i = 0; i < binaries->len; i++)
        g_ptr_array_add(round->batch.binaries, binary_ref(binaries->pdata[i]));
    g_queue_push_tail(&queue->waiting, round);
    queue->open = round_new();
    return ++queue->closed_count;
}

/* A location that is defined again loses the symbols that it had. */
static void write_location(CtfStream *stream, gint64 stamp, const Lookup *lookup)
{
    if (lookup->is_repeated)
        CTF_WRITE(stream, KERNEL_LOCATION, stamp, NUMBER(lookup->id), NUMBER(lookup->binary->id),
                  NUMBER(lookup->address));
    for (guint i = 0; i < lookup->frames->len; i++) {
        const SourceFrame *frame = &g_array_index(lookup->frames, SourceFrame, i);
        CTF_WRITE(stream, KERNEL_SYMBOL, stamp, NUMBER(lookup->id), TEXT(frame->function),
                  TEXT(frame->file ? frame->file : ""), NUMBER(frame->line),
                  TEXT(i == 0 ? lookup->name : ""), NUMBER(i == 0 ? lookup->exporter : 0),
                  NUMBER(lookup->spins));
    }
}

static void warn_of(SymbolQueue *queue, const Binary *binary, const char *trouble)
{
    g_autofree char *text = g_strconcat(binary->path, trouble, NULL);
    if (queue->warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(queue->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(queue->warnings, g_steal_pointer(&text));
}

static void write_answers(SymbolQueue *queue, const Round *round)
{
    guint current = ctf_stream_chunk(queue->stream);
    if (!ctf_stream_has_chunk(queue->stream, round->chunk))
        return;
    ctf_stream_turn_to(queue->stream, round->chunk);
    for (guint i = 0; i < round->batch.lookups->len; i++) {
        const Lookup *lookup = &g_array_index(round->batch.lookups, Lookup, i);
        if (lookup->binary->absence && !lookup->has_debug_file)
            warn_of(queue, lookup->binary, absences[lookup->binary->absence]);
        if (lookup->binary->absence && !lookup->binary->elf)
            continue;
        if (!lookup->name)
            warn_of(queue, lookup->binary,
                    " was overwritten during the recording, so its frames lack names or lines. "
                    "Remove it before you write it anew.");
        else if (lookup->kind == ASK_VARIABLE)
            CTF_WRITE(queue->stream, KERNEL_OBJECT_NAME, round->stamp, NUMBER(lookup->id),
                      TEXT(lookup->name), NUMBER(lookup->offset));
        else
            write_location(queue->stream, round->stamp, lookup);
    }
    ctf_stream_turn_to(queue->stream, current);
}

static void submit_next(SymbolQueue *queue)
{
    /* While a large binary is read, a ring may come round many times. */
    for (const Round *round; (round = g_queue_peek_head(&queue->waiting)) &&
                             !ctf_stream_has_chunk(queue->stream, round->chunk);)
        round_free(g_queue_pop_head(&queue->waiting));
    if (queue->in_progress || g_queue_is_empty(&queue->waiting))
        return;
    queue->in_progress = g_queue_pop_head(&queue->waiting);
    queue->in_progress->batch.search = queue->search;
    queue->in_progress->batch.detail = queue->detail;
    symbolizer_submit(queue->symbolizer, &queue->in_progress->batch);
}

guint64 symbol_queue_advance(SymbolQueue *queue, gboolean should_wait)
{
    for (submit_next(queue);
         queue->in_progress && symbolizer_collect(queue->symbolizer, should_wait);
         submit_next(queue)) {
        write_answers(queue, queue->in_progress);
        g_clear_pointer(&queue->in_progress, round_free);
    }
    return queue->closed_count - queue->waiting.length - (queue->in_progress != NULL);
}

void symbol_queue_add_warnings(const SymbolQueue *queue, GPtrArray *warnings)
{
    for (guint i = 0; i < queue->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(queue->warnings->pdata[i]));
}
