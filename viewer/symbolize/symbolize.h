/*
 * symbolize: copies a recording, and adds the names that its binaries lacked when it was made.
 *
 * definitions.c reads what the recording defines, and looks each address up again in the files that
 * have its binary's build id. symbolize.c copies the files, and writes the symbols stream anew: a
 * location that is defined a second time takes its new symbols.
 *
 * - The original is never changed, and a failure leaves no copy.
 * - No name is lost: a location is defined again only if it gains by that.
 */
#pragma once

#include "viewer/symbols/debug-files.h"

typedef struct {
    guint64 improved;   /* locations and variables */
    GPtrArray *missing; /* the paths of the binaries that still lack names */
} SymbolizeResult;

gboolean symbolize(const char *recording, const char *output, const SymbolSearch *search,
                   SymbolizeResult *result, GError **error);
void symbolize_result_clear(SymbolizeResult *result);
