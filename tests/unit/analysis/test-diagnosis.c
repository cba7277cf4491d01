/* The diagnosis as a whole: its ranking, its selection, what it declines to judge, and its sum. */
#include "tests/unit/team.h"
#include "viewer/analysis/reports/reports.h"

static void script_three_faults(void)
{
    leader = script_begin(8);
    work(leader, 150, "main load");
    start_team(8, 150);
    take_turns(10, LOCK, "table_lock");
    straggle(10, BARRIER);
    end_team();
}

START_TEST(three_faults_are_ranked_by_cost)
{
    script_three_faults();
    assert_scaling("execution 1550; lock 2800 table_lock; imbalance 1400; serial-phase 1050");
    assert_findings("lock-contention 2800 table_lock; load-imbalance 1400 first in compute; "
                    "serial-phase 1050 load");
}
END_TEST

START_TEST(a_range_has_only_its_own_faults)
{
    script_three_faults();
    script_select((SelectionRequest){.from = "152ms", .to = "352ms"});
    assert_scaling("execution 200; lock 1400 table_lock");
    assert_findings("lock-contention 1400 table_lock");
    script_select((SelectionRequest){.from = "550ms"});
    assert_findings("load-imbalance 1400 first in compute");
}
END_TEST

START_TEST(a_hidden_thread_is_no_rival_and_its_core_is_not_spare)
{
    begin_team(2, 2);
    all_work(200);
    end_team();
    script_select((SelectionRequest){.hidden = (char *[]){"first", NULL}});
    assert_scaling("execution 200; no-work 200");
    assert_findings("");
    assert_says(caveat(), "not shown");
}
END_TEST

START_TEST(the_tracers_start_is_not_the_programs_fault)
{
    leader = script_begin(8);
    block(leader, 300, "lttng_ust_init sem_wait", "registered", NULL);
    start_team(8, 300);
    all_work(120);
    end_team();
    assert_scaling("execution 960; tracer 2400");
    assert_findings("");
    script_select((SelectionRequest){.to = "350ms"});
    assert_says(caveat(), "too short");
}
END_TEST

START_TEST(a_short_run_is_not_judged)
{
    begin_team(2, 2);
    take_turns(9, LOCK, "table_lock");
    end_team();
    assert_findings("");
    assert_says(caveat(), "too short");
}
END_TEST

START_TEST(lost_events_are_unknown_and_no_fault)
{
    begin_team(2, 2);
    all_work(400);
    script_loss(100, 300, 1);
    end_team();
    assert_scaling("execution 600; unknown 200");
    assert_findings("");
    assert_says(caveat(), "unknown");
}
END_TEST

static void take_random_step(GRand *chance, Actor *actor)
{
    static const char *const code[] = {"worker compute",
                                       "main load",
                                       "worker meet!",
                                       "worker barrier!",
                                       "lttng_event",
                                       LOCK,
                                       NULL};
    static const char *const waits[][2] = {{LOCK, "a"},
                                           {LOCK, "b"},
                                           {BARRIER, "round"},
                                           {TAKE, "has_work"},
                                           {"save fsync", "/log"},
                                           {"worker touch", NULL},
                                           {"worker usleep", NULL},
                                           {"worker poll", NULL}};
    int ms = g_rand_int_range(chance, 1, 20);
    const char *const *wait = waits[g_rand_int_range(chance, 0, G_N_ELEMENTS(waits))];
    int waker = g_rand_int_range(chance, -1, team_size);
    work(actor, g_rand_int_range(chance, 1, 20),
         code[g_rand_int_range(chance, 0, G_N_ELEMENTS(code))]);
    if (g_rand_int_range(chance, 0, 4) == 0)
        queue(actor, ms);
    else
        block(actor, ms, wait[0], wait[1], waker < 0 ? NULL : team[waker]);
}

static void assert_rows_sum(int cores)
{
    const Selection *selection = script_selection();
    g_autoptr(Table) table = report_scaling(selection);
    gint64 sum = 0;
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        ck_assert_int_gt(cells[1].integer, 0);
        sum += cells[1].integer;
    }
    ck_assert_int_eq(sum, cores * (selection->range.to - selection->range.from));
    ck_assert_ptr_null(strstr(finding_rows(), " -"));
}

START_TEST(the_rows_of_any_schedule_sum_exactly)
{
    for (int seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
        int cores = g_rand_int_range(chance, 1, 17);
        begin_team(cores, g_rand_int_range(chance, 1, 13));
        for (int i = 0; i < team_size; i++) {
            for (int steps = g_rand_int_range(chance, 1, 30); steps > 0; steps--)
                take_random_step(chance, team[i]);
            if (seed % 5 == 0)
                starve(team[i], LOCK, "a", team[g_rand_int_range(chance, 0, team_size)]);
        }
        work(script_rival("backup", 30, team_size), 100, NULL);
        if (seed % 3 == 0)
            script_loss(40, 90, 0);
        script_throttled(0, 0);
        script_throttled(100, seed % 2 * 50);
        join(leader, FOREVER, team[0]);
        script_end(700);
        assert_rows_sum(cores);
        script_select((SelectionRequest){
            .from = "33333us", .to = "377777us", .hidden = (char *[]){"first", NULL}});
        assert_rows_sum(cores);
    }
}
END_TEST

static gboolean count_step(void *steps)
{
    ++*(gint64 *)steps;
    return FALSE;
}

/* Every loop over segments or samples asks whether it is cancelled, which counts its steps. */
START_TEST(a_diagnosis_is_made_once_for_all_its_reports)
{
    script_three_faults();
    gint64 steps = 0;
    Selection selection = *script_selection();
    selection.cancellation = &(Cancellation){count_step, &steps};
    table_free(report_findings(&selection));
    gint64 first = steps;
    table_free(report_scaling(&selection));
    ck_assert(first > 0 && steps == first);
    selection.range.from++;
    table_free(report_scaling(&selection));
    ck_assert_int_gt(steps, first);
}
END_TEST

TESTS(a_diagnosis_is_made_once_for_all_its_reports, three_faults_are_ranked_by_cost,
      a_range_has_only_its_own_faults, a_hidden_thread_is_no_rival_and_its_core_is_not_spare,
      the_tracers_start_is_not_the_programs_fault, a_short_run_is_not_judged,
      lost_events_are_unknown_and_no_fault, the_rows_of_any_schedule_sum_exactly)
