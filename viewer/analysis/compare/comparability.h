/* What a reader must know before trusting a comparison of recordings. */
#pragma once

#include "measures.h"

/*
 * Sentences on how each recording differs from the first, and then the recordings' own warnings.
 * `labels` name them in a sentence, as "BEFORE". The caller frees the array.
 */
GPtrArray *comparability_warnings(const Measures *const *all, const char *const *labels,
                                  gsize count);
