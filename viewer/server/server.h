/*
 * server: serves the page and its JSON on 127.0.0.1. server.c speaks HTTP, a RecordingSet finds the
 * recording, a Loader reads it in the background, and its Api runs the route (routes/). The HTML
 * export (offline/) packs the same page and answers into one file.
 *
 * Every path begins with a random token, which keeps out the machine's other users. The Host header
 * must name the loopback, which keeps out a web site whose name was made to resolve to it; any port
 * will do, so that ssh -L works.
 *
 * Each connection has a thread. An answer is made in memory, up to a limit (body.h), by a second
 * thread, while the first watches the socket and cancels the work if the client leaves (client.h).
 */
#pragma once

#include "recording-set.h"

typedef struct Server Server;

/* Starts its own threads. With `port` 0 the kernel picks one. It borrows `recording_set`. */
Server *server_start(RecordingSet *recording_set, int port, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

int server_port(const Server *server);
const char *server_url(const Server *server);

/* Whether a client has come to that URL. */
gboolean server_has_served_page(const Server *server);
