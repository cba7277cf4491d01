/* Finds the separate debug file of a binary, on this machine alone. */
#pragma once

#include "binary.h"

/*
 * Looks by build id and by name in each directory of `symbol_path`, beside the binary and in
 * /usr/lib/debug. The file's build id, or failing that its checksum, must be the binary's. The
 * caller ends the result and closes `*fd`.
 */
Elf *debug_file_open(const Binary *binary, char *const *symbol_path, int *fd);
