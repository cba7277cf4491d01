/* The files of viewer/web and the pages of docs/patterns, which build-aux/embed-files compiles in.
 */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *data;
    size_t size;
} PageFile;

/* Up to one without a name. */
extern const PageFile page_files[];
