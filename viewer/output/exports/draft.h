/*
 * A private file beside a target, which takes the target's place once it is whole. Until then the
 * target is untouched, and a failure or a signal removes the draft. There is one at a time.
 */
#pragma once

#include <glib.h>

typedef struct Draft Draft;

/* If `target` is a symbolic link, that stays, and what it points to is replaced. */
Draft *draft_new(const char *target, GError **error);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

const char *draft_path(const Draft *draft);

/* It gets the permissions of the file that it replaces, or else those of any new file. */
gboolean draft_commit(Draft *draft, GError **error);
