#pragma once

#include "tracer.h"
#include "writer.h"

enum { CV_QUICK_CATEGORIES = 64 };

struct cv_series {
    /* By importance less one, a bit for each of the first categories that the rule rejects.
     * Programs read these through <cvmarkers.h>, so they must stay first and as they are. */
    _Atomic uint64_t rejected[CV_IMPORTANCES];
    _Atomic(const struct cv_rule *) rule; /* NULL until its first marker */
    struct cv_source source;              /* points into the copies below */
    struct cv_writer writer;              /* a copy, so that the writer may go first */
    char name[CV_TEXT_BUFFER(CV_NAME_MAX)];
    unsigned code_page; /* of narrow texts under Visual Studio's names; 0 is UTF-8 */
};

extern __attribute__((visibility("hidden"))) struct cv_series cv_default_series;

const struct cv_rule *cv_series_find_rule(struct cv_series *series, const struct cv_module *module);

/* False does not mean that the marker is kept: the rule may not have been looked up yet. */
static inline bool cv_series_rejects(const struct cv_series *series, cv_importance importance,
                                     int category)
{
    return (unsigned)category < CV_QUICK_CATEGORIES &&
           atomic_load_explicit(&series->rejected[importance - 1], memory_order_relaxed) >>
                   category &
               1;
}

static inline bool cv_series_keeps(struct cv_series *series, const struct cv_module *module,
                                   cv_importance importance, int category)
{
    /* Acquire: a thread that sees the rule also sees the source's number. */
    const struct cv_rule *rule = atomic_load_explicit(&series->rule, memory_order_acquire);
    return cv_rule_keeps(rule ? rule : cv_series_find_rule(series, module), importance, category);
}
