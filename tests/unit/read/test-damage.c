/* Each file of the first release's recordings, damaged in each way. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/reading.h"
#include "tests/unit/suite.h"
#include "viewer/format/directory.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/timeline/index/index-file.h"
#include "viewer/timeline/index/string-pool.h"

enum { PAGE = 4096, CUTS_A_FILE = 8 };

static char *path_of(const char *name)
{
    return g_build_filename(reading_directory(), name, NULL);
}

static GBytes *read_file(const char *path)
{
    char *data;
    gsize size;
    ck_assert_msg(g_file_get_contents(path, &data, &size, NULL), "cannot read %s", path);
    return g_bytes_new_take(data, size);
}

static void copy_tree(const char *root, const char *path, GPtrArray *names)
{
    const char *name = path + strlen(root);
    g_autofree char *copy = path_of(name);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(GBytes) bytes = read_file(path);
        reading_write(copy, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        g_ptr_array_add(names, g_strdup(name));
        return;
    }
    mkdir(copy, 0700);
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; i < entries->len; i++)
        copy_tree(root, entries->pdata[i], names);
}

/* Returns the names of its files. */
static GPtrArray *copy_recording(const char *kind)
{
    ck_assert_msg(g_getenv("CV_SOURCE"), "CV_SOURCE must name the source tree");
    g_autofree char *root =
        g_strdup_printf("%s/tests/system/recordings/0.1.0-%s/", g_getenv("CV_SOURCE"), kind);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    copy_tree(root, root, names);
    ck_assert_uint_ge(names->len, 10);
    return names;
}

static gboolean has_marker(const Timeline *sound, const Timeline *timeline, const Marker *marker)
{
    for (const Marker *each = sound->markers; each < sound->markers + sound->marker_count; each++)
        if (each->type == marker->type && each->category == marker->category &&
            g_str_equal(timeline_text(sound, each->text), timeline_text(timeline, marker->text)))
            return TRUE;
    return FALSE;
}

static gboolean contradicts(const Timeline *sound, gint32 tid, Interval time, State state)
{
    for (const Thread *thread = sound->threads; thread < sound->threads + sound->thread_count;
         thread++) {
        guint64 end = thread->tid == tid ? thread->first_segment + thread->segment_count : 0;
        for (guint64 i = timeline_find_segment(sound, thread, time.from);
             i < end && sound->segment_starts[i] < time.to; i++)
            if (sound->segments[i].state != STATE_UNKNOWN &&
                (sound->segments[i].state == STATE_EXECUTION) != (state == STATE_EXECUTION))
                return TRUE;
    }
    return FALSE;
}

static void check_states(const Timeline *sound, const Timeline *timeline, const char *damage)
{
    for (const Thread *thread = timeline->threads;
         thread < timeline->threads + timeline->thread_count; thread++) {
        for (guint64 i = 0; thread->role == ROLE_TARGET && i < thread->segment_count; i++) {
            Interval time = timeline_segment_time(timeline, thread, thread->first_segment + i);
            State state = timeline->segments[thread->first_segment + i].state;
            if (state != STATE_UNKNOWN && time.to > time.from &&
                contradicts(sound, thread->tid, time, state))
                ck_abort_msg("%s: thread %d is not in %s from %" G_GINT64_FORMAT, damage,
                             thread->tid, state_names[state], time.from);
        }
    }
}

/* Of metadata that is of no use, the warning names the trace. */
static gboolean is_named(const Recording *recording, const char *name)
{
    g_autofree char *trace = g_path_get_dirname(name);
    g_autofree char *all = g_strdup_printf("All of %s is left out", trace);
    for (guint i = 0; i < recording->warnings->len; i++)
        if (strstr(recording->warnings->pdata[i], name) ||
            strstr(recording->warnings->pdata[i], all))
            return TRUE;
    return FALSE;
}

/* The recording opens, names the file, and shows nothing that did not happen. */
static void check_damaged(const Timeline *sound, const char *name, const char *how, gsize at)
{
    g_autofree char *damage = g_strdup_printf("%s %s at %zu", name, how, at);
    g_autoptr(Recording) recording = reading_open_directly(FALSE);
    ck_assert_msg(recording, "%s: refused", damage);
    ck_assert_msg(is_named(recording, name), "%s: no warning names it", damage);
    g_free(reading_query(recording));
    const Timeline *timeline = recording->timeline;
    for (gsize i = 0; i < timeline->marker_count; i++)
        if (!has_marker(sound, timeline, &timeline->markers[i]))
            ck_abort_msg("%s: marker %zu is made up", damage, i);
    if (!strstr(name, "markers") && !strstr(name, "session") && !strstr(name, TRACE_METADATA))
        ck_assert_msg(timeline->marker_count == sound->marker_count, "%s: lost markers", damage);
    if (strstr(name, "scheduler"))
        check_states(sound, timeline, damage);
}

static void damage_file(const Timeline *sound, const char *name)
{
    g_autofree char *path = path_of(name);
    g_autoptr(GBytes) bytes = read_file(path);
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);

    unlink(path);
    check_damaged(sound, name, "missing", 0);
    for (gsize i = 0; i <= CUTS_A_FILE; i++) {
        gsize cut = (size - 1) * i / CUTS_A_FILE;
        reading_write(path, data, cut);
        check_damaged(sound, name, "cut", cut);
    }
    /* Every other one is across two pages. */
    for (gsize at = 0; at < size; at += PAGE * 3 / 2) {
        g_autofree char *copy = g_memdup2(data, size);
        memset(copy + at, 0, MIN(PAGE, size - at));
        reading_write(path, copy, size);
        if (memcmp(copy, data, size) != 0)
            check_damaged(sound, name, "zeroed", at);
    }
    reading_write(path, data, size);
}

