/* The private contract between libcvmarkers and its LTTng module. */
#pragma once

#include "cvmarkers.h"

#define CV_MODULE_FILE "cvmarkers-lttng.so"

/* The module's one export. Its name changes with any change to this file or to batch.h. */
#define CV_MODULE_SYMBOL cv_module_4

enum cv_kind {
    CV_KIND_SPAN,
    CV_KIND_FLAG,
    CV_KIND_MESSAGE,
    CV_KIND_ALERT,
    CV_KIND_SCENARIO,
    CV_KIND_COUNTER,
    CV_KIND_FLOW,
    CV_KINDS
};

enum { CV_IMPORTANCES = CV_IMPORTANCE_CRITICAL };

/* A marker's kind and importance in one number. */
static inline uint32_t cv_style(enum cv_kind kind, cv_importance importance)
{
    return kind * CV_IMPORTANCES + importance - 1;
}

/* The provider and series of a marker. `guid` has exactly CV_GUID_LENGTH characters. */
struct cv_source {
    const char *guid, *provider, *series;
    uint32_t number; /* from find_rule(). Unlike an address, it is not used again. */
};

struct cv_marker {
    const struct cv_source *source;
    enum cv_kind kind;
    cv_importance importance;
    int category;
    const char *text;
    const char *format; /* empty where it equals the text */
    double value;       /* of a counter */
};

struct cv_providers;
struct cv_rule;

/* A process may have several copies of the library, which come and go. They share one module. */
struct cv_module {
    /* LTTng's "enabled" word of each tracepoint, by kind and by importance less one. */
    const int *enabled[CV_KINDS][CV_IMPORTANCES];

    /* Returns the id of a span, scenario or flow, which is 0 only if it was not written. */
    uint64_t (*emit)(const struct cv_marker *marker);
    void (*leave)(enum cv_kind kind, cv_importance importance, uint64_t id);

    /* Points to the distance from a thread's pointer to its struct cv_batch. */
    const ptrdiff_t *batch_offset;

    /* Points to the provider file, or to NULL without a usable one. */
    const struct cv_providers *const *providers;

    /* What the provider file says of a series. The rule lasts as long as the process. */
    const struct cv_rule *(*find_rule)(struct cv_source *source);

    /* Allocates what the calling thread's first marker would. */
    void (*prepare_thread)(void);
};
