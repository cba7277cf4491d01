#include "reading.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "viewer/analysis/reports/reports.h"
#include "viewer/format/directory.h"
#include "viewer/server/api.h"

static char *root, *directory;

static void remove_root(void)
{
    directory_remove(root);
}

const char *reading_directory(void)
{
    if (directory)
        return directory;
    root = g_dir_make_tmp("cvviz-fuzz-XXXXXX", NULL);
    g_assert_nonnull(root);
    atexit(remove_root);
    g_setenv("XDG_CACHE_HOME", root, TRUE);
    directory = g_build_filename(root, "recording", NULL);
    g_assert_no_errno(mkdir(directory, 0700));
    return directory;
}

void reading_write(const char *path, const void *data, gsize size)
{
    remove(path);
    g_assert_true(
        g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

Recording *reading_open_directly(gboolean use_cache)
{
    g_autoptr(GError) error = NULL;
    Recording *recording =
        recording_open(reading_directory(),
                       &(LoadOptions){.use_cache = use_cache, .reader = READER_DIRECT}, &error);
    g_assert_true(recording ? !error : error && *error->message);
    return recording;
}

static void assert_segments_cover_lives(const Timeline *timeline)
{
    for (const Thread *thread = timeline->threads;
         thread < timeline->threads + timeline->thread_count; thread++) {
        gint64 reached = thread->start;
        for (guint64 i = 0; i < thread->segment_count; i++) {
            Interval time = timeline_segment_time(timeline, thread, thread->first_segment + i);
            g_assert_true(time.from == reached && time.to >= time.from);
            reached = time.to;
        }
        g_assert_cmpint(reached, ==, thread->end);
        g_assert_true(thread->start >= 0 && thread->end <= timeline->facts->duration);
    }
}

/* The numbers below `count`, or the first of them. */
static char *list_numbers(gsize count)
{
    GString *list = g_string_new(NULL);
    for (gsize i = 0; i < MIN(count, 16); i++)
        g_string_append_printf(list, "%s%zu", i ? "," : "", i);
    return g_string_free(list, FALSE);
}

char *reading_query(const Recording *recording)
{
    const Timeline *timeline = recording->timeline;
    assert_segments_cover_lives(timeline);
    g_autoptr(Selection) selection = selection_new(recording, &(SelectionRequest){0}, NULL);
    g_assert_nonnull(selection);
    g_autoptr(Api) api = api_new(selection, NULL);
    g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(query, "pixels", g_strdup("20"));
    g_hash_table_insert(query, "threads", list_numbers(timeline->thread_count));
    g_hash_table_insert(query, "tracks", list_numbers(timeline->tracks.track_count));
    g_hash_table_insert(query, "counters", list_numbers(timeline->plots.count));

    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    static const char *const routes[] = {"recording", "lanes",    "scenarios", "cores",
                                         "disks",     "counters", "flows"};
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++)
        g_assert_nonnull(api_answer(api, routes[i], query, NULL, out, NULL));
    for (const Report *report = reports; report->name; report++) {
        g_autofree char *route = g_strconcat("report/", report->name, NULL);
        g_assert_nonnull(api_answer(api, route, query, NULL, out, NULL));
    }
    fclose(out);
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    return text;
}
