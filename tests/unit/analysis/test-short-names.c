/* Names and commands as people read them. */
#include "tests/unit/suite.h"
#include "viewer/format/command.h"
#include "viewer/symbols/short-names.h"

/* Both texts have a line for each name. */
static void check(const char *full, const char *expected)
{
    g_auto(GStrv) lines = g_strsplit(full, "\n", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **line = lines; *line; line++)
        g_ptr_array_add(names, *line);
    g_autoptr(GPtrArray) made = short_names_make(names);
    g_ptr_array_add(made, NULL);
    g_autofree char *joined = g_strjoinv("\n", (char **)made->pdata);
    ck_assert_str_eq(joined, expected);
}

START_TEST(a_name_keeps_its_last_two_parts)
{
    check("acme::db::Index<std::map<int, char>, void (*)(int)>::insert[abi:cxx11](int) const",
          "Index<…>::insert");
    check("void acme::sort<int>(int*, int*)", "acme::sort<…>");
    check("acme::Point::operator<(acme::Point const&) const", "Point::operator<");
    check("main.(*Ledger).Post", "main.(*Ledger).Post");
}
END_TEST

START_TEST(names_that_would_look_alike_get_back_what_tells_them_apart)
{
    check("a::Cache::get(int)\nb::Cache::get(int)", "a::Cache::get\nb::Cache::get");
    check("Cache::get(int)\nCache::get(char)\nCache::put(int)",
          "Cache::get(int)\nCache::get(char)\nCache::put");
}
END_TEST

START_TEST(a_lambda_is_named_by_the_function_that_holds_it)
{
    check("serve(int)::{lambda()#1}::operator()() const", "serve::{lambda}");
}
END_TEST

START_TEST(a_short_command_has_no_argument_but_files)
{
    g_auto(GStrv) words =
        command_shorten((char *[]){"/usr/bin/cc1", "-DKEY=secret.c", "src/parser.c", "hunter2",
                                   "-o", "/tmp/x.s", "https://me:secret@host/list.txt", NULL},
                        -1);
    g_autofree char *line = command_quote(words);
    ck_assert_str_eq(line, "cc1 parser.c");
}
END_TEST

TESTS(a_name_keeps_its_last_two_parts, names_that_would_look_alike_get_back_what_tells_them_apart,
      a_lambda_is_named_by_the_function_that_holds_it, a_short_command_has_no_argument_but_files)
