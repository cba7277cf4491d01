/* A request that is cancelled, wherever that finds it, fails soon and harms nothing. */
#include <stdlib.h>
#include <string.h>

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
    enum { ROUNDS = 500, MOMENTS = 10, MOST_LATER_CHECKS = 10 };
    static const char *const requests[][3] = {
        {"report/segments", "format", "csv"},        {"report/segments", "format", "json"},
        {"report/segments", "format", "text"},       {"report/segments", "search", "x"},
        {"report/segments", "sort", "-duration_ns"}, {"report/blocking", "format", "json"},
        {"report/locks", "format", "json"},          {"report/preemption", "format", "csv"},
        {"report/critical-path", "format", "json"},  {"path", "pixels", "100"},
    };
    script_faults(ROUNDS);
    for (gsize i = 0; i < G_N_ELEMENTS(requests); i++) {
        const char *const *request = requests[i];
        int checks = count_checks(request[0], request[1], request[2]);
        ck_assert_int_gt(checks, ROUNDS);
        for (int moment = 0; moment < MOMENTS; moment++) {
            Patience patience = {0, checks * moment / MOMENTS};
            ask(request[0], request[1], request[2], &patience);
            ck_assert_int_le(patience.checks - patience.allowed, MOST_LATER_CHECKS);
        }
    }
}
END_TEST

typedef struct {
    int key, place;
} Item;

typedef struct {
    int calls, allowed; /* of comparisons and checks together */
} Budget;

static int compare_keys(const void *a, const void *b, void *budget)
{
    ((Budget *)budget)->calls++;
    return ((const Item *)a)->key - ((const Item *)b)->key;
}

static gboolean is_spent(void *data)
{
    Budget *budget = data;
    return ++budget->calls > budget->allowed;
}

/* Many keys are equal, so that a sort that is not stable shows. */
static GArray *sorted_items(int count, Budget *budget, gboolean can_be_cancelled)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    for (int i = 0; i < count; i++)
        g_array_append_vals(items, &(Item){g_rand_int_range(random, 0, 500), i}, 1);
    cancellation_sort(can_be_cancelled ? &(Cancellation){is_spent, budget} : NULL, items,
                      compare_keys, budget);
    return items;
}

START_TEST(a_sort_that_is_not_cancelled_gives_glibs_order)
{
    enum { BLOCK = CANCELLATION_SORT_BLOCK };
    static const int counts[] = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 4 * BLOCK, 11 * BLOCK + 7};
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GArray) ours = sorted_items(counts[i], &(Budget){0, G_MAXINT}, TRUE);
        g_autoptr(GArray) glibs = sorted_items(counts[i], &(Budget){0}, FALSE);
        g_assert_cmpmem(ours->data, ours->len * sizeof(Item), glibs->data,
                        glibs->len * sizeof(Item));
    }
}
END_TEST

START_TEST(a_cancelled_sort_ends_within_a_block_and_keeps_every_element)
{
    enum { COUNT = 50000, MOMENTS = 20 };
    int most_later_calls = CANCELLATION_SORT_BLOCK * (int)g_bit_storage(CANCELLATION_SORT_BLOCK);
    Budget whole = {0, G_MAXINT};
    g_array_unref(sorted_items(COUNT, &whole, TRUE));
    ck_assert_int_gt(whole.calls / MOMENTS, most_later_calls);
    for (int moment = 0; moment < MOMENTS; moment++) {
        Budget budget = {0, whole.calls / MOMENTS * moment};
        g_autoptr(GArray) items = sorted_items(COUNT, &budget, TRUE);
        ck_assert_int_le(budget.calls - budget.allowed, most_later_calls);
        g_autofree guint8 *seen = g_new0(guint8, COUNT);
        for (guint i = 0; i < items->len; i++)
            seen[g_array_index(items, Item, i).place] = TRUE;
        ck_assert_ptr_null(memchr(seen, FALSE, COUNT));
    }
}
END_TEST

TESTS(a_report_can_be_cancelled_at_any_of_its_checks, work_on_segments_ends_with_the_cancellation,
      a_sort_that_is_not_cancelled_gives_glibs_order,
      a_cancelled_sort_ends_within_a_block_and_keeps_every_element)