static void damage_each_file(const char *kind)
{
    g_autoptr(GPtrArray) names = copy_recording(kind);
    g_autoptr(Recording) sound = reading_open_directly(FALSE);
    ck_assert_uint_eq(sound->warnings->len, 0);
    for (guint i = 0; i < names->len; i++)
        damage_file(sound->timeline, names->pdata[i]);
}

START_TEST(any_file_of_a_plain_recording)
{
    damage_each_file("plain");
}
END_TEST

START_TEST(any_file_of_a_batched_recording)
{
    damage_each_file("batched");
}
END_TEST

START_TEST(a_manifest_that_is_cut_at_any_byte_is_not_believed)
{
    g_ptr_array_unref(copy_recording("plain"));
    g_autofree char *path = path_of(RECORDING_MANIFEST);
    g_autoptr(GBytes) bytes = read_file(path);
    for (gsize size = g_bytes_get_size(bytes) + 1; size-- > 0;) {
        ck_assert_int_eq(truncate(path, (off_t)size), 0);
        g_autoptr(Manifest) manifest = manifest_load(reading_directory(), NULL);
        ck_assert_int_eq(manifest != NULL, size == g_bytes_get_size(bytes));
    }
}
END_TEST

/* Nothing in the file itself shows such a cut. */
START_TEST(the_time_after_a_cut_between_packets_is_unknown)
{
    g_ptr_array_unref(copy_recording("plain"));
    g_autofree char *path = path_of("kernel/scheduler_0");
    g_autoptr(GBytes) bytes = read_file(path);
    g_autoptr(Recording) sound = reading_open_directly(FALSE);
    gsize size;
    guint8 *data = g_bytes_unref_to_data(g_steal_pointer(&bytes), &size);
    PacketHeader *header = (PacketHeader *)data;
    size = size / 2;
    header->packet_size = size * 8;
    header->content_size = sizeof *header * 8;
    header->timestamp_end = header->timestamp_begin;
    reading_write(path, data, size);
    g_free(data);
    ck_assert_uint_eq(sound->timeline->gap_count, 0);
    check_damaged(sound->timeline, "kernel/scheduler_0", "cut", size);
    g_autoptr(Recording) cut = reading_open_directly(FALSE);
    ck_assert_uint_eq(cut->timeline->gap_count, 1);
}
END_TEST

static void write_index(const char *path, gsize strings_size)
{
    IndexWriter *writer = index_writer_new(path, NULL);
    for (Section section = 0; section < SECTIONS; section++) {
        gsize size = section == SECTION_STRINGS ? strings_size : 1;
        memset(index_writer_reserve(writer, section, size, NULL), 1, MIN(size, PAGE));
    }
    ck_assert(index_writer_commit(writer, "print", NULL));
    index_writer_free(writer);
}

static gboolean is_usable(const char *path)
{
    g_autoptr(GMappedFile) file = index_file_open(path, "print", NULL);
    return file != NULL;
}

static void zero_page(const char *path, off_t page, gboolean keeps_time)
{
    static const char zeros[PAGE];
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    struct stat before;
    ck_assert_int_eq(fstat(fd, &before), 0);
    ck_assert_int_eq(pwrite(fd, zeros, PAGE, page * getpagesize()), PAGE);
    if (keeps_time)
        ck_assert_int_eq(futimens(fd, (struct timespec[]){before.st_atim, before.st_mtim}), 0);
    close(fd);
}

START_TEST(a_small_index_is_checked_whole)
{
    g_autofree char *path = path_of("index");
    for (off_t page = 0; page <= SECTIONS; page++) {
        write_index(path, 1);
        ck_assert(is_usable(path));
        zero_page(path, page, TRUE);
        ck_assert(!is_usable(path));
        unlink(path);
    }
}
END_TEST

START_TEST(a_large_index_is_not_read_and_yet_shows_a_write)
{
    g_autofree char *path = path_of("index");
    write_index(path, INDEX_MOST_SUMMED);
    zero_page(path, 1, TRUE);
    ck_assert(is_usable(path));
    zero_page(path, 1, FALSE);
    ck_assert(!is_usable(path));
}
END_TEST

START_TEST(a_text_past_the_pools_limit_reads_as_a_note)
{
    StringPool pool;
    string_pool_init(&pool);
    pool.limit = 12;
    Text early = string_pool_add(&pool, "early");
    string_pool_add(&pool, "fits");
    ck_assert_uint_eq(pool.block->len, pool.limit);
    Text late = string_pool_add(&pool, "x");
    ck_assert_str_eq(string_pool_get(&pool, late), STRING_POOL_NOTE);
    ck_assert_uint_eq(string_pool_add(&pool, "later still"), late);
    ck_assert_uint_eq(string_pool_add(&pool, "early"), early);
    ck_assert_uint_eq(pool.block->len, pool.limit + sizeof STRING_POOL_NOTE);
    string_pool_clear(&pool);
}
END_TEST

TESTS(any_file_of_a_plain_recording, any_file_of_a_batched_recording,
      a_manifest_that_is_cut_at_any_byte_is_not_believed,
      the_time_after_a_cut_between_packets_is_unknown, a_small_index_is_checked_whole,
      a_large_index_is_not_read_and_yet_shows_a_write, a_text_past_the_pools_limit_reads_as_a_note)
