/* Keeps the last of each kind of costly result, for all copies of a selection and all threads. */
#pragma once

#include <glib.h>

typedef enum { MEMO_WAITS, MEMO_HAND_OVERS, MEMO_JUDGEMENT, MEMO_KINDS } MemoKind;

typedef struct Memo Memo;

Memo *memo_new(void);
void memo_free(Memo *memo);

/* `make` returns a g_atomic_rc_box, which `release` lets go of. It says whether that is whole. */
typedef struct {
    MemoKind kind;
    void *(*make)(const void *source, gboolean *is_whole);
    GDestroyNotify release;
} MemoRecipe;

/* A reference to what was made for an equal `key`, or else is made now. Takes `key`. */
void *memo_get(Memo *memo, const MemoRecipe *recipe, GBytes *key, const void *source);
