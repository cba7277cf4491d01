/* What a server offers: one recording, or a folder of them, each read when it is first asked for.
 */
#pragma once

#include "loader.h"

typedef struct Shelf Shelf;

/* `path` NULL is the newest recording here. It borrows what the options point to. */
Shelf *shelf_new(const char *path, const OpenOptions *options);
void shelf_free(Shelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_free)

/* Ends the readings, and with them the answers that wait for one. */
void shelf_interrupt(Shelf *shelf);

/* As opening_check(), for the one recording. A folder never fails. */
gboolean shelf_check(Shelf *shelf, gint64 microseconds, GError **error);

/* As api_answer(). `name` is a recording in the folder, or NULL for what the shelf itself is. */
const char *shelf_answer(Shelf *shelf, const char *name, const char *route, GHashTable *query,
                         const Cancellation *cancellation, FILE *out, GError **error);
