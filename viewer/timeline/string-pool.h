/* Each distinct string once, as valid UTF-8, in one block of terminated strings. */
#pragma once

#include "id-map.h"
#include "model.h"

typedef struct {
    GString *block;
    IdMap offsets; /* by hash; a string whose hash is taken has the next that is free */
} StringPool;

void string_pool_init(StringPool *pool);
void string_pool_clear(StringPool *pool);
Text string_pool_add(StringPool *pool, const char *text);

/* Good until the next string is added. */
static inline const char *string_pool_get(const StringPool *pool, Text text)
{
    return pool->block->str + text;
}
