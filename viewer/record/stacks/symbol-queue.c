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
};

typedef struct {
    LookupBatch lookup_batch;
    guint chunk;
    gint64 stamp;
} Round;

struct SymbolQueue {
    CtfStream *stream;
    Symbolizer *symbolizer;
    char *const *symbol_path;
    NameDetail detail;
    Round *open, *in_hand;
    GQueue waiting;
    guint64 closed_count;
    GPtrArray *warnings;
};

static Round *round_new(void)
{
    Round *round = g_new0(Round, 1);
    lookup_batch_init(&round->lookup_batch);
    return round;
}

static void round_free(void *round)
{
    lookup_batch_clear(&((Round *)round)->lookup_batch);
    g_free(round);
}

SymbolQueue *symbol_queue_new(CtfStream *stream)
{
    SymbolQueue *symbol_queue = g_new(SymbolQueue, 1);
    *symbol_queue = (SymbolQueue){.stream = stream,
                                  .symbolizer = symbolizer_new(),
                                  .detail = NAME_FUNCTIONS,
                                  .open = round_new(),
                                  .warnings = g_ptr_array_new_with_free_func(g_free)};
    return symbol_queue;
}

void symbol_queue_free(SymbolQueue *symbol_queue)
{
    symbolizer_free(symbol_queue->symbolizer);
    g_clear_pointer(&symbol_queue->in_hand, round_free);
    g_queue_clear_full(&symbol_queue->waiting, round_free);
    round_free(symbol_queue->open);
    g_ptr_array_unref(symbol_queue->warnings);
    g_free(symbol_queue);
}

void symbol_queue_configure(SymbolQueue *symbol_queue, char *const *symbol_path, NameDetail detail)
{
    symbol_queue->symbol_path = symbol_path;
    symbol_queue->detail = detail;
}

void symbol_queue_ask(SymbolQueue *symbol_queue, const Lookup *lookup)
{
    g_array_append_vals(symbol_queue->open->lookup_batch.lookups, lookup, 1);
}

guint64 symbol_queue_close_round(SymbolQueue *symbol_queue, gint64 stamp, const GPtrArray *binaries)
{
    Round *round = symbol_queue->open;
    if (round->lookup_batch.lookups->len == 0)
        return symbol_queue->closed_count;
    round->chunk = ctf_stream_chunk(symbol_queue->stream);
    round->stamp = stamp;
    for (guint i = 0; i < binaries->len; i++)
        g_ptr_array_add(round->lookup_batch.binaries, binary_ref(binaries->pdata[i]));
    g_queue_push_tail(&symbol_queue->waiting, round);
    symbol_queue->open = round_new();
    return ++symbol_queue->closed_count;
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

static void warn_of(SymbolQueue *symbol_queue, const Binary *binary, const char *trouble)
{
    g_autofree char *text = g_strconcat(binary->path, trouble, NULL);
    if (symbol_queue->warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(symbol_queue->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(symbol_queue->warnings, g_steal_pointer(&text));
}

static void write_answers(SymbolQueue *symbol_queue, const Round *round)
{
    guint current = ctf_stream_chunk(symbol_queue->stream);
    if (!ctf_stream_has_chunk(symbol_queue->stream, round->chunk))
        return;
    ctf_stream_turn_to(symbol_queue->stream, round->chunk);
    for (guint i = 0; i < round->lookup_batch.lookups->len; i++) {
        const Lookup *lookup = &g_array_index(round->lookup_batch.lookups, Lookup, i);
        if (lookup->binary->absence)
            warn_of(symbol_queue, lookup->binary, absences[lookup->binary->absence]);
        else if (!lookup->name)
            warn_of(symbol_queue, lookup->binary,
                    " was overwritten during the recording, so its frames lack names or lines. "
                    "Remove it before you write it anew.");
        else if (lookup->kind == ASK_VARIABLE)
            CTF_WRITE(symbol_queue->stream, KERNEL_OBJECT_NAME, round->stamp, NUMBER(lookup->id),
                      TEXT(lookup->name), NUMBER(lookup->offset));
        else
            write_location(symbol_queue->stream, round->stamp, lookup);
    }
    ctf_stream_turn_to(symbol_queue->stream, current);
}

static void hand_over(SymbolQueue *symbol_queue)
{
    /* While a large binary is read, a ring may come round many times. */
    for (const Round *round; (round = g_queue_peek_head(&symbol_queue->waiting)) &&
                             !ctf_stream_has_chunk(symbol_queue->stream, round->chunk);)
        round_free(g_queue_pop_head(&symbol_queue->waiting));
    if (symbol_queue->in_hand || g_queue_is_empty(&symbol_queue->waiting))
        return;
    symbol_queue->in_hand = g_queue_pop_head(&symbol_queue->waiting);
    symbol_queue->in_hand->lookup_batch.symbol_path = symbol_queue->symbol_path;
    symbol_queue->in_hand->lookup_batch.detail = symbol_queue->detail;
    symbolizer_submit(symbol_queue->symbolizer, &symbol_queue->in_hand->lookup_batch);
}

guint64 symbol_queue_advance(SymbolQueue *symbol_queue, gboolean should_wait)
{
    for (hand_over(symbol_queue);
         symbol_queue->in_hand && symbolizer_collect(symbol_queue->symbolizer, should_wait);
         hand_over(symbol_queue)) {
        write_answers(symbol_queue, symbol_queue->in_hand);
        g_clear_pointer(&symbol_queue->in_hand, round_free);
    }
    return symbol_queue->closed_count - symbol_queue->waiting.length -
           (symbol_queue->in_hand != NULL);
}

void symbol_queue_add_warnings(const SymbolQueue *symbol_queue, GPtrArray *warnings)
{
    for (guint i = 0; i < symbol_queue->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(symbol_queue->warnings->pdata[i]));
}
