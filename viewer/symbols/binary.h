/*
 * symbols: binaries, the names and source lines of their addresses, and all that depends on the
 * processor.
 *
 * A Binary, declared here, is an executable or library of the program. names.c names its addresses,
 * from its symbol tables (symbol-table.c), its DWARF (source-lines.c), a separate file
 * (debug-files.c) or Go's table. short-names.c shortens names for people. kernel-chain.c names the
 * kernel's call stacks. arch.c, epilogue.c and instructions.c decode registers and
 * instructions, and usdt.c lists probes.
 *
 * - Addresses are the file's own, before the loader's bias is added.
 * - A binary is held open from when it is mapped, so that it can be deleted meanwhile. It is read
 *   and not mapped, so that truncating it cannot kill us.
 * - Symbol tables take milliseconds to load and DWARF can take seconds, so each is loaded on
 *   request.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>

/* Why the file of a binary could not be opened. */
typedef enum {
    ABSENCE_NONE,     /* it was had, or there is none */
    ABSENCE_REPLACED, /* on disk, while the program still has the old one */
    ABSENCE_GONE,     /* before it was opened */
    ABSENCE_FORBIDDEN,
    ABSENCE_NO_DESCRIPTOR,
    ABSENCE_ONLY_IN_MEMORY /* it is read from what the process has loaded */
} Absence;

typedef struct GoTable GoTable;
typedef struct DebugFile DebugFile;
typedef struct SymbolSearch SymbolSearch;

typedef struct {
    char *path;
    char *build_id;           /* in hexadecimal; empty if there is none */
    guint64 build_id_address; /* where it is loaded, or 0 */
    guint32 id;
    int fd;
    char *copy;         /* of the whole file, which is then read in its place; or NULL */
    struct stat opened; /* the file as it was then */
    void *image;        /* of the vDSO */
    gsize image_size;
    Elf *elf; /* NULL if the file could not be had */
    Absence absence;
    GArray *loads; /* its PT_LOAD headers */
    guint64 entry;
    Dwarf_CFI *eh_frame;
    GoTable *go_table;      /* or NULL */
    int container_debug_fd; /* of a debug file that only the process's root has, or -1 */

    /* For .debug_frame, which is read once an address is not in .eh_frame. */
    DebugFile *frame_file; /* NULL until then */
    Dwarf *debug_frame;
    GSList *frame_buffers;
} Binary;

/* Opens a regular file and nothing else, since opening a device could have effects. Sets errno. */
int binary_open_file(const char *path);

/* Takes `fd`, which may be -1. */
Binary *binary_from_file(const char *path, int fd);

/* Another thread may hold a reference, and use all but `fd`, `elf` and the CFI. */
Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);

/* Another handle on its file, since libelf's are for one thread each. It may be NULL. */
Elf *binary_open_elf(const Binary *binary);

/* Reads from a copy in memory from now on, if the file is whole. It comes before binary_ref(). */
gboolean binary_copy(Binary *binary);

/* Whether the file of `other`, which is whole and open, has other bytes than the copy. */
gboolean binary_differs_from_copy(const Binary *binary, const Binary *other);

/* For one that has a copy. */
void binary_close_file(Binary *binary);

/* Whether its file was written to in place, as cp does, since it was opened. */
gboolean binary_file_has_changed(const Binary *binary);

/* At any time since it was opened, though it may be the same again by now. */
gboolean binary_file_may_have_been_another(const Binary *binary);

/* The same, unless there is a copy. */
gboolean binary_was_overwritten(const Binary *binary);

/* Whether its build id is at `address` of the file `memory`. */
gboolean binary_has_build_id_at(const Binary *binary, int memory, guint64 address);

/* The address of a file offset in an executable mapping. */
guint64 binary_address_of(const Binary *binary, guint64 offset);

/* The offset in the file of an address that is loaded from it, or 0. */
guint64 binary_offset_of(const Binary *binary, guint64 address);

/* Whether it loads something, code or data, at this address. */
gboolean binary_holds(const Binary *binary, guint64 address);
gboolean binary_read(const Binary *binary, guint64 address, void *bytes, gsize size);

/*
 * The call frame information (CFI) at an address, which the caller frees with free(). NULL if it
 * has none.
 */
Dwarf_Frame *binary_find_frame(Binary *binary, const SymbolSearch *search, guint64 address);

/* NULL if there is none, or `elf` is NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* In hexadecimal; empty if there is none. The caller frees it. */
char *elf_build_id(Elf *elf);
