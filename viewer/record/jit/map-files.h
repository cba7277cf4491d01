/* Reads the two files in which a JIT names its code, while they grow. */
#pragma once

#include "code-table.h"

/* All zero but `fd` at first, which is -1 until the file is open. */
typedef struct {
    int fd;
    gint64 offset;
    gint64 read_at; /* what comes after `offset` was written after this time */

    char tail[64]; /* of a perf map: the bytes before `offset`, which tell if it was written anew */

    gint64 complete_until; /* of a jitdump, whose writer may buffer: the last record's time */
    gboolean has_own_clock, is_damaged;
    GArray *lines; /* for the next function */
} MapFile;

/* Lines of "START SIZE NAME", without times. */
void perf_map_read(MapFile *file, CodeTable *table);

/* The format of tools/perf/Documentation/jitdump-specification.txt in the kernel's source. */
void jitdump_read(MapFile *file, CodeTable *table);

void map_file_close(MapFile *file);
