/* Sums by key, in the order that the keys first came. */
#pragma once

#include <glib.h>

typedef struct {
    guint32 parts[4];
} TallyKey;

typedef struct {
    TallyKey key;
    gint64 count, total, most;
} TallyEntry;

typedef struct {
    GPtrArray *entries;
    GHashTable *by_key;
} Tally;

Tally *tally_new(void);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Made empty if it is new. */
TallyEntry *tally_get(Tally *tally, TallyKey key);
void tally_add(Tally *tally, TallyKey key, gint64 amount);

/* The largest total first. */
void tally_sort(Tally *tally);
