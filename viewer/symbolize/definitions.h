/* The modules, locations and variables that a recording defines. */
#pragma once

#include "symbolize.h"
#include "viewer/record/ctf/ctf-writer.h"

typedef struct Definitions Definitions;

/* It borrows `search`. */
Definitions *definitions_read(const char *recording, const SymbolSearch *search, GError **error);
void definitions_free(Definitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definitions, definitions_free)

/*
 * Writes what can be improved of those that are dated `stamp`. A ring has a stamp for each chunk.
 */
void definitions_improve(Definitions *definitions, gint64 stamp, CtfStream *stream,
                         SymbolizeResult *result);
