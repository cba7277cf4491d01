#pragma once

#include "cvmarkers.h"
#include "libcvmarkers/providers/guid.h"
#include "text.h"

struct cv_writer {
    struct cv_guid guid;
    char name[CV_TEXT_BUFFER(CV_NAME_MAX)];
};

extern const struct cv_writer cv_default_writer;
