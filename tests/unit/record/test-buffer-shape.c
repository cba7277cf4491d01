/* The division of LTTng's buffers on machines of each page size, and LTTng's versions. */
#include "tests/unit/suite.h"
#include "viewer/record/lttng/shared-memory.h"
#include "viewer/record/lttng/version.h"

START_TEST(no_sub_buffer_is_smaller_than_a_page)
{
    for (guint64 page = 4 << 10; page <= 64 << 10; page *= 4)
        for (guint64 size = 64 << 10; size <= 1 << 30; size *= 2) {
            BufferShape shape = buffer_shape(size, page);
            ck_assert_uint_ge(shape.sub_buffer_size, page);
            ck_assert_uint_ge(shape.sub_buffers, 2);
            ck_assert_uint_eq(shape.sub_buffers * shape.sub_buffer_size, MAX(size, 2 * page));
            ck_assert_uint_ge(shape.file_size, size + shape.sub_buffer_size + page);
        }
}
END_TEST

START_TEST(the_version_is_read_from_either_kind_of_metadata)
{
    LttngVersion text = lttng_version_in_metadata("env { tracer_major = 2; tracer_minor = 15; };");
    LttngVersion json =
        lttng_version_in_metadata("\x1e{\"tracer_major\": 2, \"tracer_minor\": 16}");
    ck_assert(text.major == 2 && text.minor == 15 && lttng_version_is_known(text));
    ck_assert(json.major == 2 && json.minor == 16 && !lttng_version_is_known(json));
    ck_assert(!lttng_version_is_known(lttng_version_in_metadata("")));
}
END_TEST

TESTS(no_sub_buffer_is_smaller_than_a_page, the_version_is_read_from_either_kind_of_metadata)
