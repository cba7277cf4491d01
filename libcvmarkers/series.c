#include "series.h"

#include <errno.h>
#include <stdlib.h>

struct cv_series cv_default_series = {
    .source = {CV_DEFAULT_PROVIDER_GUID, CV_DEFAULT_PROVIDER_NAME, "", 0}};

cv_series *cv_series_create(cv_writer *writer, const char *name)
{
    cv_series *series = calloc(1, sizeof *series);
    if (!series)
        return NULL;
    series->writer = writer ? *writer : cv_default_writer;
    cv_text_copy(series->name, CV_NAME_MAX, name ? name : "");
    series->source =
        (struct cv_source){series->writer.guid.text, series->writer.name, series->name, 0};
    return series;
}

void cv_series_destroy(cv_series *series)
{
    free(series);
}

static uint64_t find_rejected(const struct cv_rule *rule, cv_importance importance)
{
    uint64_t bits = 0;
    if (rule->categories.count == 0)
        return cv_rule_keeps(rule, importance, 0) ? 0 : UINT64_MAX;
    for (int category = 0; category < CV_QUICK_CATEGORIES; category++)
        bits |= (uint64_t)!cv_rule_keeps(rule, importance, category) << category;
    return bits;
}

/*
 * The rule is looked up at the first marker, since a series can be created before the module is
 * loaded. Racing threads find the same rule.
 */
const struct cv_rule *cv_series_find_rule(struct cv_series *series, const struct cv_module *module)
{
    int saved_errno = errno;
    const struct cv_rule *rule = module->find_rule(&series->source);
    for (int i = 0; i < CV_IMPORTANCES; i++)
        atomic_store_explicit(&series->rejected[i], find_rejected(rule, i + 1),
                              memory_order_relaxed);
    atomic_store_explicit(&series->rule, rule, memory_order_release);
    errno = saved_errno;
    return rule;
}
