/* Finds where a blocked thread waits, through /proc. It neither stops nor wakes the thread. */
#pragma once

#include "proc.h"
#include "viewer/record/perf/helper.h"
#include "viewer/record/stacks/catalog.h"

typedef struct Onlooker Onlooker;

/* It borrows its arguments. `helper` may be NULL. With `stack_size` 0, no memory is read. */
Onlooker *onlooker_new(Catalog *catalog, Helper *helper, gsize stack_size);
void onlooker_free(Onlooker *onlooker);

/* The catalog's number for the site, or 0 if the thread runs again or may not be looked at. */
guint32 onlooker_find_site(Onlooker *onlooker, gint32 pid, gint32 tid, const ProcStat *stat);

/* Comes before catalog_renew(). */
void onlooker_renew(Onlooker *onlooker);

/* For a thread that has ended. */
void onlooker_forget(Onlooker *onlooker, gint32 tid);
