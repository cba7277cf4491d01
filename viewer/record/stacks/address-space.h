/*
 * The program's processes as a stack sample needs them: their code, futexes and descriptors.
 *
 * What changes them comes through the state rings, which overload spares and which are read ahead
 * of the stack rings. So a change is queued, and applied when the samples have reached its time.
 */
#pragma once

#include "catalog.h"

typedef struct Spaces Spaces;
typedef struct Space Space;

typedef struct {
    guint64 from, to;
    guint64 bias; /* added to the binary's addresses */
    Binary *binary;
    gboolean is_watched, was_used; /* see space_watch() */
} Mapping;

Mapping mapping_new(Catalog *catalog, const CodeRegion *region);

typedef enum {
    CHANGE_MAP,
    CHANGE_FORK,
    CHANGE_EXEC,
    CHANGE_EXIT,
    CHANGE_CLOSE,
    CHANGE_LOST /* changes were lost, closes maybe among them */
} ChangeType;

typedef struct {
    ChangeType type;
    gint64 time;
    gint32 pid, parent_pid;
    Mapping mapping;
    guint32 first_fd, last_fd;
} Change;

/* Unless `sees_closes`, nothing can vouch for a descriptor's name, and none gets one. */
Spaces *spaces_new(Catalog *catalog, gboolean sees_closes);
void spaces_free(Spaces *spaces);

void spaces_queue(Spaces *spaces, const Change *change);

/* Every change up to `time` must have been queued. */
void spaces_advance(Spaces *spaces, gint64 time);

/* Sets the array of Mapping of a process whose threads are not counted, so that no exit ends it. */
void spaces_adopt(Spaces *spaces, gint32 pid, const GArray *mappings);
void spaces_drop(Spaces *spaces, gint32 pid);

/* Comes before catalog_renew(). It forgets all objects, and tells which binaries are mapped. */
void spaces_renew(Spaces *spaces);

/* NULL for a process that is not the program's. */
Space *spaces_find(const Spaces *spaces, gint32 pid);

const Mapping *space_find_mapping(const Space *space, guint64 address);

/*
 * For mappings that were read from /proc, where nothing tells of a library that takes another's
 * place. The first notes which can be checked, by the build id in `memory` or else by their path.
 * The second checks those of them that were found since its last call.
 */
void space_watch(Space *space, int memory);
gboolean space_is_outdated(Space *space, int memory);

/* The objects of a wait. */
guint32 spaces_futex(Spaces *spaces, Space *space, guint64 address);
guint32 spaces_descriptor(Spaces *spaces, Space *space, gint32 tid, int fd);

/* For a descriptor whose name was read during the wait. */
guint32 spaces_named_descriptor(Spaces *spaces, Space *space, int fd, const char *name);
