/* Names by address: a binary's symbols, or the kernel's. */
#pragma once

#include <gelf.h>
#include <glib.h>

typedef struct {
    guint64 address, size; /* size 0: up to the next symbol */
    const char *name;
    gboolean is_data;
} Symbol;

typedef struct {
    GArray *symbols;
    GStringChunk *names;
} SymbolTable;

void symbol_table_init(SymbolTable *table);
void symbol_table_clear(SymbolTable *table);

void symbol_table_add_function(SymbolTable *table, guint64 address, guint64 size, const char *name);
void symbol_table_add_elf(SymbolTable *table, Elf *elf);

/* Takes a descriptor of /proc/kallsyms. */
void symbol_table_add_kernel(SymbolTable *table, int fd);

/*
 * Call this after adding. Of several names for one address, it keeps the one that programs write.
 */
void symbol_table_sort(SymbolTable *table);

const Symbol *symbol_table_find(const SymbolTable *table, guint64 address);

/* Whether it is clang's name for the body of an OpenMP region, which does not say whose. */
gboolean symbol_is_unnamed_region(const char *name);

/* Demangled, without a version or a compiler's suffix for a copy. The caller frees it. */
char *symbol_readable_name(const char *name);
