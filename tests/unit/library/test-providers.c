#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/suite.h"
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
    static const char *const encodings[] = {"UTF-16LE", "UTF-16BE"};
    for (gsize i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size;
        g_autofree char *wide =
            g_convert("\xef\xbb\xbf" CLEAN, -1, encodings[i], "UTF-8", NULL, &size, NULL);
        assert_means(wide, size, CLEAN);
    }
}
END_TEST

START_TEST(each_habit_alone_changes_nothing)
{
    static const char *const habits[][2] = {
        {"[App]", "\xef\xbb\xbf[App]"},
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", " \t\n\n"},
        {"\n", "\n\t  "},
        {"\n", " # a comment; = [x]\n"},
        {"\n", " ; a comment # too\n"},
        {"\n", ";note\n"},
        {"[App]", "[ App ]"},
        {" = ", "="},
        {" = ", ": "},
        {" ", "\xc2\xa0"},
        {" ", "\xe2\x80\xaf"},
        {"importance", "ImPorTance"},
        {"high", "HIGH"},
        {"high", "\"high\""},
        {"high", "'high'"},
        {"high", "\xe2\x80\x9chigh\xe2\x80\x9d"},
        {"high", "\xe2\x80\x98high\xe2\x80\x99"},
        {"high", "\xe2\x80\x8bhigh"},
        {GUID, "9F34BDDD-EAE4-40C9-B668-91D78FC0B316"},
        {GUID, "{" GUID "}"},
        {GUID, "\"{" GUID "}\""},
        {"0-1,100-200", "0, 1, 100 - 200"},
        {"0-1,100-200", "0;1;100-200"},
        {"0-1,100-200", "0;1;100-200;ground"},
        {"0-1,100-200", "0 1 100\xe2\x80\x93"
                        "200,"},
        {"0-1,100-200", "\"0; 1; 100-200\" ; 3 is left out"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(habits); i++) {
        g_autoptr(GString) text = g_string_new(CLEAN);
        ck_assert_uint_gt(g_string_replace(text, habits[i][0], habits[i][1], 0), 0);
        assert_means(text->str, text->len, CLEAN);
    }
}
END_TEST

START_TEST(yes_and_no_have_four_spellings_each)
{
    static const char *const words[] = {"No", "YES", "False", "tRUE", "OFF", "On", "0", "1"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *text = g_strconcat("[a]\nenabled = ", words[i], NULL);
        g_autoptr(Providers) providers = parse(text, strlen(text));
        ck_assert_int_eq(providers->rules[0].enabled, i % 2);
    }
}
END_TEST

START_TEST(a_list_of_thousands_holds_each_entry_and_no_other)
{
    g_autoptr(GString) text = g_string_new("[a]\ncategories = ");
    for (int category = 20000; category > 0; category -= 2)
        g_string_append_printf(text, category % 3 ? "%d, " : "%d;", category);
    g_autoptr(Providers) providers = parse(text->str, text->len);
    int wrong = 0;
    for (int category = -1; category < 20004; category++)
        wrong += cv_rule_keeps(providers->rules, CV_IMPORTANCE_LOW, category) !=
                 (category > 0 && category <= 20000 && category % 2 == 0);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(utf16_may_grow_by_half_and_have_surrogate_pairs)
{
    guint16 text[64] = {0xfeff, '[', 0xd83d, 0xde00, ']', '#'};
    for (gsize i = 6; i < G_N_ELEMENTS(text); i++)
        text[i] = 0x20ac;
    g_autoptr(Providers) providers = parse((const char *)text, sizeof text);
    ck_assert_uint_eq(providers->count, 1);
    ck_assert_str_eq(providers->rules[0].name, "\xf0\x9f\x98\x80");
}
END_TEST

START_TEST(another_encoding_is_refused_with_the_cause_and_the_remedy)
{
    static const struct {
        const char *bytes;
        gsize size;
        const char *cause;
    } files[] = {
        {"[\0a\0]\0", 6, "without a byte-order mark"},
        {"\0[\0a\0]", 6, "without a byte-order mark"},
        {"\xff\xfe\0\0#\0\0\0", 8, "UTF-32"},
        {"\xff\xfe#\0#", 5, "cut short"},
        {"\xff\xfe#\0\x3d\xd8\n\0", 8, "invalid character"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        struct cv_providers_error error;
        ck_assert_ptr_null(cv_providers_parse(files[i].bytes, files[i].size, &error));
        ck_assert_msg(strstr(error.message, files[i].cause) &&
                          g_str_has_suffix(error.message, "Save the file as UTF-8."),
                      "%s", error.message);
    }
}
END_TEST

START_TEST(a_near_miss_gets_a_suggestion_and_a_far_one_none)
{
    static const char *const misses[][2] = {
        {"importnace = high", "importance"},
        {"Enable = no", "enabled"},
        {"category = 1", "categories"},
        {"skip-series = a", "skip_series"},
        {"uuid = 1", "guid"},
        {"Level = high", "importance"},
        {"importance = hihg", "high"},
        {"importance = crit", "critical"},
        {"importance = high.", "high"},
        {"enabled = flase", "false"},
        {"categories = 1,alret", "alert"},
        {"colour = red", NULL},
        {"importance = urgent", NULL},
        {"enabled = 2", NULL},
        {"importance =", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(misses); i++) {
        g_autofree char *text = g_strconcat("[a]\n", misses[i][0], NULL);
        g_autofree char *hint = g_strconcat("Did you mean \"", misses[i][1], "\"?", NULL);
        struct cv_providers_error error;
        ck_assert_ptr_null(cv_providers_parse(text, strlen(text), &error));
        ck_assert_msg(!strstr(error.message, hint) == !misses[i][1], "got: %s", error.message);
    }
}
END_TEST

/* What cvviz says of a file: its mistake, or else its warnings. */
static void assert_says(const char *text, const char *expected)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    cv_providers_free(provider_file_load(path, warnings, &error));
    unlink(path);
    const char *said = error ? error->message : warnings->len ? warnings->pdata[0] : "nothing";
    ck_assert_msg(g_pattern_match_simple(expected, said), "got: %s", said);
}

START_TEST(an_empty_file_and_another_encoding_are_pointed_out)
{
    assert_says("", "* has no section, so it keeps all markers.");
    assert_says("[a]\n[M\xe9t\xe9o]", "*:2: a name in this section is not UTF-8. Save *");
    assert_says("[a]\r\nenabled =\xa0no", "*:2: expected enabled *The line is not UTF-8*");
    assert_says("# d\xe9j\xe0\n[a]", "nothing");
}
END_TEST

START_TEST(a_host_is_not_held_up_by_what_is_no_file)
{
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    g_autofree char *fifo = g_build_filename(directory, "nobody-writes", NULL);
    ck_assert_int_eq(mkfifo(fifo, 0600), 0);
    const char *const paths[] = {fifo, directory, "/dev/zero", "/proc/self/exe", "/no/such/file"};
    struct cv_providers_error error;
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        ck_assert_msg(!cv_providers_load(paths[i], &error), "%s was read", paths[i]);
    unlink(fifo);
    rmdir(directory);
}
END_TEST

START_TEST(a_host_reads_a_pipe_that_ends)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "[a]", 3) == 3 && close(ends[1]) == 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    struct cv_providers_error error;
    g_autoptr(Providers) providers = cv_providers_load(path, &error);
    ck_assert_msg(providers && providers->count == 1, "got: %s", error.message);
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
        {"[a]\ncategories = 0;1O;2", 2, "found \"1O\""},
        {"[a]\ncategories = 1,all", 2, "either all or a list"},
        {"[a]\nskip_series = #1", 2, "in quotes if it has #"},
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

TESTS(each_habit_alone_changes_nothing, yes_and_no_have_four_spellings_each,
      a_list_of_thousands_holds_each_entry_and_no_other,
      utf16_may_grow_by_half_and_have_surrogate_pairs,
      another_encoding_is_refused_with_the_cause_and_the_remedy,
      a_near_miss_gets_a_suggestion_and_a_far_one_none,
      an_empty_file_and_another_encoding_are_pointed_out, a_host_is_not_held_up_by_what_is_no_file,
      a_host_reads_a_pipe_that_ends, skipped_series_keep_nothing_and_any_name_round_trips,
      files_as_people_save_them_mean_the_same, the_alert_category_round_trips,
      a_mistake_has_its_line_and_what_was_expected,
      a_guid_wins_over_a_name_and_a_name_over_the_star, a_rule_keeps_by_importance_and_category)
