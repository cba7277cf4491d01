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
    Inquiry inquiry;
    guint chunk;
    gint64 stamp;
} Round;

struct Naming {
    CtfStream *stream;
    Namer *namer;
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
    inquiry_init(&round->inquiry);
    return round;
}

static void round_free(void *round)
{
    inquiry_clear(&((Round *)round)->inquiry);
    g_free(round);
}

Naming *naming_new(CtfStream *stream)
{
    Naming *naming = g_new(Naming, 1);
    *naming = (Naming){.stream = stream,
                       .namer = namer_new(),
                       .detail = NAME_FUNCTIONS,
                       .open = round_new(),
                       .warnings = g_ptr_array_new_with_free_func(g_free)};
    return naming;
}

void naming_free(Naming *naming)
{
    namer_free(naming->namer);
    g_clear_pointer(&naming->in_hand, round_free);
    g_queue_clear_full(&naming->waiting, round_free);
    round_free(naming->open);
    g_ptr_array_unref(naming->warnings);
    g_free(naming);
}

void naming_configure(Naming *naming, char *const *symbol_path, NameDetail detail)
{
    naming->symbol_path = symbol_path;
    naming->detail = detail;
}

void naming_ask(Naming *naming, const Question *question)
{
    g_array_append_vals(naming->open->inquiry.questions, question, 1);
}

guint64 naming_close_round(Naming *naming, gint64 stamp, const GPtrArray *binaries)
{
    Round *round = naming->open;
    if (round->inquiry.questions->len == 0)
        return naming->closed_count;
    round->chunk = ctf_stream_chunk(naming->stream);
    round->stamp = stamp;
    for (guint i = 0; i < binaries->len; i++)
        g_ptr_array_add(round->inquiry.binaries, binary_ref(binaries->pdata[i]));
    g_queue_push_tail(&naming->waiting, round);
    naming->open = round_new();
    return ++naming->closed_count;
}

/* A location that is defined again loses the symbols that it had. */
static void write_location(CtfStream *stream, gint64 stamp, const Question *question)
{
    if (question->is_repeated)
        CTF_WRITE(stream, KERNEL_LOCATION, stamp, NUMBER(question->id),
                  NUMBER(question->binary->id), NUMBER(question->address));
    for (guint i = 0; i < question->frames->len; i++) {
        const SourceFrame *frame = &g_array_index(question->frames, SourceFrame, i);
        CTF_WRITE(stream, KERNEL_SYMBOL, stamp, NUMBER(question->id), TEXT(frame->function),
                  TEXT(frame->file ? frame->file : ""), NUMBER(frame->line),
                  TEXT(i == 0 ? question->name : ""), NUMBER(i == 0 ? question->exporter : 0),
                  NUMBER(question->spins));
    }
}

static void warn_of(Naming *naming, const Binary *binary, const char *trouble)
{
    g_autofree char *text = g_strconcat(binary->path, trouble, NULL);
    if (naming->warnings->len < MAX_WARNINGS &&
        !g_ptr_array_find_with_equal_func(naming->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(naming->warnings, g_steal_pointer(&text));
}

static void write_answers(Naming *naming, const Round *round)
{
    guint current = ctf_stream_chunk(naming->stream);
    if (!ctf_stream_has_chunk(naming->stream, round->chunk))
        return;
    ctf_stream_turn_to(naming->stream, round->chunk);
    for (guint i = 0; i < round->inquiry.questions->len; i++) {
        const Question *question = &g_array_index(round->inquiry.questions, Question, i);
        if (question->binary->absence)
            warn_of(naming, question->binary, absences[question->binary->absence]);
        else if (!question->name)
            warn_of(naming, question->binary,
                    " was overwritten during the recording, so its frames lack names or lines. "
                    "Remove it before you write it anew.");
        else if (question->kind == ASK_VARIABLE)
            CTF_WRITE(naming->stream, KERNEL_OBJECT_NAME, round->stamp, NUMBER(question->id),
                      TEXT(question->name), NUMBER(question->offset));
        else
            write_location(naming->stream, round->stamp, question);
    }
    ctf_stream_turn_to(naming->stream, current);
}

static void hand_over(Naming *naming)
{
    /* While a large binary is read, a ring may come round many times. */
    for (const Round *round; (round = g_queue_peek_head(&naming->waiting)) &&
                             !ctf_stream_has_chunk(naming->stream, round->chunk);)
        round_free(g_queue_pop_head(&naming->waiting));
    if (naming->in_hand || g_queue_is_empty(&naming->waiting))
        return;
    naming->in_hand = g_queue_pop_head(&naming->waiting);
    naming->in_hand->inquiry.symbol_path = naming->symbol_path;
    naming->in_hand->inquiry.detail = naming->detail;
    namer_submit(naming->namer, &naming->in_hand->inquiry);
}

guint64 naming_advance(Naming *naming, gboolean should_wait)
{
    for (hand_over(naming); naming->in_hand && namer_collect(naming->namer, should_wait);
         hand_over(naming)) {
        write_answers(naming, naming->in_hand);
        g_clear_pointer(&naming->in_hand, round_free);
    }
    return naming->closed_count - naming->waiting.length - (naming->in_hand != NULL);
}

void naming_add_warnings(const Naming *naming, GPtrArray *warnings)
{
    for (guint i = 0; i < naming->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(naming->warnings->pdata[i]));
}
