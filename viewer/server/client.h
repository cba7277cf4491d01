/* Does a request's work only for as long as its client waits for the answer. */
#pragma once

#include "viewer/analysis/cancellation.h"

typedef struct {
    int socket;
    gboolean takes_interim_responses; /* it speaks HTTP/1.1 */
} Client;

typedef void (*ClientJob)(const Cancellation *cancellation, void *data);

/*
 * Runs `job` in another thread, and cancels it if the client leaves or the socket is shut down.
 * Returns once the job has. Nobody else may write to the socket meanwhile. It fails only if there
 * is no thread for the job.
 */
gboolean client_run_job(Client client, ClientJob job, void *data, GError **error);
