#include "code-table.h"

enum { BLOCK_SIZE = 1024, LARGEST_ENTRY = 16 << 20, MOST_PLACES = 8 << 20 };

struct CodeTable {
    GPtrArray *entries;
    GHashTable *blocks; /* by address / BLOCK_SIZE: a list of the entries there, the latest first */
    GStringChunk *texts;
    gsize place_count; /* in all of those lists */
};

static void entry_free(void *entry)
{
    g_clear_pointer(&((CodeEntry *)entry)->lines, g_array_unref);
    g_free(entry);
}

CodeTable *code_table_new(void)
{
    CodeTable *table = g_new(CodeTable, 1);
    *table = (CodeTable){g_ptr_array_new_with_free_func(entry_free),
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
                         g_string_chunk_new(4096), 0};
    return table;
}

void code_table_free(CodeTable *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->blocks);
    g_ptr_array_unref(table->entries);
    g_string_chunk_free(table->texts);
    g_free(table);
}

const char *code_table_keep_text(CodeTable *table, const char *text)
{
    return g_string_chunk_insert_const(table->texts, text);
}

void code_table_add(CodeTable *table, CodeEntry entry)
{
    if (entry.to <= entry.from || entry.to - entry.from > LARGEST_ENTRY ||
        table->place_count >= MOST_PLACES) {
        g_clear_pointer(&entry.lines, g_array_unref);
        return;
    }
    entry.name = code_table_keep_text(table, entry.name);
    CodeEntry *added = g_memdup2(&entry, sizeof entry);
    g_ptr_array_add(table->entries, added);
    for (guint64 block = entry.from / BLOCK_SIZE; block <= (entry.to - 1) / BLOCK_SIZE; block++) {
        void *key = GSIZE_TO_POINTER(block);
        GSList *earlier = g_hash_table_lookup(table->blocks, key);
        g_hash_table_steal(table->blocks, key);
        g_hash_table_insert(table->blocks, key, g_slist_prepend(earlier, added));
        table->place_count++;
    }
}

const CodeEntry *code_table_find(const CodeTable *table, guint64 address, gint64 from, gint64 to,
                                 gboolean *is_ambiguous)
{
    const CodeEntry *found = NULL, *later = NULL;
    *is_ambiguous = FALSE;
    for (const GSList *link =
             g_hash_table_lookup(table->blocks, GSIZE_TO_POINTER(address / BLOCK_SIZE));
         link && !(found && found->latest <= from); link = link->next) {
        const CodeEntry *entry = link->data;
        if (address < entry->from || address >= entry->to)
            continue;
        if (entry->earliest > to) {
            later = entry;
        } else if (found && found->name != entry->name) {
            *is_ambiguous = TRUE;
            return NULL;
        } else {
            found = entry;
        }
    }
    return found ? found : later;
}
