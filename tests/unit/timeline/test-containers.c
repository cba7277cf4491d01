#include "tests/unit/suite.h"
#include "viewer/format/directory.h"
#include "viewer/timeline/bisect.h"
#include "viewer/timeline/index/spill.h"
#include "viewer/timeline/index/string-pool.h"

START_TEST(an_id_map_agrees_with_an_array)
{
    enum { IDS = 5000, STEPS = 200000 };
    static void *expected[IDS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    IdMap map;
    id_map_init(&map);
    gsize wrong = 0, count = 0;
    for (gsize step = 1; step <= STEPS; step++) {
        int number = g_rand_int_range(random, 0, IDS);
        gint64 id = (gint64)(number - 9) * number * number * 1000003 + number;
        wrong += id_map_get(&map, id) != expected[number];
        count -= expected[number] != NULL;
        expected[number] = g_rand_boolean(random) ? GSIZE_TO_POINTER(step) : NULL;
        count += expected[number] != NULL;
        if (expected[number])
            id_map_set(&map, id, expected[number]);
        else
            id_map_remove(&map, id);
    }
    g_autoptr(GList) values = id_map_list(&map);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(g_list_length(values), count);
    id_map_clear(&map);
}
END_TEST

START_TEST(the_pool_has_each_string_once_as_valid_text)
{
    static const char *const texts[] = {"a",        "aa",        "aaa",   "aaaa",
                                        "aaaaaaaa", "aaaaaaaaa", "\uFFFD"};
    Text offsets[G_N_ELEMENTS(texts)];
    StringPool pool;
    string_pool_init(&pool);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        offsets[i] = string_pool_add(&pool, texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        ck_assert_uint_eq(string_pool_add(&pool, texts[i]), offsets[i]);
        ck_assert_str_eq(string_pool_get(&pool, offsets[i]), texts[i]);
    }
    ck_assert_uint_eq(string_pool_add(&pool, "\xff"), offsets[G_N_ELEMENTS(texts) - 1]);
    string_pool_clear(&pool);
}
END_TEST

/* Its size does not divide a block's. */
typedef struct {
    guint32 number;
    char rest[996];
} Record;

static void count_in_place(const void *records, gsize count, guint64 first, void *visits)
{
    for (gsize i = 0; i < count; i++)
        ((guint8 *)visits)[first + i] += ((const Record *)records)[i].number == first + i;
}

START_TEST(a_spill_gives_each_record_back_once)
{
    enum { RECORDS = 80000 };
    g_autofree char *directory = g_dir_make_tmp("cvviz-test-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(directory, "index", NULL);
    IndexWriter *writer = index_writer_new(path, NULL);
    for (int is_parallel = 0; is_parallel < 2; is_parallel++) {
        Spill spill;
        ck_assert(spill_init(&spill, sizeof(Record), writer, NULL));
        if (!is_parallel)
            spill_keep_in_memory(&spill, RECORDS * sizeof(Record) / 2);
        for (guint32 i = 0; i < RECORDS; i++)
            ((Record *)spill_add(&spill))->number = i;
        ck_assert_uint_eq(spill_count(&spill), RECORDS);
        guint8 visits[RECORDS] = {0};
        ck_assert(spill_drain(&spill, is_parallel, count_in_place, visits, NULL));
        gsize once = 0;
        for (gsize i = 0; i < RECORDS; i++)
            once += visits[i] == 1;
        ck_assert_uint_eq(once, RECORDS);
        spill_clear(&spill);
    }
    index_writer_free(writer);
    directory_remove(directory);
}
END_TEST

START_TEST(a_search_finds_the_same_from_any_hint)
{
    enum { FIRST = 3, END = 24 };
    for (guint answer = FIRST; answer <= END; answer++)
        for (guint start = 0; start < 2 * END; start++) {
            guint low = FIRST, high = END, hint = start, strays = 0;
            BISECT_NEAR(low, high, at, (strays += at < FIRST || at >= END, at < answer), hint);
            ck_assert(low == answer && hint == answer && strays == 0);
        }
}
END_TEST

TESTS(a_search_finds_the_same_from_any_hint, an_id_map_agrees_with_an_array,
      the_pool_has_each_string_once_as_valid_text, a_spill_gives_each_record_back_once)
