/* Each test file lists its tests with TESTS(), and main.c runs them. */
#pragma once

#include <check.h>
#include <glib.h>

void add_tests(TCase *tests);

#define TESTS(...)                                                                                 \
    void add_tests(TCase *tests)                                                                   \
    {                                                                                              \
        const TTest *all[] = {__VA_ARGS__};                                                        \
        for (gsize i = 0; i < G_N_ELEMENTS(all); i++)                                              \
            tcase_add_test(tests, all[i]);                                                         \
    }
