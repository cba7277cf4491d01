#include "string-pool.h"

#include <string.h>

void string_pool_init(StringPool *pool)
{
    pool->block = g_string_new_len("", 1);
    pool->offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void string_pool_clear(StringPool *pool)
{
    g_string_free(pool->block, TRUE);
    g_hash_table_unref(pool->offsets);
}

Text string_pool_add(StringPool *pool, const char *text)
{
    if (!*text)
        return 0;
    Text offset = GPOINTER_TO_UINT(g_hash_table_lookup(pool->offsets, text));
    if (offset || pool->block->len > G_MAXUINT32)
        return offset;

    offset = pool->block->len;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_len(pool->block, valid, (gssize)strlen(valid) + 1);
    g_hash_table_insert(pool->offsets, g_strdup(text), GUINT_TO_POINTER(offset));
    return offset;
}
