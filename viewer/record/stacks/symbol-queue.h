/*
 * Gathers the catalog's questions into rounds, has the namer answer them in turn, and writes the
 * answers. An answer goes to the chunk that asked, however late it comes.
 */
#pragma once

#include "symbolizer.h"
#include "viewer/record/ctf/ctf-writer.h"

typedef struct Naming Naming;

Naming *naming_new(CtfStream *stream);
void naming_free(Naming *naming);

/* Both hold for the rounds that begin from now on. `symbol_path` must outlive the naming. */
void naming_configure(Naming *naming, char *const *symbol_path, NameDetail detail);

void naming_ask(Naming *naming, const Question *question);

/*
 * Makes a round of the questions so far. Their ids were defined in the stream's current chunk, at
 * `stamp`, and `binaries` has all of theirs. Returns the number of rounds that there have been.
 */
guint64 naming_close_round(Naming *naming, gint64 stamp, const GPtrArray *binaries);

/* Writes what has been answered, or waits for all. Returns the number of rounds that are done. */
guint64 naming_advance(Naming *naming, gboolean should_wait);

/* Adds a sentence for each binary that could not be named. */
void naming_add_warnings(const Naming *naming, GPtrArray *warnings);
