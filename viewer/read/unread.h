/* Counts the events of other tools' traces that cvviz makes no use of. */
#pragma once

#include <glib.h>

typedef struct Unread Unread;

Unread *unread_new(void);
void unread_free(Unread *unread);

/*
 * The counter for events of this name, which lasts as long as `unread`. It is NULL for events that
 * need no warning: the tracer's own bookkeeping, and those that repeat what other events say.
 */
guint64 *unread_counter(Unread *unread, const char *name);

/* A warning about the counted events, or NULL if there were none. */
char *unread_describe(const Unread *unread);
