/* What DWARF says of an address: its file and line, and the functions inlined there. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct {
    const char *function; /* maybe mangled; NULL if not known */
    char *file;
    int line;
} SourceFrame;

/* An empty array of them, which frees their files. */
GArray *source_frames_new(void);

typedef struct SourceLines SourceLines;

/* NULL if the file has no debug information. */
SourceLines *source_lines_new(Elf *elf);
void source_lines_free(SourceLines *lines);

/* Adds to the set `found` the readable name of each wanted function that is inlined somewhere. */
void source_lines_find_inlined(SourceLines *lines,
                               gboolean (*is_wanted)(const char *name, const void *data),
                               const void *data, GHashTable *found);

/* The SourceFrames of an address, innermost first. All but the last are inlined. */
GArray *source_lines_find(SourceLines *lines, guint64 address);
