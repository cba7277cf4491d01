/* The interval of a change, on runs whose true change is known. */
#include <math.h>

#include "tests/unit/suite.h"
#include "viewer/analysis/compare/spread.h"

enum { TRIES = 4000, MOST_RUNS = 100 };

static Times draw(GRand *chance, gint64 *values, guint count, double median, double deviation)
{
    for (guint i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(1 - g_rand_double(chance)));
        double normal = radius * cos(2 * G_PI * g_rand_double(chance));
        values[i] = llround(median * exp(deviation * normal));
    }
    return (Times){values, count};
}

START_TEST(the_interval_holds_the_true_change_95_times_in_100)
{
    static const guint sizes[][2] = {{1, 5}, {2, 2},  {3, 3},
                                     {5, 5}, {10, 4}, {MOST_RUNS, MOST_RUNS}};
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (gsize size = 0; size < G_N_ELEMENTS(sizes); size++) {
        int held = 0, tries = sizes[size][0] == MOST_RUNS ? TRIES / 8 : TRIES;
        for (int i = 0; i < tries; i++) {
            gint64 first[MOST_RUNS], second[MOST_RUNS];
            Times before = draw(chance, first, sizes[size][0], 1e9, 0.1);
            Change change =
                change_between(before, draw(chance, second, sizes[size][1], 1.2e9, 0.1));
            held += change.low_percent <= 20 && change.high_percent >= 20;
        }
        ck_assert_int_ge(held, tries * 93 / 100);
        if (sizes[size][0] >= 5) /* with fewer runs it errs on the wide side */
            ck_assert_int_le(held, tries * 99 / 100);
    }
}
END_TEST

START_TEST(one_spoiled_run_neither_moves_nor_hides_a_change)
{
    Change change = change_between((Times){(gint64[]){1000, 3000, 1010, 990, 1005}, 5},
                                   (Times){(gint64[]){1206, 1190, 1215, 1200, 1210}, 5});
    ck_assert_double_eq_tol(change.percent, 20, 1e-9);
    ck_assert_double_gt(change.low_percent, 15);
    ck_assert_double_lt(change.high_percent, 25);
}
END_TEST

START_TEST(single_runs_and_zeros_have_no_interval)
{
    Change single = change_between((Times){(gint64[]){100}, 1}, (Times){(gint64[]){150}, 1});
    ck_assert(!single.has_interval && single.percent == 50);
    Change zero = change_between((Times){(gint64[]){10, 0}, 2}, (Times){(gint64[]){10, 20}, 2});
    ck_assert(!zero.has_interval && zero.before == 5 && zero.after == 15);
}
END_TEST

TESTS(the_interval_holds_the_true_change_95_times_in_100,
      one_spoiled_run_neither_moves_nor_hides_a_change, single_runs_and_zeros_have_no_interval)
