#include "string-pool.h"

#include <string.h>

void string_pool_init(StringPool *pool)
{
    pool->block = g_string_new_len("", 1);
    pool->limit = STRING_POOL_LIMIT;
    id_map_init(&pool->offsets);
}

void string_pool_clear(StringPool *pool)
{
    g_string_free(pool->block, TRUE);
    id_map_clear(&pool->offsets);
}

static guint64 mix(guint64 hash, guint64 word)
{
    hash = (hash ^ word) * G_GUINT64_CONSTANT(0xff51afd7ed558ccd);
    return hash ^ hash >> 29;
}

static guint64 load(const char *at, gsize size)
{
    guint64 word = 0;
    memcpy(&word, at, size);
    return word;
}

/* By words, of which the last may overlap the one before. `length` is not 0. */
static guint64 hash_text(const char *text, gsize length)
{
    if (length < 4)
        return mix(length, load(text, 2) << 8 | load(text + length - 1, 1));
    if (length < 8)
        return mix(length, load(text, 4) << 32 | load(text + length - 4, 4));
    guint64 hash = length;
    for (gsize i = 0; i + 8 < length; i += 8)
        hash = mix(hash, load(text + i, 8));
    return mix(hash, load(text + length - 8, 8));
}

static Text get_note(StringPool *pool)
{
    GString *block = pool->block;
    while (block->len < pool->limit)
        g_string_append_c(block, '\0');
    if (block->len == pool->limit)
        g_string_append_len(block, STRING_POOL_NOTE, sizeof STRING_POOL_NOTE);
    return pool->limit;
}

static Text add_new(StringPool *pool, const char *text, gsize length, guint64 hash)
{
    if (!g_utf8_validate_len(text, length, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
        return string_pool_add(pool, valid);
    }
    if (pool->block->len + length >= pool->limit)
        return get_note(pool);
    Text offset = pool->block->len;
    g_string_append_len(pool->block, text, (gssize)length + 1);
    id_map_set(&pool->offsets, (gint64)hash, GUINT_TO_POINTER(offset));
    return offset;
}

Text string_pool_add(StringPool *pool, const char *text)
{
    if (!*text)
        return 0;
    gsize length = strlen(text);
    for (guint64 hash = hash_text(text, length);; hash++) {
        Text offset = GPOINTER_TO_UINT(id_map_get(&pool->offsets, (gint64)hash));
        if (!offset)
            return add_new(pool, text, length, hash);
        if (g_str_equal(string_pool_get(pool, offset), text))
            return offset;
    }
}
