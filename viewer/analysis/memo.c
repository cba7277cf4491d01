#include "memo.h"

typedef struct {
    GMutex lock; /* held while the value is made, so that it is made once */
    GBytes *key;
    void *value;
    GDestroyNotify release;
} Slot;

struct Memo {
    Slot slots[MEMO_KINDS];
};

Memo *memo_new(void)
{
    Memo *memo = g_new0(Memo, 1);
    for (MemoKind kind = 0; kind < MEMO_KINDS; kind++)
        g_mutex_init(&memo->slots[kind].lock);
    return memo;
}

static void empty(Slot *slot)
{
    if (slot->value)
        slot->release(g_steal_pointer(&slot->value));
    g_clear_pointer(&slot->key, g_bytes_unref);
}

void memo_free(Memo *memo)
{
    for (MemoKind kind = 0; kind < MEMO_KINDS; kind++) {
        empty(&memo->slots[kind]);
        g_mutex_clear(&memo->slots[kind].lock);
    }
    g_free(memo);
}

void *memo_get(Memo *memo, const MemoRecipe *recipe, GBytes *key, const void *source)
{
    Slot *slot = &memo->slots[recipe->kind];
    g_mutex_lock(&slot->lock);
    gboolean is_kept = slot->key && g_bytes_equal(slot->key, key), is_whole = FALSE;
    void *value = is_kept ? g_atomic_rc_box_acquire(slot->value) : recipe->make(source, &is_whole);
    if (is_whole) {
        empty(slot);
        slot->key = g_bytes_ref(key);
        slot->value = g_atomic_rc_box_acquire(value);
        slot->release = recipe->release;
    }
    g_mutex_unlock(&slot->lock);
    g_bytes_unref(key);
    return value;
}
