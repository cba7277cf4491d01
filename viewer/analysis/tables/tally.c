#include "tally.h"

#include <string.h>

/* A report may make a tally for each of millions of waits, and most have an entry or two. */
enum { FEW = 8 };

static guint hash_key(const void *data)
{
    const guint32 *parts = ((const TallyKey *)data)->parts;
    return ((parts[0] * 8191 + parts[1]) * 8191 + parts[2]) * 8191 + parts[3];
}

static gboolean equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TallyKey)) == 0;
}

Tally *tally_new(void)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){g_ptr_array_new_with_free_func(g_free), NULL};
    return tally;
}

void tally_free(Tally *tally)
{
    g_clear_pointer(&tally->by_key, g_hash_table_unref);
    g_ptr_array_unref(tally->entries);
    g_free(tally);
}

TallyEntry *tally_find(const Tally *tally, TallyKey key)
{
    if (tally->by_key)
        return g_hash_table_lookup(tally->by_key, &key);
    for (guint i = 0; i < tally->entries->len; i++)
        if (equal_keys(tally->entries->pdata[i], &key))
            return tally->entries->pdata[i];
    return NULL;
}

TallyEntry *tally_get(Tally *tally, TallyKey key)
{
    TallyEntry *entry = tally_find(tally, key);
    if (entry)
        return entry;
    entry = g_memdup2(&(TallyEntry){.key = key}, sizeof *entry);
    g_ptr_array_add(tally->entries, entry);
    if (tally->entries->len <= FEW)
        return entry;
    if (!tally->by_key)
        tally->by_key = g_hash_table_new(hash_key, equal_keys);
    for (guint i = g_hash_table_size(tally->by_key); i < tally->entries->len; i++)
        g_hash_table_add(tally->by_key, tally->entries->pdata[i]);
    return entry;
}

static void add(TallyEntry *entry, gint64 amount)
{
    entry->count++;
    entry->total += amount;
    entry->most = MAX(entry->most, amount);
}

void tally_add(Tally *tally, TallyKey key, gint64 amount)
{
    add(tally_get(tally, key), amount);
}

static void add_example(TallyEntry *entry, Example example, gint64 amount)
{
    if (!entry->longest.thread || amount > entry->most)
        entry->longest = example;
    add(entry, amount);
}

void tally_add_example(Tally *tally, TallyKey key, Example example)
{
    add_example(tally_get(tally, key), example, example.time.to - example.time.from);
}

void tally_count_example(Tally *tally, TallyKey key, Example example)
{
    add_example(tally_get(tally, key), example, 1);
}

static int compare_totals(const void *a, const void *b)
{
    gint64 left = (*(TallyEntry *const *)a)->total, right = (*(TallyEntry *const *)b)->total;
    return (left < right) - (left > right);
}

void tally_sort(Tally *tally)
{
    g_ptr_array_sort(tally->entries, compare_totals);
}
