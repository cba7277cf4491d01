/* Each distinct string once, as valid UTF-8, in one block of terminated strings. */
#pragma once

#include "viewer/timeline/merge/id-map.h"
#include "viewer/timeline/model.h"

/* A block grows past its limit only to hold the note that stands for each text that did not fit. */
#define STRING_POOL_LIMIT (G_MAXUINT32 - sizeof STRING_POOL_NOTE)
#define STRING_POOL_NOTE "[text left out]"

typedef struct {
    GString *block;
    Text limit;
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
