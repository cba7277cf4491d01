#pragma once

#include <cvmarkers.h>

/* What plugin.c exports, under the name "plugin". */
struct plugin {
    cv_span (*enter)(cv_series *series, const char *text);
    void (*leave)(cv_span span);
};
