/* Takes apart the names that runtimes give their code. */
#pragma once

#include <glib.h>

#include "viewer/format/runtime.h"

typedef struct {
    char *function;   /* the same for each compilation of it */
    char *file;       /* or NULL */
    int line;         /* where the function begins, or 0 */
    gboolean is_stub; /* the runtime's own code */
} JitName;

JitName jit_name_parse(const char *text, Runtime runtime);
void jit_name_clear(JitName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JitName, jit_name_clear)
