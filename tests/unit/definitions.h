/*
 * Stacks and wait sites for a synthetic timeline. Each is defined once, and gives its id.
 *
 * A stack is its functions, outermost first. One that ends in "!" is in a loop around a pause.
 * Those of libc and of the tracer are known by their names.
 */
#pragma once

#include <glib.h>

/* Call it after begin(). */
void definitions_begin(void);

gint64 define_stack(const char *text);

/* A variable, a file or NULL. */
gint64 define_object(const char *name);

/* The innermost function decides the kind of wait. `object` is a variable, a file or NULL. */
gint64 define_site(const char *stack, const char *object, int value);
