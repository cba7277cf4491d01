#include "round-trip.h"

#include <string.h>

static void assert_same_rule(const struct cv_rule *rule, const struct cv_rule *again)
{
    g_assert_cmpstr(rule->name, ==, again->name);
    g_assert_cmpstr(rule->guid.text, ==, again->guid.text);
    g_assert_true(rule->enabled == again->enabled && rule->importance == again->importance);
    g_assert_cmpuint(rule->categories.count, ==, again->categories.count);
    for (gsize i = 0; i < rule->categories.count; i++) {
        g_assert_cmpint(rule->categories.ranges[i].first, ==, again->categories.ranges[i].first);
        g_assert_cmpint(rule->categories.ranges[i].last, ==, again->categories.ranges[i].last);
    }
    g_assert_cmpuint(rule->skipped_series.count, ==, again->skipped_series.count);
    for (gsize i = 0; i < rule->skipped_series.count; i++)
        g_assert_cmpstr(rule->skipped_series.names[i], ==, again->skipped_series.names[i]);
}

void assert_round_trip(const Providers *providers)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    cv_providers_write(providers, stream);
    fclose(stream);

    struct cv_providers_error mistake;
    g_autoptr(Providers) again = cv_providers_parse(text, size, &mistake);
    if (!again)
        g_error("line %u: %s, in:\n%s", mistake.line, mistake.message, text);
    g_assert_cmpuint(providers->count, ==, again->count);
    for (gsize i = 0; i < providers->count; i++)
        assert_same_rule(&providers->rules[i], &again->rules[i]);
}
