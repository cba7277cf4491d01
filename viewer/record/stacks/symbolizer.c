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

void lookup_batch_init(LookupBatch *lookup_batch)
{
    *lookup_batch =
        (LookupBatch){.lookups = g_array_new(FALSE, FALSE, sizeof(Lookup)),
                      .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_unref),
                      .texts = g_string_chunk_new(4096)};
    g_array_set_clear_func(lookup_batch->lookups, lookup_clear);
}

void lookup_batch_clear(LookupBatch *lookup_batch)
{
    g_array_unref(lookup_batch->lookups);
    g_ptr_array_unref(lookup_batch->binaries);
    g_string_chunk_free(lookup_batch->texts);
}

static Names *names_of(Symbolizer *symbolizer, Binary *binary)
{
    Names *names = g_hash_table_lookup(symbolizer->names, binary);
    if (!names)
        g_hash_table_insert(symbolizer->names, binary, names = names_new(binary));
    return names;
}

static const char *keep_readable(LookupBatch *lookup_batch, const char *name)
{
    g_autofree char *readable = symbol_readable_name(name ? name : "");
    return g_string_chunk_insert_const(lookup_batch->texts, readable);
}

static guint32 find_exporter(Symbolizer *symbolizer, const LookupBatch *lookup_batch,
                             const char *import)
{
    for (guint i = 0; import && i < lookup_batch->binaries->len; i++) {
        Binary *binary = lookup_batch->binaries->pdata[i];
        if (g_hash_table_contains(names_of(symbolizer, binary)->exports, import))
            return binary->id;
    }
    return 0;
}

static void answer(Symbolizer *symbolizer, LookupBatch *lookup_batch, Lookup *lookup)
{
    Names *names = names_of(symbolizer, lookup->binary);
    names_load(names, lookup_batch->symbol_path,
               lookup->kind == ASK_VARIABLE ? NAME_FUNCTIONS : lookup_batch->detail);
    const Symbol *symbol = symbol_table_find(&names->symbols, lookup->address);
    if (lookup->kind == ASK_VARIABLE) {
        lookup->name = symbol ? keep_readable(lookup_batch, symbol->name)
                              : path_last_part(lookup->binary->path);
        lookup->offset = lookup->address - (symbol ? symbol->address : 0);
        return;
    }
    const char *import =
        lookup->kind == ASK_RETURN ? names_find_callee(names, lookup->address + 1) : NULL;
    lookup->name = keep_readable(lookup_batch, import);
    lookup->exporter = find_exporter(symbolizer, lookup_batch, import);
    lookup->frames = names_find_frames(names, lookup->address);
    for (guint i = 0; i < lookup->frames->len; i++) {
        SourceFrame *frame = &g_array_index(lookup->frames, SourceFrame, i);
        frame->function = keep_readable(lookup_batch, frame->function);
    }
}

static gboolean has_gone(void *binary, G_GNUC_UNUSED void *names, void *lookup_batch)
{
    return !g_ptr_array_find(((LookupBatch *)lookup_batch)->binaries, binary, NULL);
}

static void answer_all(Symbolizer *symbolizer, LookupBatch *lookup_batch)
{
    g_hash_table_foreach_remove(symbolizer->names, has_gone, lookup_batch);
    for (guint i = 0; i < lookup_batch->lookups->len; i++) {
        Lookup *lookup = &g_array_index(lookup_batch->lookups, Lookup, i);
        if (!binary_was_overwritten(lookup->binary))
            answer(symbolizer, lookup_batch, lookup);
        /* It may have happened while we read. */
        if (binary_was_overwritten(lookup->binary))
            lookup->name = NULL;
    }
}

/* The symbolizer itself, in place of an batch, ends the thread. */
static void *work(void *data)
{
    Symbolizer *symbolizer = data;
    for (void *lookup_batch; (lookup_batch = g_async_queue_pop(symbolizer->asked)) != symbolizer;) {
        answer_all(symbolizer, lookup_batch);
        g_async_queue_push(symbolizer->answered, lookup_batch);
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

void symbolizer_submit(Symbolizer *symbolizer, LookupBatch *lookup_batch)
{
    if (!symbolizer->thread)
        symbolizer->thread = g_thread_try_new("cvviz-symbols", work, symbolizer, NULL);
    if (symbolizer->thread) {
        g_async_queue_push(symbolizer->asked, lookup_batch);
        return;
    }
    answer_all(symbolizer, lookup_batch);
    g_async_queue_push(symbolizer->answered, lookup_batch);
}

gboolean symbolizer_collect(Symbolizer *symbolizer, gboolean should_wait)
{
    return (should_wait ? g_async_queue_pop : g_async_queue_try_pop)(symbolizer->answered) != NULL;
}
