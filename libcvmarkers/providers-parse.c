/* The provider file's grammar: sections, keys and values. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ini.h"
#include "providers.h"

struct parser {
    struct cv_providers *providers;
    struct cv_providers_error *error; /* its line is the current line */
    struct cv_rule *rule;
    unsigned keys_seen; /* in this section, a bit for each entry of keys[] */
};

static bool CV_PRINTF_(2, 3) fail(struct cv_providers_error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    return false;
}

static bool set_guid(struct parser *parser, const char *value)
{
    struct cv_rule *rule = parser->rule;
    if (!cv_rule_names_provider(rule))
        return fail(parser->error, "[*] stands for all other providers: expected no guid in it");
    if (!cv_guid_parse(&rule->guid, value))
        return fail(parser->error, "expected a GUID such as %s, found \"%.60s\"",
                    CV_DEFAULT_PROVIDER_GUID, value);
    for (const struct cv_rule *other = parser->providers->rules; other < rule; other++)
        if (strcmp(other->guid.text, rule->guid.text) == 0)
            return fail(parser->error,
                        "[%.60s] on line %u has this GUID too: expected one section for a provider",
                        other->name, other->line);
    return true;
}

static bool set_enabled(struct parser *parser, const char *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (cv_ini_is_word(value, words[i])) {
            parser->rule->enabled = i % 2;
            return true;
        }
    }
    return fail(parser->error, "expected enabled to be yes or no, found \"%.60s\"", value);
}

static bool set_importance(struct parser *parser, const char *value)
{
    for (cv_importance level = CV_IMPORTANCE_LOW; level <= CV_IMPORTANCE_CRITICAL; level++) {
        if (cv_ini_is_word(value, cv_importance_name(level))) {
            parser->rule->importance = level;
            return true;
        }
    }
    return fail(parser->error,
                "expected importance to be low, normal, high or critical, found \"%.60s\"", value);
}

static bool set_categories(struct parser *parser, const char *value)
{
    return cv_categories_parse(&parser->rule->categories, value, parser->error->message,
                               sizeof parser->error->message);
}

static bool skip_series(struct parser *parser, const char *value)
{
    struct cv_names *names = &parser->rule->skipped_series;
    if (names->count == CV_PROVIDERS_MAX_SKIPPED)
        return fail(parser->error, "expected %d skip_series in a section at most",
                    CV_PROVIDERS_MAX_SKIPPED);
    return cv_names_add(names, value) || fail(parser->error, "out of memory");
}

static const struct {
    const char *name;
    bool (*set)(struct parser *parser, const char *value);
    bool (*continues)(const char *rest);
    bool repeats;
} keys[] = {
    {"guid", set_guid, NULL, false},
    {"enabled", set_enabled, NULL, false},
    {"importance", set_importance, NULL, false},
    {"categories", set_categories, cv_categories_continue, false},
    {"skip_series", skip_series, NULL, true},
};

static bool parse_setting(struct parser *parser, const char *key, char *value)
{
    if (!parser->rule)
        return fail(parser->error, "expected a [section] that names a provider before \"%.60s\"",
                    key);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (!cv_ini_is_word(key, keys[i].name))
            continue;
        if (!keys[i].repeats && parser->keys_seen & 1U << i)
            return fail(parser->error, "%s is set twice: expected it once in [%.60s]", keys[i].name,
                        parser->rule->name);
        parser->keys_seen |= 1U << i;
        return keys[i].set(parser, cv_ini_value(value, keys[i].continues));
    }
    return fail(
        parser->error,
        "unknown key \"%.60s\": expected guid, enabled, importance, categories or skip_series",
        key);
}

static bool parse_section(struct parser *parser, const char *name)
{
    struct cv_providers *providers = parser->providers;
    if (!*name || strlen(name) > CV_NAME_MAX)
        return fail(parser->error, "expected a provider's name of 1 to %d bytes in the brackets",
                    CV_NAME_MAX);
    if (providers->count == CV_PROVIDERS_MAX_SECTIONS)
        return fail(parser->error, "expected %d sections at most", CV_PROVIDERS_MAX_SECTIONS);
    for (size_t i = 0; i < providers->count; i++)
        if (strcmp(providers->rules[i].name, name) == 0)
            return fail(parser->error,
                        "[%.60s] is on line %u too: expected one section for a provider", name,
                        providers->rules[i].line);

    struct cv_rule *rules = reallocarray(providers->rules, providers->count + 1, sizeof *rules);
    if (!rules)
        return fail(parser->error, "out of memory");
    providers->rules = rules;
    parser->rule = &rules[providers->count++];
    parser->keys_seen = 0;
    *parser->rule = (struct cv_rule){.name = strdup(name),
                                     .enabled = true,
                                     .importance = CV_IMPORTANCE_LOW,
                                     .line = parser->error->line};
    return parser->rule->name || fail(parser->error, "out of memory");
}

static bool parse_line(struct parser *parser, char *text)
{
    struct cv_ini_line line = cv_ini_split(text);
    switch (line.kind) {
    case CV_INI_SECTION:
        return parse_section(parser, line.name);
    case CV_INI_SETTING:
        return parse_setting(parser, line.name, line.value);
    case CV_INI_MALFORMED:
        return fail(parser->error, "expected [section] or key = value, found \"%.60s\"", line.name);
    default:
        return true;
    }
}

struct cv_providers *cv_providers_parse(const void *data, size_t size,
                                        struct cv_providers_error *error)
{
    error->line = 0;
    char *text = cv_ini_decode(data, size);
    struct parser parser = {.error = error};
    parser.providers = text ? calloc(1, sizeof *parser.providers) : NULL;
    bool ok = parser.providers != NULL;
    if (!ok)
        fail(error, errno == EILSEQ ? "expected text in UTF-8 or UTF-16, found binary data"
                                    : "out of memory");

    for (char *rest = text; ok && rest;) {
        error->line++;
        ok = parse_line(&parser, strsep(&rest, "\n"));
    }
    free(text);
    if (ok)
        return parser.providers;
    cv_providers_free(parser.providers);
    return NULL;
}

struct cv_providers *cv_providers_load(const char *path, struct cv_providers_error *error)
{
    struct cv_providers *providers = NULL;
    error->line = 0;
    FILE *file = fopen(path, "re");
    char *data = file ? malloc(CV_PROVIDERS_MAX_BYTES + 1) : NULL;
    size_t size = data ? fread(data, 1, CV_PROVIDERS_MAX_BYTES + 1, file) : 0;

    if (!data || ferror(file))
        fail(error, "cannot read the provider file: %s", strerror(errno));
    else if (size > CV_PROVIDERS_MAX_BYTES)
        fail(error, "expected a provider file of %d MiB at most", CV_PROVIDERS_MAX_BYTES >> 20);
    else
        providers = cv_providers_parse(data, size, error);

    free(data);
    if (file)
        fclose(file);
    return providers;
}
