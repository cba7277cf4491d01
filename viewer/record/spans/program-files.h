/* The executables and libraries in which probes are looked for. */
#pragma once

#include "viewer/record/perf/helper.h"
#include "viewer/record/program/program.h"
#include "viewer/record/stacks/binaries.h"
#include "viewer/symbols/names.h"

typedef struct {
    Binaries *binaries;
    GPtrArray *all; /* of Names, with their functions loaded */
    const SymbolSearch *search;
} ProgramFiles;

void program_files_init(ProgramFiles *files, const SymbolSearch *search);
void program_files_clear(ProgramFiles *files);

/*
 * Each word of a command that names an executable, as a wrapper's argument may, and its libraries.
 */
void program_files_add_command(ProgramFiles *files, char *const *command);

/* All that the processes have mapped. `helper` may be NULL. */
void program_files_add_running(ProgramFiles *files, const Program *program, Helper *helper);

/*
 * The Names to search for `*request`, which is moved past its "FILE:" if it has one. That is a
 * path, or the name of one of the libraries.
 */
GPtrArray *program_files_choose(ProgramFiles *files, const char **request, GError **error);

gboolean program_file_is_system_library(const Names *file);
