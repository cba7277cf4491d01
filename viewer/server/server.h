/*
 * Serves the page on 127.0.0.1. Every path begins with a random token, which keeps out the
 * machine's other users. The Host header must name the loopback, which keeps out a web site whose
 * name was made to resolve to it; any port will do, so that ssh -L works.
 */
#pragma once

#include "recording-set.h"

typedef struct Server Server;

/* Answers from threads of its own. With `port` 0 the kernel picks one. It borrows the recording
 * set. */
Server *server_start(RecordingSet *recording_set, int port, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

int server_port(const Server *server);
const char *server_url(const Server *server);

/* Whether a client has come to that URL. */
gboolean server_has_served_page(const Server *server);
