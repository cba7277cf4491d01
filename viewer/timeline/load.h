#pragma once

#include "timeline.h"
#include "viewer/timeline/live/follower.h"

typedef enum {
    READER_ANY, /* the direct one, if it knows the layout of every trace */
    READER_BABELTRACE,
    READER_DIRECT,
} ReaderChoice;

typedef struct {
    const char *plugin_path;
    gboolean use_cache;
    ReaderChoice reader;
    Progress *progress;       /* may be NULL */
    gboolean handles_signals; /* Ctrl-C stops the merge, and then the process */
    gboolean keeps_files;     /* that were unpacked or copied, once they have been read */
    Follower *follower; /* if not NULL, only the latest window of a running recording is read */

    /* NULL, or has a running ring saved in `directory`. Without an error, FALSE means that none
     * runs. */
    gboolean (*copy_ring)(const char *ring, const char *directory, GError **error);
} LoadOptions;

/*
 * Calls `job`. A signal that would end the process only sets `progress->interruption` until then.
 */
void load_until_signal(Progress *progress, void (*job)(void *data), void *data);

/* The timeline of the traces below `recording`, an absolute path: cached, or merged now. */
Timeline *timeline_load(const char *recording, const LoadOptions *options, GError **error);
