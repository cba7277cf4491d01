/* A count of processes with the names of the first few, for a warning of bounded size. */
#pragma once

#include <glib.h>

enum { PROCESS_TALLY_NAMES = 5 };

typedef struct {
    guint64 count;
    char names[PROCESS_TALLY_NAMES][128];
} ProcessTally;

/* `name` may be any bytes. A `pid` of 0 is left out. */
void process_tally_add(ProcessTally *tally, const char *name, gint32 pid);

/* Such as "7 processes (a 12, b 13, c 14, d 15, e 16 and 2 more)", to be freed. */
char *process_tally_describe(const ProcessTally *tally);
