/*
 * libcvmarkers/providers: the provider file, which says which markers to keep. The library, cvviz
 * and the plugin all use this code, so they agree.
 *
 * ini-decode.c turns the bytes into text, ini.c splits its lines, and providers-parse.c makes a
 * rule of each section. The other files each have one kind of value: categories, GUIDs, keywords,
 * names.
 *
 * - It needs libc alone, and does not depend on the host's locale.
 * - A mistake fails the whole file, with its line and what was expected.
 * - The canonical form parses to the same rules. It is what a recorded program reads.
 * - Matching takes no lock and allocates nothing. Its cost is linear in the number of sections.
 */
#pragma once

#include "categories.h"
#include "cvmarkers.h"
#include "guid.h"
#include "names.h"

enum {
    CV_PROVIDERS_MAX_BYTES = 4 << 20,
    CV_PROVIDERS_MAX_SECTIONS = 4096,
    CV_PROVIDERS_MAX_SKIPPED = 4096
};

/* One section. */
struct cv_rule {
    char *name;
    struct cv_guid guid; /* empty: the section matches by name */
    bool enabled;
    cv_importance importance; /* the least that is kept */
    struct cv_categories categories;
    struct cv_names skipped_series;
    unsigned line;
};

struct cv_providers {
    struct cv_rule *rules;
    size_t count;
};

struct cv_providers_error {
    unsigned line; /* 0: the file as a whole */
    char message[256];
};

/*
 * The caller frees the result. On a mistake these return NULL and fill `error`. Loading is for a
 * host, and so waits for a pipe only briefly.
 */
struct cv_providers *cv_providers_load(const char *path, struct cv_providers_error *error);
struct cv_providers *cv_providers_parse(const void *data, size_t size,
                                        struct cv_providers_error *error);
void cv_providers_free(struct cv_providers *providers);

/* Writes the canonical form, which parses to the same rules. */
void cv_providers_write(const struct cv_providers *providers, FILE *out);

/*
 * The section for a provider: by GUID, else by name, else [*], else an unnamed rule that keeps
 * everything. `providers` may be NULL. It takes no lock and allocates nothing.
 */
const struct cv_rule *cv_providers_match(const struct cv_providers *providers, const char *guid,
                                         const char *name);

/* `rule`, or for a series that it skips, a rule that keeps nothing. */
const struct cv_rule *cv_rule_for_series(const struct cv_rule *rule, const char *series);

/* False for [*] and the unnamed rule. */
bool cv_rule_names_provider(const struct cv_rule *rule);

static inline bool cv_rule_keeps(const struct cv_rule *rule, cv_importance importance, int category)
{
    return rule->enabled && importance >= rule->importance &&
           (rule->categories.count == 0 || cv_categories_hold(&rule->categories, category));
}

/* "low" to "critical", and in the list a NULL. */
extern const char *const cv_importance_names[];
const char *cv_importance_name(cv_importance importance);
