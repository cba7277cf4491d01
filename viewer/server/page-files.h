/*
 * The files of viewer/web and the pages of docs/patterns, which build-aux/embed-files compiles in.
 */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *data;
    size_t size;
} PageFile;

/* Ends with an entry that has no name. */
extern const PageFile page_files[];
