/* Records the weather example for real, and reads it back through the plugin. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/suite.h"
#include "viewer/analysis/selection.h"
#include "viewer/format/directory.h"

#define GROUND(worker) worker " Ground span normal 1 Updating Solar Input\n" HOT(worker)
#define HOT(worker) worker " Ground span high 1 Calculating Ground Temperature\n"
#define AIR(worker)                                                                                \
    worker " Atmosphere span normal 2 Updating Atmospheric Pressure\n" worker                      \
           " Atmosphere span normal 2 Calculating Precipitation\n"
#define DAY(worker) GROUND(worker) AIR(worker) GROUND(worker) AIR(worker)
#define CRITICAL_FLAG "weather Simulation flag critical 0 Iteration 1: time = 01:00\n"

static const char everything[] =
    "weather Simulation flag low 0 Iteration 0: time = 00:00\n" CRITICAL_FLAG
    "worker 1 Atmosphere alert critical -1 Storm warning in cell 24576\n" DAY("worker 0")
        DAY("worker 1");
static const char filtered[] =
    CRITICAL_FLAG HOT("worker 0") HOT("worker 0") HOT("worker 1") HOT("worker 1");

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *sort_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    qsort(lines, g_strv_length(lines), sizeof *lines, compare_lines);
    return g_strjoinv("\n", lines);
}

static char *in_tree(const char *variable, const char *path)
{
    ck_assert_msg(g_getenv(variable), "run this through make check");
    return g_build_filename(g_getenv(variable), path, NULL);
}

/* By order of creation, since a recording without privileges has no thread names. */
static const char *thread_label(const Timeline *timeline, const Thread *thread)
{
    if (thread->tid == thread->pid)
        return "weather";
    for (gsize i = 0; i < timeline->channel_count; i++)
        if (timeline->threads[timeline->channels[i].thread].tid > thread->tid)
            return "worker 0";
    return "worker 1";
}

static char *list_markers(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    GString *text = g_string_new(NULL);
    for (const Marker *marker = timeline->markers;
         marker < timeline->markers + timeline->marker_count; marker++) {
        const Channel *channel = &timeline->channels[marker->channel];
        ck_assert_str_eq(selection->channels[marker->channel].provider, "WeatherApp");
        ck_assert(!marker->is_open);
        if (selection_has_marker(selection, marker))
            g_string_append_printf(text, "%s %s %s %s %d %s\n",
                                   thread_label(timeline, &timeline->threads[channel->thread]),
                                   timeline_text(timeline, channel->series),
                                   marker_type_names[marker->type],
                                   cv_importance_name(marker->importance), marker->category,
                                   timeline_text(timeline, marker->text));
    }
    return g_string_free(text, FALSE);
}

static void assert_weather(gboolean filter_recording, gboolean filter_reading, const char *expected)
{
    g_autofree char *cvviz = in_tree("CV_BUILD", "viewer/cvviz"),
                    *weather = in_tree("CV_BUILD", "examples/weather");
    g_autofree char *plugin =
        in_tree("CV_BUILD", "viewer/plugin/.libs/babeltrace-plugin-cvmarkers.so");
    g_autofree char *providers = in_tree("CV_SOURCE", "examples/weather.providers");
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    char *argv[] = {
        cvviz, "record", "-o", directory, "--providers", filter_recording ? providers : "/dev/null",
        "--",  weather,  "2",  "2",       NULL};
    int status;
    ck_assert(g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                           &status, NULL));
    ck_assert_int_eq(status, 0);

    g_autoptr(Recording) recording =
        recording_open(directory, &(LoadOptions){.plugin_path = plugin}, NULL);
    directory_remove(directory);
    ck_assert_ptr_nonnull(recording);
    g_autoptr(Selection) selection = selection_new(
        recording, &(SelectionRequest){.providers = filter_reading ? providers : NULL}, NULL);
    g_autofree char *listed = list_markers(selection), *found = sort_lines(listed),
                    *wanted = sort_lines(expected);
    ck_assert_str_eq(found, wanted);
}

START_TEST(it_has_16_spans_2_flags_and_an_alert_on_their_channels)
{
    assert_weather(FALSE, FALSE, everything);
}
END_TEST

START_TEST(the_provider_file_filters_when_recording)
{
    assert_weather(TRUE, FALSE, filtered);
}
END_TEST

START_TEST(the_provider_file_filters_when_reading)
{
    assert_weather(FALSE, TRUE, filtered);
}
END_TEST

TESTS(it_has_16_spans_2_flags_and_an_alert_on_their_channels,
      the_provider_file_filters_when_recording, the_provider_file_filters_when_reading)
