/* The directory that a recording is written to. */
#pragma once

#include <glib.h>

typedef struct {
    char *shown;                   /* as the user wrote it, or the name that we chose */
    char *path, *kernel, *markers; /* absolute */
    gboolean created;
    int lock; /* tells readers that the recording runs; or -1 */
} Destination;

/* Claims `wanted`, which must be new or empty; or for NULL, the next cvviz-PROGRAM-N. */
Destination *destination_claim(const char *wanted, const char *program, GError **error);

/* The same for a snapshot of `ring`. For NULL it is the next RING-snapshot-N. */
Destination *destination_claim_snapshot(const Destination *ring, const char *wanted,
                                        GError **error);

/* Removes what was written, for a recording that never began. */
void destination_discard(const Destination *destination);
void destination_free(Destination *destination);
