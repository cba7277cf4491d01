/*
 * Finds the file that a process has mapped. That is a moment after the mapping, and by then its
 * path, and even its inode, can be another file's. So a file is taken only if it has the build id
 * that the kernel saw, or failing that, the same inode and generation and no later change.
 */
#pragma once

#include "viewer/symbols/binary.h"

enum { REGION_BUILD_ID_BYTES = 20 };

/* A mapping as the kernel describes it: with a build id, or else with an inode. */
typedef struct {
    guint64 from, to, offset, inode;
    const char *path;
    guint32 generation; /* of the inode; 0 if unknown */
    char build_id[2 * REGION_BUILD_ID_BYTES + 1];
    gint32 pid, tid;
    gint64 time; /* at which it was there */
    gboolean is_deleted;
} CodeRegion;

/* Takes the kernel's note on a deleted file off `path`, and borrows it. */
void region_set_path(CodeRegion *region, char *path);

/* Fills in what a line of /proc/PID/maps says, if it is of code. The path is within `line`. */
gboolean region_parse(CodeRegion *region, char *line);

typedef struct Binaries Binaries;
typedef struct Helper Helper;

Binaries *binaries_new(void);
void binaries_free(Binaries *binaries);

/* A file that cannot be had gives a Binary without one. `helper` may be NULL. */
Binary *binaries_find(Binaries *binaries, Helper *helper, const CodeRegion *region);

/* Has the next binaries_prune() close it. */
void binaries_release(Binaries *binaries, Binary *binary);

/* Closes those that were released, and those that never got an `id`. */
void binaries_prune(Binaries *binaries);
