#include "symbolizer.h"

#include "viewer/format/directory.h"

struct Symbolizer {
    GThread *thread;
    GAsyncQueue *asked, *answered;
    GHashTable *names; /* by binary; the thread's alone */
};

static void lookup_clear(void *lookup)
{
    g_clear_pointer(&((Lookup *)lookup)->frames, g_array_unref);
}

void lookup_batch_init(LookupBatch *batch)
{
    *batch = (LookupBatch){.lookups = g_array_new(FALSE, FALSE, sizeof(Lookup)),
                           .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref),
                           .texts = g_string_chunk_new(4096)};
    g_array_set_clear_func(batch->lookups, lookup_clear);
}

void lookup_batch_clear(LookupBatch *batch)
{
    g_array_unref(batch->lookups);
    g_ptr_array_unref(batch->binaries);
    g_string_chunk_free(batch->texts);
}

static Names *names_of(Symbolizer *symbolizer, Binary *binary)
{
    Names *names = g_hash_table_lookup(symbolizer->names, binary);
    if (!names)
        g_hash_table_insert(symbolizer->names, binary, names = names_new(binary));
    return names;
}

static const char *keep_readable(LookupBatch *batch, const char *name)
{
    g_autofree char *readable = symbol_readable_name(name ? name : "");
    return g_string_chunk_insert_const(batch->texts, readable);
}

static guint32 find_exporter(Symbolizer *symbolizer, const LookupBatch *batch, const char *import)
{
    for (guint i = 0; import && i < batch->binaries->len; i++) {
        Binary *binary = batch->binaries->pdata[i];
        if (g_hash_table_contains(names_of(symbolizer, binary)->exports, import))
            return binary->id;
    }
    return 0;
}

static void answer(Symbolizer *symbolizer, LookupBatch *batch, Lookup *lookup)
{
    Names *names = names_of(symbolizer, lookup->binary);
    names_load(names, batch->search, lookup->kind == ASK_VARIABLE ? NAME_FUNCTIONS : batch->detail);
    lookup->has_debug_file = names->debug_file.elf != NULL;
    const Symbol *symbol = symbol_table_find(&names->symbols, lookup->address);
    if (lookup->kind == ASK_VARIABLE) {
        lookup->name =
            symbol ? keep_readable(batch, symbol->name) : path_last_part(lookup->binary->path);
        lookup->offset = lookup->address - (symbol ? symbol->address : 0);
        return;
    }
    const char *import =
        lookup->kind == ASK_RETURN ? names_find_callee(names, lookup->address + 1) : NULL;
    lookup->name = keep_readable(batch, import);
    lookup->exporter = find_exporter(symbolizer, batch, import);
    lookup->frames = names_find_frames(names, lookup->address);
    for (guint i = 0; i < lookup->frames->len; i++) {
        SourceFrame *frame = &g_array_index(lookup->frames, SourceFrame, i);
        frame->function = keep_readable(batch, frame->function);
    }
}

static gboolean has_gone(void *binary, G_GNUC_UNUSED void *names, void *batch)
{
    return !g_ptr_array_find(((LookupBatch *)batch)->binaries, binary, NULL);
}

static void answer_all(Symbolizer *symbolizer, LookupBatch *batch)
{
    g_hash_table_foreach_remove(symbolizer->names, has_gone, batch);
    for (guint i = 0; i < batch->lookups->len; i++) {
        Lookup *lookup = &g_array_index(batch->lookups, Lookup, i);
        if (!binary_was_overwritten(lookup->binary))
            answer(symbolizer, batch, lookup);
        /* It may have happened while we read. */
        if (binary_was_overwritten(lookup->binary))
            lookup->name = NULL;
    }
}

/* The symbolizer itself, in place of a batch, ends the thread. */
static void *work(void *data)
{
    Symbolizer *symbolizer = data;
    for (void *batch; (batch = g_async_queue_pop(symbolizer->asked)) != symbolizer;) {
        answer_all(symbolizer, batch);
        g_async_queue_push(symbolizer->answered, batch);
    }
    return NULL;
}

Symbolizer *symbolizer_new(void)
{
    Symbolizer *symbolizer = g_new(Symbolizer, 1);
    *symbolizer = (Symbolizer){NULL, g_async_queue_new(), g_async_queue_new(),
                               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)names_free)};
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    if (symbolizer->thread) {
        g_async_queue_push(symbolizer->asked, symbolizer);
        g_thread_join(symbolizer->thread);
    }
    g_hash_table_unref(symbolizer->names);
    g_async_queue_unref(symbolizer->asked);
    g_async_queue_unref(symbolizer->answered);
    g_free(symbolizer);
}

void symbolizer_submit(Symbolizer *symbolizer, LookupBatch *batch)
{
    if (!symbolizer->thread)
        symbolizer->thread = g_thread_try_new("cvviz-symbols", work, symbolizer, NULL);
    if (symbolizer->thread) {
        g_async_queue_push(symbolizer->asked, batch);
        return;
    }
    answer_all(symbolizer, batch);
    g_async_queue_push(symbolizer->answered, batch);
}

gboolean symbolizer_collect(Symbolizer *symbolizer, gboolean should_wait)
{
    return (should_wait ? g_async_queue_pop : g_async_queue_try_pop)(symbolizer->answered) != NULL;
}
