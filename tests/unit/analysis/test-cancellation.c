/* A request that is cancelled, wherever that finds it, fails soon and harms nothing. */
#include <stdlib.h>

#include "tests/unit/team.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/server/api.h"

typedef struct {
    int checks, allowed;
} Patience;

static gboolean has_run_out(void *data)
{
    Patience *patience = data;
    return ++patience->checks > patience->allowed;
}

/* The rules for a lock and for a disk go through the segments again. */
static void script_faults(int rounds)
{
    begin_team(2, 2);
    take_turns(rounds, LOCK, "table_lock");
    for (int i = 0; i < 2; i++) {
        block(team[i], 100, "worker save fsync", "/data/log", NULL);
        work(team[i], 5, "worker save");
    }
    end_team();
}

static void ask(const char *route, const char *name, const char *value, Patience *patience)
{
    g_autoptr(Api) api = api_new(script_selection(), NULL);
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(query, (void *)name, (void *)value);
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(GError) error = NULL;
    const char *type =
        api_answer(api, route, query, &(Cancellation){has_run_out, patience}, out, &error);
    fclose(out);
    g_assert_true(patience->checks > patience->allowed ? !type && error : type && !error);
}

static int count_checks(const char *route, const char *name, const char *value)
{
    Patience endless = {0, G_MAXINT};
    ask(route, name, value, &endless);
    return endless.checks;
}

START_TEST(a_report_can_be_cancelled_at_any_of_its_checks)
{
    script_faults(6);
    assert_says(finding_rows(), "lock-contention");
    assert_says(finding_rows(), "inefficient-io");
    for (const Report *report = reports; report->name; report++) {
        g_autofree char *route = g_strconcat("report/", report->name, NULL);
        int checks = count_checks(route, "format", "text");
        for (int allowed = 0; allowed < checks; allowed++)
            ask(route, "format", "text", &(Patience){0, allowed});
    }
}
END_TEST

START_TEST(work_on_segments_ends_with_the_cancellation)
{
    enum { ROUNDS = 500, MOST_LATER_CHECKS = 10 };
    static const char *const requests[][3] = {
        {"report/segments", "format", "csv"},
        {"report/segments", "format", "json"},
        {"report/segments", "format", "text"},
        {"report/segments", "search", "x"},
        {"report/blocking", "format", "json"},
        {"report/locks", "format", "json"},
        {"report/preemption", "format", "csv"},
        {"report/critical-path", "format", "json"},
        {"path", "pixels", "100"},
    };
    script_faults(ROUNDS);
    for (gsize i = 0; i < G_N_ELEMENTS(requests); i++) {
        const char *const *request = requests[i];
        int checks = count_checks(request[0], request[1], request[2]);
        ck_assert_int_gt(checks, ROUNDS);
        const int moments[] = {0, ROUNDS / 2, checks - ROUNDS / 2};
        for (gsize j = 0; j < G_N_ELEMENTS(moments); j++) {
            Patience patience = {0, moments[j]};
            ask(request[0], request[1], request[2], &patience);
            ck_assert_int_le(patience.checks - patience.allowed, MOST_LATER_CHECKS);
        }
    }
}
END_TEST

TESTS(a_report_can_be_cancelled_at_any_of_its_checks, work_on_segments_ends_with_the_cancellation)
