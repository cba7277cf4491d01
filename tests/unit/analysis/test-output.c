#include <stdlib.h>
#include <string.h>

#include "tests/unit/suite.h"
#include "viewer/format/units.h"
#include "viewer/output/output.h"

static void assert_written(OutputFormat format, const char *expected)
{
    static const Column columns[] = {
        {"text", "TEXT", FALSE}, {"time_ns", "TIME", FALSE}, {"rare", "RARE", TRUE}, {0}};
    g_autoptr(Table) table = table_new(columns);
    table_add_row(table,
                  (Cell[]){cell_text("=a,\"b\"\n\033\xff"), cell_time(1500000), cell_integer(0)});
    table_add_row(table, (Cell[]){cell_text("plain"), cell_unknown(), cell_unknown()});
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    format(stream, &(Document){"test", NULL, table});
    fclose(stream);
    ck_assert_msg(g_str_has_suffix(text, expected), "got: %s", text);
    free(text);
}

START_TEST(text_cannot_drive_the_terminal)
{
    assert_written(output_text, "TEXT              TIME\n"
                                "=a,\"b\"\\n\\x1b\xef\xbf\xbd  1.50 ms\n"
                                "plain                -\n");
}
END_TEST

START_TEST(csv_has_no_formula)
{
    assert_written(output_csv,
                   "text,time_ns,rare\n\"'=a,\"\"b\"\"\n\\x1b\xef\xbf\xbd\",1500000,0\nplain,,\n");
}
END_TEST

START_TEST(json_has_null_for_the_unknown)
{
    assert_written(output_json, "{\"text\": \"=a,\\\"b\\\"\\u000a\\u001b\xef\xbf\xbd\", "
                                "\"time_ns\": 1500000, \"rare\": 0},\n"
                                "{\"text\": \"plain\", \"time_ns\": null, \"rare\": null}]}\n");
}
END_TEST

START_TEST(times_are_exact_and_need_a_unit)
{
    gint64 ns;
    ck_assert(units_parse_time("", "12345678.123456789s", &ns, NULL));
    ck_assert_int_eq(ns, 12345678123456789);
    ck_assert(units_parse_time("", ".5 ms", &ns, NULL));
    ck_assert_int_eq(ns, 500000);
    static const char *const bad[] = {"", "5", "-1s", "1,5s", "s", "9999999999999h"};
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        ck_assert_msg(!units_parse_time("", bad[i], &ns, NULL), "took %s", bad[i]);
}
END_TEST

TESTS(text_cannot_drive_the_terminal, csv_has_no_formula, json_has_null_for_the_unknown,
      times_are_exact_and_need_a_unit)
