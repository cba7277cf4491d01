/* Finds and opens what has a binary's symbols and DWARF, wherever its build has put them. */
#pragma once

#include "binary.h"

/* Where to look beyond the usual places. */
struct SymbolSearch {
    char **directories; /* or NULL */
    gboolean asks_debuginfod;
};

/* An ELF file that is open, or all zero. */
struct DebugFile {
    Elf *elf;
    int fd;       /* or -1 */
    void *memory; /* that `elf` reads in place of a file */
};

/*
 * The separate debug file. It is looked for by build id and by name: in the search's directories,
 * in the process's container, beside the binary and in /usr/lib/debug. Its build id, or failing
 * that its checksum, must be the binary's. `elf` is the caller's handle on the binary, or NULL.
 */
DebugFile debug_file_find(const Binary *binary, Elf *elf, const SymbolSearch *search);

/* The same below the directory `root`, as a descriptor; or -1. */
int debug_file_open_in_root(const Binary *binary, const char *root);

/* From the servers of DEBUGINFOD_URLS, or their cache. It can take as long as the download. */
DebugFile debug_file_download(const char *build_id);

/* Fails, with the remedy, unless a download could work. */
gboolean debug_file_check_debuginfod(GError **error);

/* The symbols that a stripped binary keeps in .gnu_debugdata (MiniDebugInfo). */
DebugFile debug_file_unpack(Elf *elf);

void debug_file_close(DebugFile *file);

/* As dwarf_begin_elf(), with sections that zstd has compressed. `*buffers` is to outlive it. */
Dwarf *debug_file_read_dwarf(Elf *elf, GSList **buffers);
