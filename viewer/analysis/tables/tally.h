/* Sums by key, in the order that the keys first came. */
#pragma once

#include "viewer/timeline/states/gaps.h"

typedef struct {
    guint32 parts[4];
} TallyKey;

/* One instance of what was summed, for the page to go to. */
typedef struct {
    Interval time;
    guint32 thread; /* as a reference */
} Example;

typedef struct {
    TallyKey key;
    gint64 count, total, most;
    Example longest;
} TallyEntry;

typedef struct {
    GPtrArray *entries;
    GHashTable *by_key; /* NULL while there are few */
} Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Creates an empty entry if the key is new. */
TallyEntry *tally_get(Tally *tally, TallyKey key);
void tally_add(Tally *tally, TallyKey key, gint64 amount);

/* The first adds the example's duration, and the second adds 1. */
void tally_add_example(Tally *tally, TallyKey key, Example example);
void tally_count_example(Tally *tally, TallyKey key, Example example);

/* The largest total first. */
void tally_sort(Tally *tally);

/* NULL if there is no entry for the key. */
TallyEntry *tally_find(const Tally *tally, TallyKey key);

static inline const TallyEntry *tally_entry(const Tally *tally, guint index)
{
    return tally->entries->pdata[index];
}
