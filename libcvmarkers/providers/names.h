/* A provider file's list of names. In the file, "%" and two hexadecimal digits stand for a byte. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct cv_names {
    char **names; /* NULL, or up to a NULL */
    size_t count;
};

/* Takes a name as the file has it. Fails only for lack of memory. */
bool cv_names_add(struct cv_names *list, const char *written);
void cv_names_clear(struct cv_names *list);

bool cv_names_hold(const struct cv_names *list, const char *name);

/* A line of `key` for each. */
void cv_names_write(const struct cv_names *list, const char *key, FILE *out);
