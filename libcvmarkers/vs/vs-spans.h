/* A cv_span is two words and a PCV_SPAN one, so the span waits here while its handle travels. */
#pragma once

#include "cvmarkers-vs.h"

/* NULL if there is no room. */
PCV_SPAN cv_vs_spans_put(cv_span span);

/* Gives each handle's span once, and "no span" after that. */
cv_span cv_vs_spans_take(PCV_SPAN handle);
