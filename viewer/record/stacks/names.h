/* All that names the addresses of one binary. Loading it is slow, so it waits for the end. */
#pragma once

#include "binary.h"
#include "source-lines.h"
#include "symbol-table.h"

typedef struct {
    const Binary *binary;
    int debug_fd;
    Elf *debug_file;
    SymbolTable symbols;
    SourceLines *lines;
    GHashTable *imports; /* by the address of their slot */
} Names;

Names *names_load(const Binary *binary, char *const *symbol_path);
void names_free(Names *names);

/*
 * The imported function that the call before `return_address` names, or NULL. It finds the public
 * name of a function that left the stack by a tail call, as pthread_join and sem_wait do.
 */
const char *names_find_callee(const Names *names, guint64 return_address);

/* Maps the name of each function that `binary` exports to its id. The names are the binary's. */
void names_add_exports(GHashTable *exporters, const Binary *binary);
