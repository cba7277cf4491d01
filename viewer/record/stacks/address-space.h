/*
 * The program's processes as a stack sample needs them: their code, futexes and descriptors.
 *
 * Changes to them come through the state buffers, which are read ahead of the stack buffers. So a
 * change is queued, and applied when the samples have reached its time.
 */
#pragma once

#include "catalog.h"
#include "mappings.h"

typedef struct AddressSpaces AddressSpaces;
typedef struct AddressSpace AddressSpace;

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
    gboolean is_programs; /* of an exec: an event of the program has reported it */
} Change;

/* Unless `sees_closes`, nothing can vouch for a descriptor's name, and none gets one. */
AddressSpaces *address_spaces_new(Catalog *catalog, gboolean sees_closes);
void address_spaces_free(AddressSpaces *spaces);

void address_spaces_queue(AddressSpaces *spaces, const Change *change);

/* Every change up to `time` must have been queued. */
void address_spaces_advance(AddressSpaces *spaces, gint64 time);

/* Sets the array of Mapping of a process whose threads are not counted, so that no exit ends it. */
void address_spaces_adopt(AddressSpaces *spaces, gint32 pid, const GArray *mappings);
void address_spaces_drop(AddressSpaces *spaces, gint32 pid);

/* Comes before catalog_renew(). It forgets all objects, and tells which binaries are mapped. */
void address_spaces_renew(AddressSpaces *spaces);

/* NULL for a process that is not the program's. */
AddressSpace *address_spaces_find(const AddressSpaces *spaces, gint32 pid);

gint32 address_space_pid(const AddressSpace *space);
const Mapping *address_space_find_mapping(const AddressSpace *space, guint64 address);

/* The C library's frames at the bottom of each stack, from the one that calls the program. */
typedef struct {
    guint32 locations[3];
    int count;
} StackBase;

/* For the unwinder to fill in, once it has seen one. */
StackBase *address_space_base(AddressSpace *space, gboolean is_of_main_thread);

/* The numbers of the stacks that the kernel has walked, by their hash, until the code changes. */
GHashTable *address_space_walked_stacks(const AddressSpace *space);

/*
 * The kernel's copy of a stack ends at a page that was never touched, as in a large local buffer.
 * This reads `size` bytes across that `page` now, which also has the kernel map it for later
 * copies. It reads only for a sample whose `time` is before its first read, or a second after.
 */
gssize address_space_read_across(AddressSpace *space, Helper *helper, guint64 page, gint64 time,
                                 guint64 address, void *bytes, gsize size);

/*
 * For mappings that were read from /proc, where nothing tells of a library that takes another's
 * place. The first notes which can be checked, by the build id in `memory` or else by their path.
 * The second checks those of them that were found since its last call.
 */
void address_space_watch(AddressSpace *space, int memory);
gboolean address_space_is_outdated(AddressSpace *space, int memory);

/* The objects of a wait. */
guint32 address_spaces_futex(AddressSpaces *spaces, AddressSpace *space, guint64 address);
guint32 address_spaces_descriptor(AddressSpaces *spaces, AddressSpace *space, gint32 tid, int fd);

/* For a descriptor whose name was read during the wait. */
guint32 address_spaces_named_descriptor(AddressSpaces *spaces, AddressSpace *space, int fd,
                                        const char *name);
