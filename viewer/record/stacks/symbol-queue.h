/*
 * Gathers the catalog's lookups into rounds, has the symbolizer answer them in turn, and writes the
 * answers. An answer goes to the chunk that asked, however late it comes.
 */
#pragma once

#include "symbolizer.h"
#include "viewer/record/ctf/ctf-writer.h"

typedef struct SymbolQueue SymbolQueue;

SymbolQueue *symbol_queue_new(CtfStream *stream);
void symbol_queue_free(SymbolQueue *queue);

/* Both hold for the rounds that begin from now on. `search` must outlive the naming. */
void symbol_queue_configure(SymbolQueue *queue, const SymbolSearch *search, NameDetail detail);

void symbol_queue_ask(SymbolQueue *queue, const Lookup *lookup);

/*
 * Makes a round of the lookups so far. Their ids were defined in the stream's current chunk, at
 * `stamp`, and `binaries` has all of theirs. Returns the number of rounds that there have been.
 */
guint64 symbol_queue_close_round(SymbolQueue *queue, gint64 stamp, const GPtrArray *binaries);

/* Writes what has been answered, or waits for all. Returns the number of rounds that are done. */
guint64 symbol_queue_advance(SymbolQueue *queue, gboolean should_wait);

/* Adds a sentence for each binary that could not be named. */
void symbol_queue_add_warnings(const SymbolQueue *queue, GPtrArray *warnings);
