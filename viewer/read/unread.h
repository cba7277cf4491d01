/* Counts the events of other tools' traces that cvviz makes no use of. */
#pragma once

#include <glib.h>

typedef struct Unread Unread;

Unread *unread_new(void);
void unread_free(Unread *unread);

/*
 * The counter for events of this name, which lasts as long as `unread`. It is NULL for those that
 * are no loss: the tracer's own bookkeeping, and what other events tell too.
 */
guint64 *unread_counter(Unread *unread, const char *name);

/* A sentence, or NULL if none was counted. */
char *unread_describe(const Unread *unread);
