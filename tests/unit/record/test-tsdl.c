/* Reading single values from metadata that may be cut. */
#include "tests/unit/suite.h"
#include "viewer/format/tsdl.h"

START_TEST(a_value_comes_from_its_block_and_not_from_text_that_resembles_it)
{
    const char *text = "env { offset = 1; hostname = \"clock { offset = 2; };\"; };"
                       "clock { /* offset = 3; */ offset = -4; }; clock { offset = 5; };";
    g_autofree char *offset = tsdl_read_value(text, "clock", "offset");
    ck_assert_str_eq(offset, "-4");
}
END_TEST

START_TEST(text_after_the_block_may_be_cut)
{
    g_autofree char *offset =
        tsdl_read_value("clock { offset = 7; }; event { na", "clock", "offset");
    ck_assert_str_eq(offset, "7");
}
END_TEST

START_TEST(a_cut_or_missing_block_has_no_value)
{
    ck_assert_ptr_null(tsdl_read_value("clock { offset = 12", "clock", "offset"));
    ck_assert_ptr_null(tsdl_read_value("env { offset = 12; };", "clock", "offset"));
    ck_assert_ptr_null(tsdl_read_value("clock { freq = 12; };", "clock", "offset"));
    ck_assert_ptr_null(tsdl_read_value("", "clock", "offset"));
}
END_TEST

TESTS(a_value_comes_from_its_block_and_not_from_text_that_resembles_it,
      text_after_the_block_may_be_cut, a_cut_or_missing_block_has_no_value)
