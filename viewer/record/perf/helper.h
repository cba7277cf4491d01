/* The recorder's side of cvviz-privileged. */
#pragma once

#include <glib.h>

#include "viewer/record/privileged/protocol.h"

typedef struct Helper Helper;

/* With `sudo`, this waits for the user's password. */
Helper *helper_start(const char *path, gboolean sudo, GError **error);

/* Hangs up, and waits for it to exit. */
void helper_free(Helper *helper);

/* Has it leave the terminal, our standard streams and sudo. It comes before helper_confine(). */
void helper_detach(Helper *helper);

/*
 * After this it opens no more events, and reads the files of `target` and its descendants alone.
 * For 0, the whole machine, it tells only where threads wait. Before this it reads none.
 */
gboolean helper_confine(Helper *helper, GPid target, GError **error);

gboolean helper_send(Helper *helper, Request request, GError **error);
gboolean helper_send_with_file(Helper *helper, Request request, int fd, GError **error);

/* `*fd` is -1 if the reply carries none. The helper's refusal gives CV_ERROR_REFUSED. */
gboolean helper_receive(Helper *helper, Reply *reply, int *fd, GError **error);

/* A file of a thread, or NULL or -1. With `helper` NULL, we try with our own rights. */
char *helper_read(Helper *helper, TaskQuery query);
int helper_open(Helper *helper, TaskQuery query);
