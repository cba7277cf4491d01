/* Entry points for calls that format their texts themselves. */
#pragma once

#include "module.h"

bool cv_marker_is_wanted(enum cv_kind kind, cv_series *series, cv_importance importance,
                         int category);

/* `format` is empty where it equals the text, and is at most CV_TEXT_MAX bytes long. */
cv_span cv_marker_send(enum cv_kind kind, cv_series *series, cv_importance importance, int category,
                       const char *text, const char *format);
