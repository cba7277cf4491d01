#include "libcvmarkers/providers/guid.h"
#include "libcvmarkers/providers/sha1.h"
#include "tests/unit/suite.h"

START_TEST(a_guid_is_read_in_any_case_and_with_braces)
{
    struct cv_guid guid;
    ck_assert(cv_guid_parse(&guid, "{9F34BDDD-EAE4-40c9-B668-91D78FC0B316}"));
    ck_assert_str_eq(guid.text, "9f34bddd-eae4-40c9-b668-91d78fc0b316");
}
END_TEST

START_TEST(a_malformed_guid_is_refused)
{
    static const char *const texts[] = {"",
                                        "9f34bddd",
                                        "9f34bddd-eae4-40c9-b668-91d78fc0b31g",
                                        "9f34bddd-eae4-40c9-b668-91d78fc0b3160",
                                        "9f34bdddxeae4-40c9-b668-91d78fc0b316",
                                        "{9f34bddd-eae4-40c9-b668-91d78fc0b316"};
    struct cv_guid guid;
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert_msg(!cv_guid_parse(&guid, texts[i]), "took %s", texts[i]);
}
END_TEST

START_TEST(sha1_agrees_with_glib_at_every_length_around_a_block)
{
    guint8 data[200], ours[CV_SHA1_SIZE], theirs[CV_SHA1_SIZE];
    for (gsize size = 0; size < sizeof data; size++) {
        struct cv_sha1 sha1;
        cv_sha1_init(&sha1);
        cv_sha1_add(&sha1, data, size);
        cv_sha1_finish(&sha1, ours);
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
        g_checksum_update(checksum, data, (gssize)size);
        g_checksum_get_digest(checksum, theirs, &(gsize){sizeof theirs});
        ck_assert_mem_eq(ours, theirs, sizeof ours);
        data[size] = size * 37;
    }
}
END_TEST

TESTS(a_guid_is_read_in_any_case_and_with_braces, a_malformed_guid_is_refused,
      sha1_agrees_with_glib_at_every_length_around_a_block)
