/* Each line of an input is a request to one recording, as it would follow "api/" in a URL. */
#include <check.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/script.h"
#include "tests/unit/synthetic.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/server/api.h"

enum { MOST_REQUESTS = 8, END = 40 };

static void script_markers(int tid)
{
    for (MarkerType type = 0; type < MARKER_TYPES; type++) {
        MarkerEvent marker = {type,
                              1 + (int)type % 4,
                              PID,
                              tid,
                              tid * MARKER_TYPES + type,
                              type,
                              "guid",
                              "provider",
                              "series",
                              "frame 1",
                              "frame %d",
                              .value = 0.5};
        script_event(1 + (int)type, (Event){EVENT_MARKER, .marker = marker});
        script_event(END / 2 + (int)type, (Event){EVENT_LEAVE, .marker = marker});
    }
}

/* A little of all that a route can ask for. */
START_TEST(script_recording)
{
    Actor *first = script_begin(2), *worker = script_thread("worker", 0, 1);
    work(first, 10, "main update");
    block(first, 5, "main save fsync", "/saved", NULL);
    work(first, 10, "main draw");
    join(first, 10, worker);
    work(worker, 3, "run spin!");
    block(worker, 6, "run pthread_mutex_lock", "lock", first);
    woken_from(worker, first, "main pthread_mutex_unlock");
    queue(worker, 4);
    work(worker, 22, "run step");
    work(script_rival("rival", 9, 1), 4, NULL);
    script_markers(first->tid);
    script_markers(worker->tid);
    BlockEvent write = {.sectors = 8, .rwbs = RWBS_WRITE, .tid = first->tid};
    script_event(11, (Event){EVENT_REQUEST_ISSUE, .block = write});
    script_event(14, (Event){EVENT_REQUEST_COMPLETE, .block = write});
    script_loss(36, 38, 0);
    script_end(END);
    Manifest *manifest = script_selection()->recording->manifest;
    g_strfreev(manifest->command);
    manifest->command = g_strsplit("app --fast", " ", -1);
}
END_TEST

/* A script asserts with Check, which works only inside a runner. */
static const Selection *get_selection(void)
{
    if (script_selection())
        return script_selection();
    TCase *steps = tcase_create("script");
    tcase_add_test(steps, script_recording);
    Suite *suite = suite_create("queries");
    suite_add_tcase(suite, steps);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_set_tap(runner, "/dev/null");
    srunner_run_all(runner, CK_SILENT);
    g_assert_cmpint(srunner_ntests_failed(runner), ==, 0);
    srunner_free(runner);
    return script_selection();
}

/* As libmicrohttpd has it: a name without "=" has no value, and a value may be any bytes. */
static GHashTable *parse_query(char *text)
{
    GHashTable *query = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    while (text) {
        char *value = strsep(&text, "&"), *name = strsep(&value, "=");
        g_hash_table_insert(query, name, g_uri_unescape_string(value, NULL));
    }
    return query;
}

static void ask(Api *api, char *request)
{
    const char *route = strsep(&request, "?");
    g_autoptr(GHashTable) query = parse_query(request);
    g_autofree char *body = NULL;
    size_t size;
    FILE *out = open_memstream(&body, &size);
    g_autoptr(GError) error = NULL;
    const char *type = api_answer(api, route, query, NULL, out, &error);
    fclose(out);
    g_assert_true(type ? !error : error && *error->message);
    if (g_strcmp0(type, "application/json") == 0)
        g_assert_true(size > 0 && g_utf8_validate_len(body, size, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Api) api = api_new(get_selection(), NULL);
    g_autofree char *text = g_strndup((const char *)data, size);
    char *rest = text;
    for (int i = 0; rest && i < MOST_REQUESTS; i++)
        ask(api, strsep(&rest, "\n"));
    return 0;
}
