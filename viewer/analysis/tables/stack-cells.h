/* Stacks as cells of a table. */
#pragma once

#include "table.h"
#include "viewer/timeline/timeline.h"

/* Its function names, innermost first. */
Cell stack_cell(const Table *table, const Timeline *timeline, guint32 stack);

/* The innermost frame in the program's own code, as "function (file.c:12)". */
Cell stack_place_cell(const Table *table, const Timeline *timeline, guint32 stack);
