#include "providers.h"

#include <stdlib.h>
#include <string.h>

static const struct cv_rule keep_everything = {.enabled = true, .importance = CV_IMPORTANCE_LOW};
static const struct cv_rule keep_nothing = {.importance = CV_IMPORTANCE_LOW};

const char *const cv_importance_names[] = {"low", "normal", "high", "critical", NULL};

const char *cv_importance_name(cv_importance importance)
{
    return cv_importance_names[importance - CV_IMPORTANCE_LOW];
}

bool cv_rule_names_provider(const struct cv_rule *rule)
{
    return rule->name && strcmp(rule->name, "*") != 0;
}

const struct cv_rule *cv_providers_match(const struct cv_providers *providers, const char *guid,
                                         const char *name)
{
    const struct cv_rule *by_name = NULL, *others = &keep_everything;
    for (size_t i = 0; providers && i < providers->count; i++) {
        const struct cv_rule *rule = &providers->rules[i];
        if (rule->guid.text[0]) {
            if (strcmp(rule->guid.text, guid) == 0)
                return rule;
        } else if (!cv_rule_names_provider(rule)) {
            others = rule;
        } else if (strcmp(rule->name, name) == 0) {
            by_name = rule;
        }
    }
    return by_name ? by_name : others;
}

const struct cv_rule *cv_rule_for_series(const struct cv_rule *rule, const char *series)
{
    return cv_names_hold(&rule->skipped_series, series) ? &keep_nothing : rule;
}

void cv_providers_write(const struct cv_providers *providers, FILE *out)
{
    for (size_t i = 0; i < providers->count; i++) {
        const struct cv_rule *rule = &providers->rules[i];
        fprintf(out, "%s[%s]\n", i ? "\n" : "", rule->name);
        if (rule->guid.text[0])
            fprintf(out, "guid = %s\n", rule->guid.text);
        fprintf(out, "enabled = %s\n", rule->enabled ? "yes" : "no");
        fprintf(out, "importance = %s\n", cv_importance_name(rule->importance));
        fputs("categories = ", out);
        cv_categories_write(&rule->categories, out);
        fputc('\n', out);
        cv_names_write(&rule->skipped_series, "skip_series", out);
    }
}

void cv_providers_free(struct cv_providers *providers)
{
    if (!providers)
        return;
    for (size_t i = 0; i < providers->count; i++) {
        free(providers->rules[i].name);
        cv_categories_clear(&providers->rules[i].categories);
        cv_names_clear(&providers->rules[i].skipped_series);
    }
    free(providers->rules);
    free(providers);
}
