/*
 * The route "providers": checks the text of a provider file, and gives the file to save. That keeps
 * no more than the one that the recording was made with, so it records the markers that are shown.
 */
#include <string.h>

#include "request.h"

/* Rules that borrow their texts, and own their lists. */
static void rule_clear(void *data)
{
    struct cv_rule *rule = data;
    g_free(rule->categories.ranges);
    g_free(rule->skipped_series.names);
}

/* Without ranges, a list holds every category. */
static struct cv_categories intersect(struct cv_categories one, struct cv_categories other)
{
    struct cv_categories both = {g_new(struct cv_category_range, one.count + other.count), 0};
    for (struct cv_categories only = one.count ? one : other;
         (!one.count || !other.count) && both.count < only.count; both.count++)
        both.ranges[both.count] = only.ranges[both.count];
    for (gsize i = 0, j = 0; i < one.count && j < other.count;) {
        struct cv_category_range range = {MAX(one.ranges[i].first, other.ranges[j].first),
                                          MIN(one.ranges[i].last, other.ranges[j].last)};
        if (range.first <= range.last)
            both.ranges[both.count++] = range;
        ++*(one.ranges[i].last < other.ranges[j].last ? &i : &j);
    }
    return both;
}

/* It has the name of `rule`, and keeps what both keep. */
static void add_narrowed(GArray *rules, const struct cv_rule *rule, const struct cv_rule *other)
{
    struct cv_rule both = *rule;
    both.categories = intersect(rule->categories, other->categories);
    both.enabled =
        rule->enabled && other->enabled &&
        (both.categories.count > 0 || rule->categories.count + other->categories.count == 0);
    both.importance = MAX(rule->importance, other->importance);
    struct cv_names *skipped = &both.skipped_series;
    *skipped = (struct cv_names){
        g_new0(char *, rule->skipped_series.count + other->skipped_series.count + 1), 0};
    for (gsize i = 0; i < rule->skipped_series.count; i++)
        skipped->names[skipped->count++] = rule->skipped_series.names[i];
    for (gsize i = 0; i < other->skipped_series.count; i++)
        if (!cv_names_hold(&rule->skipped_series, other->skipped_series.names[i]))
            skipped->names[skipped->count++] = other->skipped_series.names[i];
    g_array_append_val(rules, both);
}

/* The recording's own rule for the provider that a section is about. */
static const struct cv_rule *find_recorded(const Recording *recording, const struct cv_rule *rule)
{
    const Timeline *timeline = recording->timeline;
    for (gsize i = 0; i < timeline->provider_count; i++)
        if (g_str_equal(timeline_text(timeline, timeline->providers[i].guid), rule->guid.text))
            return recording_match(recording, recording->providers, timeline->providers[i]);
    return cv_providers_match(recording->providers, rule->guid.text, rule->name);
}

static char *write_narrowed(const Recording *recording, const Providers *providers)
{
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct cv_rule));
    g_array_set_clear_func(rules, rule_clear);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; i < providers->count; i++) {
        const struct cv_rule *recorded = find_recorded(recording, &providers->rules[i]);
        g_hash_table_add(used, (void *)recorded);
        add_narrowed(rules, &providers->rules[i], recorded);
    }
    /* A provider that was switched off has no markers, and so no section yet. */
    for (gsize i = 0; recording->providers && i < recording->providers->count; i++)
        if (!g_hash_table_contains(used, &recording->providers->rules[i]))
            add_narrowed(rules, &recording->providers->rules[i],
                         cv_providers_match(providers, "", ""));
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    cv_providers_write(&(Providers){(struct cv_rule *)rules->data, rules->len}, stream);
    fclose(stream);
    return text;
}

gboolean route_providers(Request *request, G_GNUC_UNUSED GError **error)
{
    const char *file = g_hash_table_lookup(request->query, "file");
    struct cv_providers_error mistake;
    g_autoptr(Providers) given =
        cv_providers_parse(file ? file : "", file ? strlen(file) : 0, &mistake);
    g_autofree char *text = given ? write_narrowed(request->selection.recording, given) : NULL;
    g_autoptr(Providers) saved = text ? cv_providers_parse(text, strlen(text), &mistake) : NULL;
    json_open(&request->json, NULL, '{');
    json_text(&request->json, "problem", saved ? NULL : mistake.message);
    json_text(&request->json, "text", saved ? text : NULL);
    json_close(&request->json, '}');
    return TRUE;
}
