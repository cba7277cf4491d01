/* What runtimes write into perf maps, and addresses that they use twice. */
#include "tests/unit/suite.h"
#include "viewer/record/jit/code-table.h"
#include "viewer/record/jit/jit-names.h"

static void check_name(const char *text, Runtime runtime, const char *function, const char *file,
                       int line)
{
    g_auto(JitName) name = jit_name_parse(text, runtime);
    ck_assert_str_eq(name.function, function);
    ck_assert_pstr_eq(name.file, file);
    ck_assert_int_eq(name.line, line);
}

START_TEST(each_compilation_of_a_function_has_the_same_name)
{
    check_name("JS:*build /app/my main.js:4:20", RUNTIME_NODE, "build", "/app/my main.js", 4);
    check_name("LazyCompile:~build file:///app/main.js:4", RUNTIME_NODE, "build", "/app/main.js",
               4);
    check_name("JS:^ /app/main.js:9:1", RUNTIME_NODE, "(anonymous main.js:9)", "/app/main.js", 9);
    check_name("py::Parser.parse:/app/parser.py", RUNTIME_PYTHON, "Parser.parse", "/app/parser.py",
               0);
    check_name("void Shop$$Lambda$1/0x7fca20.run()", RUNTIME_JAVA, "Shop$$Lambda$1.run()", NULL, 0);
}
END_TEST

START_TEST(an_address_has_no_name_while_it_may_be_either_function)
{
    CodeTable *table = code_table_new();
    code_table_add(table, (CodeEntry){0x1000, 0x1100, 0, 10, "first", NULL});
    code_table_add(table, (CodeEntry){0x1000, 0x1100, 100, 200, "second", NULL});
    gboolean is_ambiguous;
    ck_assert_str_eq(code_table_find(table, 0x1010, 50, 50, &is_ambiguous)->name, "first");
    ck_assert_str_eq(code_table_find(table, 0x1010, 250, 250, &is_ambiguous)->name, "second");
    ck_assert(!code_table_find(table, 0x1010, 150, 150, &is_ambiguous) && is_ambiguous);
    ck_assert(!code_table_find(table, 0x1100, 50, 50, &is_ambiguous) && !is_ambiguous);
    code_table_free(table);
}
END_TEST

TESTS(each_compilation_of_a_function_has_the_same_name,
      an_address_has_no_name_while_it_may_be_either_function)
