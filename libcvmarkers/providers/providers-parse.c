/* The provider file's grammar: sections, keys and values. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ini.h"
#include "keywords.h"
#include "providers.h"

enum { PIPE_WAIT_MS = 1000 };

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
    int found = cv_keyword_find(value, cv_switch_words);
    parser->rule->enabled = found % 2;
    return found >= 0 || fail(parser->error, "expected enabled to be yes or no, found \"%.60s\"%s",
                              value, cv_keyword_hint(value, cv_switch_words).text);
}

static bool set_importance(struct parser *parser, const char *value)
{
    int found = cv_keyword_find(value, cv_importance_names);
    parser->rule->importance = CV_IMPORTANCE_LOW + found;
    return found >= 0 ||
           fail(parser->error,
                "expected importance to be low, normal, high or critical, found \"%.60s\"%s", value,
                cv_keyword_hint(value, cv_importance_names).text);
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

enum { GUID, ENABLED, IMPORTANCE, CATEGORIES, SKIP_SERIES, KEYS };

static const char *const key_names[KEYS + 1] = {"guid", "enabled", "importance", "categories",
                                                "skip_series"};

static const struct {
    bool (*set)(struct parser *parser, const char *value);
    char *(*find_comment)(char *value);
    bool repeats;
} keys[KEYS] = {
    [GUID] = {.set = set_guid},
    [ENABLED] = {.set = set_enabled},
    [IMPORTANCE] = {.set = set_importance},
    [CATEGORIES] = {.set = set_categories, .find_comment = cv_categories_find_comment},
    [SKIP_SERIES] = {.set = skip_series, .repeats = true},
};

static bool reject_key(struct parser *parser, const char *key)
{
    /* Visual Studio's word for it. */
    const char *meant = cv_ini_is_word(key, "level") ? key_names[IMPORTANCE] : key;
    return fail(
        parser->error,
        "unknown key \"%.60s\": expected guid, enabled, importance, categories or skip_series%s",
        key, cv_keyword_hint(meant, key_names).text);
}

static bool parse_setting(struct parser *parser, const char *key, char *value)
{
    if (!parser->rule)
        return fail(parser->error, "expected a [section] that names a provider before \"%.60s\"",
                    key);
    int i = cv_keyword_find(key, key_names);
    if (i < 0)
        return reject_key(parser, key);
    if (!keys[i].repeats && parser->keys_seen & 1U << i)
        return fail(parser->error, "%s is set twice: expected it once in [%.60s]", key_names[i],
                    parser->rule->name);
    if (i == SKIP_SERIES && cv_ini_is_blank(value))
        return fail(parser->error, "expected a series' name, in quotes if it has # or ;, or \"\" "
                                   "for the unnamed series");
    parser->keys_seen |= 1U << i;
    return keys[i].set(parser, cv_ini_value(value, keys[i].find_comment));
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
        fail(error, "%s", cv_ini_describe_failure(errno));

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

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Reads to the end, or `room` bytes. On failure it returns -1 and sets errno. */
static ssize_t read_in_time(int fd, char *data, size_t room)
{
    long long deadline = now_ms() + PIPE_WAIT_MS;
    size_t size = 0;
    while (size < room) {
        long long left = deadline - now_ms();
        int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, left > 0 ? (int)left : 0);
        if (ready == 0)
            errno = ETIME;
        ssize_t got = ready > 0 ? read(fd, data + size, room - size) : -1;
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        size += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)size;
}

struct cv_providers *cv_providers_load(const char *path, struct cv_providers_error *error)
{
    struct cv_providers *providers = NULL;
    error->line = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    char *data = fd >= 0 ? malloc(CV_PROVIDERS_MAX_BYTES + 1) : NULL;
    ssize_t size = data ? read_in_time(fd, data, CV_PROVIDERS_MAX_BYTES + 1) : -1;

    if (size < 0)
        fail(error, "cannot read the provider file: %s", strerror(errno));
    else if (size > CV_PROVIDERS_MAX_BYTES)
        fail(error, "expected a provider file of %d MiB at most", CV_PROVIDERS_MAX_BYTES >> 20);
    else
        providers = cv_providers_parse(data, (size_t)size, error);

    free(data);
    if (fd >= 0)
        close(fd);
    return providers;
}
