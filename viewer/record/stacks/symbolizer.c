#include "symbolizer.h"

#include "viewer/format/directory.h"

struct Namer {
    GThread *thread;
    GAsyncQueue *asked, *answered;
    GHashTable *names; /* by binary; the thread's alone */
};

static void question_clear(void *question)
{
    g_clear_pointer(&((Question *)question)->frames, g_array_unref);
}

void inquiry_init(Inquiry *inquiry)
{
    *inquiry = (Inquiry){.questions = g_array_new(FALSE, FALSE, sizeof(Question)),
                         .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref),
                         .texts = g_string_chunk_new(4096)};
    g_array_set_clear_func(inquiry->questions, question_clear);
}

void inquiry_clear(Inquiry *inquiry)
{
    g_array_unref(inquiry->questions);
    g_ptr_array_unref(inquiry->binaries);
    g_string_chunk_free(inquiry->texts);
}

static Names *names_of(Namer *namer, Binary *binary)
{
    Names *names = g_hash_table_lookup(namer->names, binary);
    if (!names)
        g_hash_table_insert(namer->names, binary, names = names_new(binary));
    return names;
}

static const char *keep_readable(Inquiry *inquiry, const char *name)
{
    g_autofree char *readable = symbol_readable_name(name ? name : "");
    return g_string_chunk_insert_const(inquiry->texts, readable);
}

static guint32 find_exporter(Namer *namer, const Inquiry *inquiry, const char *import)
{
    for (guint i = 0; import && i < inquiry->binaries->len; i++) {
        Binary *binary = inquiry->binaries->pdata[i];
        if (g_hash_table_contains(names_of(namer, binary)->exports, import))
            return binary->id;
    }
    return 0;
}

static void answer(Namer *namer, Inquiry *inquiry, Question *question)
{
    Names *names = names_of(namer, question->binary);
    names_load(names, inquiry->symbol_path,
               question->kind == ASK_VARIABLE ? NAME_FUNCTIONS : inquiry->detail);
    const Symbol *symbol = symbol_table_find(&names->symbols, question->address);
    if (question->kind == ASK_VARIABLE) {
        question->name =
            symbol ? keep_readable(inquiry, symbol->name) : path_last_part(question->binary->path);
        question->offset = question->address - (symbol ? symbol->address : 0);
        return;
    }
    const char *import =
        question->kind == ASK_RETURN ? names_find_callee(names, question->address + 1) : NULL;
    question->name = keep_readable(inquiry, import);
    question->exporter = find_exporter(namer, inquiry, import);
    question->frames = names_find_frames(names, question->address);
    for (guint i = 0; i < question->frames->len; i++) {
        SourceFrame *frame = &g_array_index(question->frames, SourceFrame, i);
        frame->function = keep_readable(inquiry, frame->function);
    }
}

static gboolean has_gone(void *binary, G_GNUC_UNUSED void *names, void *inquiry)
{
    return !g_ptr_array_find(((Inquiry *)inquiry)->binaries, binary, NULL);
}

static void answer_all(Namer *namer, Inquiry *inquiry)
{
    g_hash_table_foreach_remove(namer->names, has_gone, inquiry);
    for (guint i = 0; i < inquiry->questions->len; i++) {
        Question *question = &g_array_index(inquiry->questions, Question, i);
        if (!binary_was_overwritten(question->binary))
            answer(namer, inquiry, question);
        /* It may have happened while we read. */
        if (binary_was_overwritten(question->binary))
            question->name = NULL;
    }
}

/* The namer itself, in place of an inquiry, ends the thread. */
static void *work(void *data)
{
    Namer *namer = data;
    for (void *inquiry; (inquiry = g_async_queue_pop(namer->asked)) != namer;) {
        answer_all(namer, inquiry);
        g_async_queue_push(namer->answered, inquiry);
    }
    return NULL;
}

Namer *namer_new(void)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){NULL, g_async_queue_new(), g_async_queue_new(),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)names_free)};
    return namer;
}

void namer_free(Namer *namer)
{
    if (namer->thread) {
        g_async_queue_push(namer->asked, namer);
        g_thread_join(namer->thread);
    }
    g_hash_table_unref(namer->names);
    g_async_queue_unref(namer->asked);
    g_async_queue_unref(namer->answered);
    g_free(namer);
}

void namer_submit(Namer *namer, Inquiry *inquiry)
{
    if (!namer->thread)
        namer->thread = g_thread_try_new("cvviz-namer", work, namer, NULL);
    if (namer->thread) {
        g_async_queue_push(namer->asked, inquiry);
        return;
    }
    answer_all(namer, inquiry);
    g_async_queue_push(namer->answered, inquiry);
}

gboolean namer_collect(Namer *namer, gboolean should_wait)
{
    return (should_wait ? g_async_queue_pop : g_async_queue_try_pop)(namer->answered) != NULL;
}
