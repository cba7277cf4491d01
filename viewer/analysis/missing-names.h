/* Which code lacks names or callers for much of the program's time, why, and what mends it. */
#pragma once

#include "selection.h"

/* A sentence or two for each such module. The caller frees the array. */
GPtrArray *missing_names_explain(const Selection *selection);
