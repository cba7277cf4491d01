/*
 * record/control: how cvviz status, snapshot and stop reach a running recorder. This file is the
 * socket, and service.h answers the requests.
 *
 * Each recorder listens on a Unix socket in a directory that only its user can enter,
 * /tmp/cvviz-UID unless CVVIZ_RUNTIME_DIR names another. The socket is named after the device and
 * inode of the recording, so any path to the recording finds it. A connection carries one request
 * and one reply, both GVariant dictionaries.
 *
 * The recorder polls the socket from its own loop, and never waits for a client. A client waits for
 * its reply unless the recorder is suspended, and removes the socket of one that was killed.
 */
#pragma once

#include <glib.h>

typedef struct Control Control;

Control *control_open(const char *recording, GError **error);
void control_free(Control *control);

/* A request that has come, or NULL. It does not wait. `client` is for the reply. */
GVariant *control_receive(Control *control, int *client);

/* Takes both. */
void control_reply(int client, GVariant *reply);

/* The name of the socket that a recorder of this directory has. */
char *control_name(const char *recording, GError **error);

/* The names of this user's sockets. Some may be those of killed recorders. */
GPtrArray *control_list(GError **error);

/* Takes `request`. If no recorder listens, it gives CV_ERROR_NOT_FOUND and removes the socket. */
GVariant *control_ask(const char *name, GVariant *request, GError **error);
