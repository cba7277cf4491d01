/* All that names the addresses of one binary. Loading it is slow, so the symbolizer's thread does
 * it. */
#pragma once

#include "debug-files.h"
#include "source-lines.h"
#include "symbol-table.h"

/* Symbol tables take milliseconds to read. Debug information can take seconds. */
typedef enum { NAME_NOTHING, NAME_FUNCTIONS, NAME_LINES } NameDetail;

typedef struct {
    Binary *binary;
    Elf *elf;
    DebugFile debug_file;
    NameDetail detail; /* that has been loaded */
    SymbolTable symbols;
    SourceLines *lines;
    GHashTable *imports; /* by the address of their slot */
    GHashTable *exports; /* a set of names */
} Names;

/* At first it has only the binary's imported and exported symbols. */
Names *names_new(Binary *binary);
void names_free(Names *names);

/* Reads what it still lacks for this detail. */
void names_load(Names *names, const SymbolSearch *search, NameDetail detail);

/* As source_lines_find(), with the symbol's name for the outermost function. */
GArray *names_find_frames(const Names *names, guint64 address);

/*
 * If the code at `address` is a stub of the linkage table: the function's name, or "". Else NULL.
 */
const char *names_find_import(const Names *names, guint64 address);

/*
 * The imported function that the call before `return_address` names, or NULL. It finds the public
 * name of a function that left the stack by a tail call, as pthread_join and sem_wait do.
 */
const char *names_find_callee(const Names *names, guint64 return_address);
