#include <stdlib.h>
#include <string.h>

#include "suite.h"
#include "viewer/format/provider-file.h"

#define GUID "9f34bddd-eae4-40c9-b668-91d78fc0b316"
#define CLEAN "[App]\nguid = " GUID "\nenabled = no\nimportance = high\ncategories = 0-1,100-200\n"

static Providers *parse(const char *text, gsize size)
{
    struct cv_providers_error error;
    Providers *providers = cv_providers_parse(text, size, &error);
    ck_assert_msg(providers, "line %u: %s", error.line, error.message);
    return providers;
}

static void assert_means(const char *text, gsize size, const char *expected)
{
    g_autoptr(Providers) providers = parse(text, size);
    char *canonical;
    FILE *stream = open_memstream(&canonical, &size);
    cv_providers_write(providers, stream);
    fclose(stream);
    ck_assert_str_eq(canonical, expected);
    free(canonical);
}

START_TEST(files_as_people_save_them_mean_the_same)
{
    static const char *const texts[] = {
        CLEAN,
        "\xef\xbb\xbf[App]\r\nGUID={9F34BDDD-EAE4-40C9-B668-91D78FC0B316}\r\nEnabled="
        "False\r\nIMPORTANCE=High\r\ncategories=1,0,100-150,140-200",
        "; note\n [ App ] # ours\n\tguid: \"" GUID
        "\"\n enabled :\xc2\xa0off ; for now\n importance = 'high' # enough\n categories = 0; 1; "
        "100 - 200 ; ground\n",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_means(texts[i], strlen(texts[i]), CLEAN);
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"};
    for (gsize i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size;
        g_autofree char *wide = g_convert(CLEAN, -1, encodings[i], "UTF-8", NULL, &size, NULL);
        assert_means(wide, size, CLEAN);
    }
}
END_TEST

START_TEST(the_alert_category_round_trips)
{
    const char *text = "[*]\ncategories = 2, alert, 0-1",
               *canonical = "[*]\nenabled = yes\nimportance = low\ncategories = -1,0-2\n";
    assert_means(text, strlen(text), canonical);
    assert_means(canonical, strlen(canonical), canonical);
}
END_TEST

START_TEST(a_mistake_has_its_line_and_what_was_expected)
{
    static const struct {
        const char *text;
        unsigned line;
        const char *message;
    } mistakes[] = {
        {"importance = high", 1, "expected a [section]"},
        {"[a]\n\nimportance = hihg", 3, "low, normal, high or critical, found \"hihg\""},
        {"[a]\r\nimportnace = high", 2,
         "expected guid, enabled, importance, categories or skip_series"},
        {"[a]\nguid = 1234", 2, "expected a GUID"},
        {"[a]\nenabled = maybe", 2, "yes or no"},
        {"[a]\ncategories = 9-3", 2, "expected 3-9"},
        {"[a]\ncategories = 1,x", 2, "found \"x\""},
        {"[a]\ncategories = 1.5", 2, "found \"1.5\""},
        {"[a]\ncategories =", 2, "expected categories"},
        {"[a]\ncategories = 99999999999", 2, "expected categories"},
        {"[a]\nenabled = no\nenabled = yes", 3, "set twice"},
        {"[a]\n[a]", 2, "on line 1 too"},
        {"[a]\nguid = " GUID "\n[b]\nguid = " GUID, 4, "[a] on line 1 has this GUID"},
        {"[*]\nguid = " GUID, 2, "expected no guid"},
        {"[a", 1, "expected [section] or key = value"},
        {"[]", 1, "expected a provider's name"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        struct cv_providers_error error;
        ck_assert_ptr_null(cv_providers_parse(mistakes[i].text, strlen(mistakes[i].text), &error));
        ck_assert_int_eq(error.line, mistakes[i].line);
        ck_assert_msg(strstr(error.message, mistakes[i].message), "got: %s", error.message);
    }
}
END_TEST

START_TEST(a_guid_wins_over_a_name_and_a_name_over_the_star)
{
    const char *text = "[*]\n[App]\n[Renamed]\nguid = " GUID;
    g_autoptr(Providers) providers = parse(text, strlen(text));
    ck_assert_str_eq(cv_providers_match(providers, GUID, "App")->name, "Renamed");
    ck_assert_str_eq(cv_providers_match(providers, "other", "App")->name, "App");
    ck_assert_str_eq(cv_providers_match(providers, "other", "Renamed")->name, "*");
}
END_TEST

START_TEST(a_rule_keeps_by_importance_and_category)
{
    const char *text = "[a]\nimportance = high\ncategories = 0,100-200";
    g_autoptr(Providers) providers = parse(text, strlen(text));
    const struct cv_rule *rule = cv_providers_match(providers, GUID, "a");
    ck_assert(cv_rule_keeps(rule, CV_IMPORTANCE_HIGH, 200));
    ck_assert(!cv_rule_keeps(rule, CV_IMPORTANCE_NORMAL, 200));
    ck_assert(!cv_rule_keeps(rule, CV_IMPORTANCE_HIGH, 201));
    ck_assert(!cv_rule_keeps(rule, CV_IMPORTANCE_CRITICAL, CV_CATEGORY_ALERT));
    ck_assert(cv_rule_keeps(cv_providers_match(providers, GUID, "unlisted"), CV_IMPORTANCE_LOW,
                            CV_CATEGORY_ALERT));
}
END_TEST

START_TEST(skipped_series_keep_nothing_and_any_name_round_trips)
{
    const char *text =
        "[a]\nskip_series = 100% sure\nSkip_Series = \"\"\nskip_series = %20%22#%22\n"
        "skip_series = \"%22x%0A%C2%A0#;\" # a comment";
    g_autoptr(Providers) providers = parse(text, strlen(text));
    g_autofree char *written = NULL;
    size_t size;
    FILE *stream = open_memstream(&written, &size);
    cv_providers_write(providers, stream);
    fclose(stream);
    g_autoptr(Providers) again = parse(written, size);
    const struct cv_rule *rule = cv_providers_match(again, GUID, "a");
    for (const char **name = (const char *[]){"100% sure", "", " \"", "\"x\n\xc2\xa0#;", NULL};
         *name; name++)
        ck_assert(!cv_rule_keeps(cv_rule_for_series(rule, *name), CV_IMPORTANCE_CRITICAL, 0));
    ck_assert_ptr_eq(cv_rule_for_series(rule, "100% SURE"), rule);
}
END_TEST

TESTS(skipped_series_keep_nothing_and_any_name_round_trips, files_as_people_save_them_mean_the_same,
      the_alert_category_round_trips, a_mistake_has_its_line_and_what_was_expected,
      a_guid_wins_over_a_name_and_a_name_over_the_star, a_rule_keeps_by_importance_and_category)
