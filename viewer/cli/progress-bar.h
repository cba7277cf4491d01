/* One line on standard error, if that is a terminal, for work that takes over a second. */
#pragma once

#include "viewer/read/babeltrace/graph.h"

/* Shows how far a reading is; with NULL, only that work goes on. `progress` must stay valid. */
void progress_bar_show(const Progress *progress);

/* Erases it. It need not be shown. */
void progress_bar_hide(void);

/* Before a write to standard output: hides it, unless that goes to a file. */
void progress_bar_make_way(void);
