#pragma once

#include "tracer.h"
#include "writer.h"

struct cv_series {
    _Atomic(const struct cv_rule *) rule; /* NULL until its first marker */
    struct cv_source source;              /* points into the copies below */
    struct cv_writer writer;              /* a copy, so that the writer may go first */
    char name[CV_TEXT_BUFFER(CV_NAME_MAX)];
    unsigned code_page; /* of narrow texts under Visual Studio's names; 0 is UTF-8 */
};

extern struct cv_series cv_default_series;

const struct cv_rule *cv_series_find_rule(struct cv_series *series, const struct cv_module *module);

static inline bool cv_series_keeps(struct cv_series *series, const struct cv_module *module,
                                   cv_importance importance, int category)
{
    /* Who sees the rule sees the source's number. */
    const struct cv_rule *rule = atomic_load_explicit(&series->rule, memory_order_acquire);
    return cv_rule_keeps(rule ? rule : cv_series_find_rule(series, module), importance, category);
}
