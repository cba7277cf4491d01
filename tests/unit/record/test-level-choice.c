/* The choice among capture sources, with sources that open or refuse as the test says. */
#include <string.h>

#include "tests/unit/suite.h"

/* Check has a macro of the name of our fail(). */
#undef fail

#include "viewer/format/error.h"
#include "viewer/record/capture/level-choice.h"

static int opened;

static void *accept_request(G_GNUC_UNUSED Helper *helper, G_GNUC_UNUSED const LevelRequest *request,
                            G_GNUC_UNUSED GError **error)
{
    return &opened;
}

static void *refuse_request(G_GNUC_UNUSED Helper *helper, G_GNUC_UNUSED const LevelRequest *request,
                            GError **error)
{
    g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED, "not here");
    return NULL;
}

static const SourceOps refused_full = {.level = LEVEL_FULL, .open = refuse_request},
                       full = {.level = LEVEL_FULL, .open = accept_request},
                       sampled = {.level = LEVEL_SAMPLED, .open = accept_request},
                       markers = {.level = LEVEL_MARKERS};

START_TEST(a_second_source_of_a_level_is_used_without_a_notice)
{
    const SourceOps *const sources[] = {&refused_full, &full, &sampled, &markers};
    for (Level level = LEVEL_ANY; level <= LEVEL_FULL; level++) {
        LevelChoice choice;
        ck_assert(level_choose(sources, NULL, &(LevelRequest){.level = level}, &choice, NULL));
        ck_assert(choice.ops == &full && choice.source == &opened);
        ck_assert_ptr_null(choice.notice);
    }
}
END_TEST

START_TEST(a_lower_level_is_used_with_the_reason)
{
    const SourceOps *const sources[] = {&refused_full, &sampled, &markers};
    LevelChoice choice;
    ck_assert(level_choose(sources, NULL, &(LevelRequest){.is_privileged = TRUE}, &choice, NULL));
    g_autofree char *notice = choice.notice;
    ck_assert(choice.ops == &sampled);
    ck_assert_ptr_nonnull(strstr(notice, "(not here)"));
}
END_TEST

START_TEST(a_level_that_was_asked_for_is_not_replaced)
{
    const SourceOps *const sources[] = {&refused_full, &sampled, &markers};
    LevelChoice choice;
    g_autoptr(GError) error = NULL;
    ck_assert(!level_choose(sources, NULL, &(LevelRequest){.level = LEVEL_FULL}, &choice, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "level full (not here)"));
}
END_TEST

TESTS(a_second_source_of_a_level_is_used_without_a_notice, a_lower_level_is_used_with_the_reason,
      a_level_that_was_asked_for_is_not_replaced)
