/*
 * Running processes whose markers are wanted, and where they look for a daemon. They never join a
 * private one: they watch the system's, and the one in the home that they started with.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    GPid root;     /* 0: any process */
    char *subject; /* for messages */

    /* Of the first of them that has the LTTng module loaded. */
    uid_t uid;
    gid_t gid;
    char *home; /* NULL if we cannot tell, or cannot reach it */
} Attachment;

/* Fails with sentences for the user if none of them can have markers. */
Attachment *attachment_find(GPid root, GError **error);
void attachment_free(Attachment *attachment);

/*
 * The gint32 ids of `root` and those below it. The daemon takes a process's id from its socket, so
 * it knows one in a container by our id too, and not by the process's own.
 */
GArray *attachment_list_pids(const Attachment *attachment);
