/*
 * The files that name the addresses of another tool's call stacks: a copy of the traced kernel's
 * kallsyms, and the binaries. A file that does not belong to the trace names nothing.
 */
#pragma once

#include "viewer/read/call-stacks.h"
#include "viewer/symbols/kernel-chain.h"
#include "viewer/symbols/names.h"

/* `directory` is the recording's, or NULL. Nothing is read before it is needed. */
SymbolFiles *symbol_files_new(const char *directory);
void symbol_files_free(SymbolFiles *files);

/* The paths of the recording's own such files. The caller frees them. */
GPtrArray *symbol_files_list(const char *directory);

/* The chain is empty if it cannot be named. */
void symbol_files_name_chain(SymbolFiles *files, const Addresses *addresses, Chain *chain);

/* `build_id` is empty if the trace has none. Returns NULL if no matching binary is found. */
const Names *symbol_files_open(SymbolFiles *files, const char *path, const char *build_id);

/* A sentence for each thing that has stayed without a name so far. The caller frees them. */
GPtrArray *symbol_files_warnings(const SymbolFiles *files);
