/*
 * An executable or library of the program. It is held open from when it is mapped, so that it can
 * be deleted meanwhile. Addresses are the file's own, before the loader's bias is added.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

typedef struct {
    char *path;
    guint32 id;
    int fd;
    struct stat opened; /* the file as it was then */
    void *image;        /* of the vDSO */
    gsize image_size;
    Elf *elf;              /* NULL if the file could not be had */
    gboolean was_replaced; /* on disk, and so could not be had */
    GArray *loads;         /* its PT_LOAD headers */
    guint64 entry;
    Dwarf_CFI *eh_frame;
    Dwarf *debug_frame;
    gboolean has_tried_debug_frame;
} Binary;

/* `path` is as process `pid` sees it. A file with another inode than was mapped is not taken. */
Binary *binary_open(const char *path, gint32 pid, guint64 inode);

/* Takes `fd`, which may be -1. */
Binary *binary_from_file(const char *path, int fd);

/* Another thread may hold a reference, and use all but `elf` and the unwinding rules. */
Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);

/* Another handle on its file, since libelf's are for one thread each. It may be NULL. */
Elf *binary_open_elf(const Binary *binary);

/* Whether its file was written to in place, as cp does, since it was opened. */
gboolean binary_was_overwritten(const Binary *binary);

/* The address of a file offset in an executable mapping. */
guint64 binary_address_of(const Binary *binary, guint64 offset);

/* Whether it loads something, code or data, at this address. */
gboolean binary_holds(const Binary *binary, guint64 address);
gboolean binary_read(const Binary *binary, guint64 address, void *bytes, gsize size);

/* The unwinding rules at an address, which the caller frees with free(). NULL if it has none. */
Dwarf_Frame *binary_find_frame(Binary *binary, guint64 address);

/* In hexadecimal; empty if there is none. The caller frees it. */
char *elf_build_id(Elf *elf);
