/* Independent jobs, spread over the cores. */
#pragma once

#include <glib.h>

typedef void (*Job)(gsize number, void *data);

/* Calls `job` once for each number below `count`, and returns when all have ended. */
void workers_run(gsize count, Job job, void *data);
