/* Who held a lock, and what it did meanwhile. */
#include "tests/unit/team.h"
#include "viewer/analysis/reports/reports.h"

static Cell cell_of(const Table *table, gsize row, const char *column)
{
    Cell cells[TABLE_MAX_COLUMNS];
    ck_assert_uint_lt(row, table->row_count);
    table->make_row(table, row, cells);
    return cells[table_column(table, column)];
}

/* The first holds the lock for long. It then passes through the second to the third. */
static void script_convoy(void)
{
    begin_team(4, 3);
    work(team[0], 200, "compactor compact rewrite");
    block(team[1], 200, LOCK, "table_lock", team[0]);
    work(team[1], 5, "worker update");
    block(team[2], 205, LOCK, "table_lock", team[1]);
    work(team[2], 5, "worker update");
    work(team[0], 10, "compactor tidy");
    block(script_thread("pool", 0, 3), 209, TAKE, "has_work", team[0]);
    for (int i = 0; i < 3; i++)
        block(script_thread("pool", 0, 3), 209, TAKE, "has_work", team[0]);
    end_team();
}

START_TEST(the_holder_is_found_past_the_other_waiters)
{
    script_convoy();
    g_autoptr(Table) segments = report_segments(script_selection());
    int waits = 0;
    for (gsize row = 0; row < segments->row_count; row++) {
        Cell holder = cell_of(segments, row, "holder_tid");
        if (holder.type == CELL_UNKNOWN)
            continue;
        ck_assert_str_eq(cell_of(segments, row, "object").text, "table_lock");
        ck_assert_str_eq(cell_of(segments, row, "holder_name").text, "first");
        ck_assert_str_eq(cell_of(segments, row, "holder_stack").list[0], "rewrite");
        waits++;
    }
    ck_assert_int_eq(waits, 2);
}
END_TEST

START_TEST(a_lock_comes_before_an_idle_pools_condition_and_has_its_holder)
{
    script_convoy();
    g_autoptr(Table) locks = report_locks(script_selection());
    ck_assert_str_eq(cell_of(locks, 0, "object").text, "table_lock");
    ck_assert_str_eq(cell_of(locks, 0, "holder_place").text, "rewrite (app.c:7)");
    ck_assert_int_gt(cell_of(locks, 1, "wait_ns").integer, cell_of(locks, 0, "wait_ns").integer);
    ck_assert_int_eq(cell_of(locks, 1, "contended_ns").integer, 0);
    assert_says(first_evidence(), "its holder was in rewrite");
}
END_TEST

START_TEST(locks_that_are_taken_at_one_place_are_summed)
{
    begin_team(2, 2);
    for (int i = 0; i < 20; i++) {
        g_autofree char *shard = g_strdup_printf("shard%d", i);
        take_turns(1, LOCK, shard);
    }
    end_team();
    assert_findings("lock-contention 200 shard19 and others");
    g_autoptr(Table) locks = report_locks(script_selection());
    ck_assert_int_eq(cell_of(locks, 0, "site_locks").integer, 20);
    ck_assert_int_eq(cell_of(locks, 0, "site_wait_ns").integer, (gint64)200 * MS);
}
END_TEST

static gint64 first_gain(void)
{
    g_autoptr(Table) findings = report_findings(script_selection());
    Cell gain = cell_of(findings, 0, "gain_ns");
    return gain.type == CELL_UNKNOWN ? -1 : (gain.integer + MS / 2) / MS;
}

START_TEST(a_gain_is_bounded_by_the_threads_and_the_cores)
{
    begin_team(64, 4);
    take_turns(10, LOCK, "table_lock");
    end_team();
    ck_assert_int_eq(first_gain(), 150);

    begin_team(8, 8);
    straggle(10, BARRIER);
    end_team();
    ck_assert_int_eq(first_gain(), 300 - 1000 / 8);
}
END_TEST

START_TEST(a_stall_gains_nothing_beside_a_thread_that_works_throughout)
{
    begin_team(2, 2);
    work(team[0], 300, "worker compute");
    block(team[1], 300, "worker save fsync", "/log", NULL);
    end_team();
    assert_findings("inefficient-io 300 /log");
    ck_assert_int_eq(first_gain(), 0);
}
END_TEST

START_TEST(the_path_rolls_up_to_its_length)
{
    script_convoy();
    Selection selection = *script_selection();
    for (Grouping by = BY_PROCESS; by <= BY_OBJECT; by++) {
        selection.options.by = by;
        g_autoptr(Table) path = report_critical_path(&selection);
        gint64 sum = 0;
        for (gsize row = 0; row < path->row_count; row++)
            sum += cell_of(path, row, "duration_ns").integer;
        ck_assert_int_eq(sum, (gint64)210 * MS);
        if (by == BY_FUNCTION)
            ck_assert_str_eq(cell_of(path, 0, "function").text, "rewrite");
    }
}
END_TEST

TESTS(the_holder_is_found_past_the_other_waiters,
      a_lock_comes_before_an_idle_pools_condition_and_has_its_holder,
      locks_that_are_taken_at_one_place_are_summed, a_gain_is_bounded_by_the_threads_and_the_cores,
      a_stall_gains_nothing_beside_a_thread_that_works_throughout, the_path_rolls_up_to_its_length)
