/*
 * Goes round the program's threads in /proc, and looks where the blocked ones wait. It keeps its
 * share of a core small by going round less often the more threads there are.
 */
#pragma once

#include "proc-sampler.h"
#include "thread-table.h"

typedef struct Prober Prober;

/* It borrows its arguments. Without `writes_looks`, they are only left in the roster. */
Prober *prober_new(Roster *roster, Onlooker *onlooker, CtfStream *session, gboolean writes_looks);
void prober_free(Prober *prober);

gint64 prober_next_round(const Prober *prober);

/* Updates the roster, and writes the names and the waits that are new. For `stock`, all of them. */
void prober_go_round(Prober *prober, gboolean stock);

/* The likely site of `duration` that the thread was blocked between two looks, or 0. */
guint32 prober_estimate_site(Watched *thread, gint64 duration);
