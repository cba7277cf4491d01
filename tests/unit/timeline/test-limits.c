/* Each limit of docs/reference/limits.md on what users hand in: at it, and past it, under a cap. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/suite.h"
#include "viewer/format/provider-file.h"
#include "viewer/format/units.h"
#include "viewer/server/body.h"
#include "viewer/server/routes/query.h"

enum { MIB = 1 << 20, MEMORY_CAP = 256 * MIB, CPU_SECONDS_CAP = 10 };

/* Check gives each test a process of its own. */
static void cap(void)
{
    ck_assert_int_eq(setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS_CAP, CPU_SECONDS_CAP}), 0);
    /* AddressSanitizer has reserved terabytes already. */
    extern void __asan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */
    if (!__asan_init)
        ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}), 0);
}

/* A "$" in `part` stands for its number. */
static char *repeat(const char *head, const char *part, int count, const char *tail)
{
    GString *text = g_string_new(head);
    const char *mark = strchr(part, '$');
    for (int i = 0; i < count; i++)
        if (mark)
            g_string_append_printf(text, "%.*s%d%s", (int)(mark - part), part, i, mark + 1);
        else
            g_string_append(text, part);
    return g_string_free(g_string_append(text, tail), FALSE);
}

/* Takes `text`. `refusal` is part of the message, or NULL if the file must be read. */
static void assert_file(char *text, const char *refusal)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(Providers) providers = provider_file_load(path, NULL, &error);
    unlink(path);
    ck_assert_msg(refusal ? error && strstr(error->message, refusal) : providers != NULL,
                  "%.40s gave: %s", text, error ? error->message : "no mistake");
    g_free(text);
}

START_TEST(a_file_is_read_up_to_each_limit_and_refused_past_it)
{
    static const struct {
        const char *head, *part;
        int most;
        const char *tail, *refusal;
    } limits[] = {
        {"#", "x", 4 * MIB - 1, "", ": expected a provider file of 4 MiB at most"},
        {"", "[p$]\n", 4096, "", ":4097: expected 4096 sections at most"},
        {"[a]\n", "skip_series = s$\n", 4096, "", ":4098: expected 4096 skip_series"},
        {"[", "n", 255, "]", ":1: expected a provider's name of 1 to 255 bytes"},
        {"<Config><Markers>", "<MarkerProvider Name='p$'/>\n", 4096, "</Markers></Config>",
         ":4097: expected 4096 MarkerProvider elements at most"},
        {"<Config><Markers><MarkerProvider Name='", "n", 255, "'/></Markers></Config>",
         ":1: expected a Name of one line and 255 bytes at most"},
    };
    cap();
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        assert_file(repeat(limits[i].head, limits[i].part, limits[i].most, limits[i].tail), NULL);
        assert_file(repeat(limits[i].head, limits[i].part, limits[i].most + 1, limits[i].tail),
                    limits[i].refusal);
    }
}
END_TEST

START_TEST(elements_nest_1000_deep)
{
    cap();
    g_autofree char *ends = repeat("", "</a>", 999, "</Config>");
    assert_file(repeat("<Config>", "<a>", 999, ends), NULL);
    assert_file(repeat("<Config>", "<a>", 1000, ""), ":1: expected elements nested 1000 deep");
    assert_file(repeat("<Config>", "<a>", MIB, ""), ":1: expected elements nested 1000 deep");
}
END_TEST

START_TEST(a_file_that_is_all_one_thing_fits_under_the_cap)
{
    cap();
    assert_file(repeat("[a]\ncategories = ", "$0;", 200000, ""), NULL);
    assert_file(repeat("[a]\ncategories = ", "9", 3 * MIB, ""), ":2: expected categories");
    assert_file(repeat("[", "] ", MIB, "x"), ":1: expected [section]");
    assert_file(repeat("[a]\n", "k", 3 * MIB, "=1"), ":2: unknown key");
    assert_file(repeat("<Config><Markers><MarkerProvider Name='a'", " a$=''", 100000,
                       "/></Markers></Config>"),
                NULL);
}
END_TEST

START_TEST(rules_that_a_program_could_not_read_back_are_refused)
{
    cap();
    assert_file(repeat("[a]\nskip_series = ", "\xc3\xa9", 700000, ""), "canonical form");
}
END_TEST

START_TEST(an_endless_file_is_refused)
{
    cap();
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(provider_file_load("/dev/zero", NULL, &error));
    ck_assert_str_eq(error->message, "/dev/zero: expected a provider file of 4 MiB at most");
}
END_TEST

START_TEST(a_query_lists_512_lanes)
{
    cap();
    g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(query, "most", repeat("0", ",$", 511, ""));
    g_hash_table_insert(query, "more", repeat("0", ",$", 512, ""));
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) numbers = query_get_numbers(query, "most", 1000, NULL);
    ck_assert_uint_eq(numbers->len, 512);
    ck_assert_ptr_null(query_get_numbers(query, "more", 1000, &error));
    ck_assert_str_eq(error->message, "more expects 512 numbers at most");
}
END_TEST

static gboolean answer(gsize size, gsize limit, GError **error)
{
    static const char page[4096];
    Body body;
    FILE *stream = body_open(&body, limit);
    for (gsize left = size; left > 0; left -= MIN(left, sizeof page))
        fwrite(page, 1, MIN(left, sizeof page), stream);
    gboolean is_whole = body_close(&body, stream, error);
    ck_assert_uint_le(body.capacity, limit);
    ck_assert(!is_whole || body.size == size);
    g_free(body.data);
    return is_whole;
}

START_TEST(an_answer_is_whole_or_refused)
{
    cap();
    g_autoptr(GError) error = NULL;
    ck_assert(answer(MIB, MIB, NULL));
    ck_assert(!answer(MIB + 1, MIB, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "larger than 1 MiB"));
    ck_assert(!answer(2UL * MEMORY_CAP, MIB, NULL));
}
END_TEST

START_TEST(a_time_or_size_too_large_is_refused_and_does_not_wrap)
{
    gint64 ns;
    guint64 bytes;
    ck_assert(units_parse_time("--to", "640000h", &ns, NULL) && ns == 640000 * 3600000000000);
    ck_assert(!units_parse_time("--to", "641000h", &ns, NULL));
    ck_assert(!units_parse_time("--to", "18446744073709551617ns", &ns, NULL));
    ck_assert(units_parse_size("--buffer-size", "1G", &bytes, NULL) && bytes == 1 << 30);
    ck_assert(!units_parse_size("--buffer-size", "17179869185G", &bytes, NULL));
}
END_TEST

TESTS(a_file_is_read_up_to_each_limit_and_refused_past_it, elements_nest_1000_deep,
      a_file_that_is_all_one_thing_fits_under_the_cap,
      rules_that_a_program_could_not_read_back_are_refused, an_endless_file_is_refused,
      a_query_lists_512_lanes, an_answer_is_whole_or_refused,
      a_time_or_size_too_large_is_refused_and_does_not_wrap)
