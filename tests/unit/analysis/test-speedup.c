/* The verdict of cvviz scale. One script has both runs, one after the other, as two ranges. */
#include "tests/unit/team.h"
#include "viewer/analysis/compare/speedup.h"

enum { SECOND_START = 1000, BASE_MS = 400 };

typedef struct {
    Selection *selections[2];
    Measures *measures[2];
    SpeedupRun runs[2];
    Table *table;
} Comparison;

static Comparison comparison;

/* The run with one thread. The two workers of the second run are then ready for their steps. */
static void run_alone(int ms)
{
    leader = script_begin(2);
    work(leader, ms, "worker compute");
    start_team(2, SECOND_START);
}

static void select_run(int index, gint64 from, gint64 to)
{
    g_autofree char *first = g_strdup_printf("%" G_GINT64_FORMAT "ns", from),
                    *last = g_strdup_printf("%" G_GINT64_FORMAT "ns", to);
    comparison.selections[index] = selection_new(
        script_selection()->recording, &(SelectionRequest){.from = first, .to = last}, NULL);
    comparison.measures[index] = measures_new(comparison.selections[index]);
    comparison.runs[index] = (SpeedupRun){index + 1, comparison.measures[index], FALSE};
}

static void compare_runs(gboolean is_cut)
{
    gint64 first_end = leader->now, second_end = team[0]->now;
    end_team();
    select_run(0, 0, first_end);
    select_run(1, (gint64)SECOND_START * MS, second_end);
    comparison.runs[1].is_cut = is_cut;
    comparison.table = speedup_table(comparison.runs, 2);
}

static Cell cell_at(gsize row, int column)
{
    Cell cells[TABLE_MAX_COLUMNS];
    ck_assert_uint_lt(row, comparison.table->row_count);
    comparison.table->make_row(comparison.table, row, cells);
    return cells[column];
}

/* The rows after the two runs, as "finding 200 compute; function 200 compute". */
static const char *verdict(void)
{
    static char text[256];
    text[0] = '\0';
    for (gsize row = 2; row < comparison.table->row_count; row++) {
        g_autofree char *part = g_strdup_printf(
            "%s%s %d %s", row > 2 ? "; " : "", cell_at(row, SPEEDUP_SECTION).text,
            (int)(cell_at(row, SPEEDUP_LOST).integer / MS), cell_at(row, SPEEDUP_SUBJECT).text);
        g_strlcat(text, part, sizeof text);
    }
    return text;
}

START_TEST(divided_work_is_no_inflation)
{
    run_alone(BASE_MS);
    all_work(BASE_MS / 2);
    compare_runs(FALSE);
    ck_assert_double_eq_tol(cell_at(1, SPEEDUP_FACTOR).real, 2, 1e-9);
    ck_assert_double_eq_tol(cell_at(1, SPEEDUP_EFFICIENCY).real, 100, 1e-9);
    ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(work_that_grows_by_half_is_inflation)
{
    run_alone(BASE_MS);
    all_work(300);
    compare_runs(FALSE);
    ck_assert_str_eq(verdict(), "finding 200 compute; function 200 compute");
    ck_assert_str_eq(cell_at(2, SPEEDUP_PATTERN).text, "work-inflation");
}
END_TEST

START_TEST(work_that_grows_by_less_is_not)
{
    run_alone(BASE_MS);
    all_work(299);
    compare_runs(FALSE);
    ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(growth_under_50_ms_is_not_inflation)
{
    run_alone(40);
    all_work(44);
    compare_runs(FALSE);
    ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(functions_are_ranked_by_growth_and_the_least_are_left_out)
{
    run_alone(BASE_MS);
    all_work(250);
    for (int i = 0; i < team_size; i++) {
        work(team[i], 150, "worker merge");
        work(team[i], 5, "worker tidy");
    }
    compare_runs(FALSE);
    ck_assert_str_eq(verdict(), "finding 410 merge; function 300 merge; function 100 compute");
}
END_TEST

START_TEST(spinning_is_not_inflation)
{
    run_alone(BASE_MS);
    work(team[0], BASE_MS, "worker compute");
    work(team[1], BASE_MS, "worker poll!");
    compare_runs(FALSE);
    ck_assert_int_eq(cell_at(1, SPEEDUP_CPU).integer, (gint64)2 * BASE_MS * MS);
    ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(work_that_grows_under_a_contended_lock_is_the_locks_cost)
{
    run_alone(BASE_MS);
    take_turns(80, LOCK, "table_lock");
    compare_runs(FALSE);
    ck_assert_int_eq(cell_at(1, SPEEDUP_USEFUL).integer, (gint64)2 * BASE_MS * MS);
    ck_assert_str_eq(cell_at(1, SPEEDUP_PATTERN).text, "lock-contention");
    ck_assert_str_eq(cell_at(1, SPEEDUP_SUBJECT).text, "table_lock");
    ck_assert_str_eq(verdict(), "");
}
END_TEST

START_TEST(a_run_that_was_cut_short_is_not_judged)
{
    run_alone(BASE_MS);
    all_work(BASE_MS);
    compare_runs(TRUE);
    ck_assert_str_eq(verdict(), "");
}
END_TEST

TESTS(divided_work_is_no_inflation, work_that_grows_by_half_is_inflation,
      work_that_grows_by_less_is_not, growth_under_50_ms_is_not_inflation,
      functions_are_ranked_by_growth_and_the_least_are_left_out, spinning_is_not_inflation,
      work_that_grows_under_a_contended_lock_is_the_locks_cost,
      a_run_that_was_cut_short_is_not_judged)
