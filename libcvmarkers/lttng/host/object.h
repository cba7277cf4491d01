/* SPDX-License-Identifier: MIT */
/* Edits to the tables that the dynamic linker has filled for one shared object. */
#pragma once

#include <link.h>
#include <stdbool.h>

typedef void (*cv_function)(void);

struct cv_object {
    ElfW(Addr) base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/* Finds the object that holds `function`. */
bool cv_object_find(struct cv_object *object, cv_function function);

/* From now on the object, and nobody else, calls `replacement` for its import `name`. */
void cv_object_redirect(const struct cv_object *object, const char *name, cv_function replacement);

/* At exit, `replacement` runs in place of each of the object's destructors. */
void cv_object_replace_destructors(const struct cv_object *object, cv_function replacement);
