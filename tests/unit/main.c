#include <errno.h>

#include "suite.h"

int main(void)
{
    TCase *tests = tcase_create("unit");
    add_tests(tests);
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, g_getenv("CK_TAP_LOG_FILE_NAME") ? CK_SILENT : CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed > 0;
}
