#include "cache.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/symbols/binary.h"
#include "viewer/timeline/import/symbol-files.h"

/* Beside KEY.index, KEY.source is a symbolic link to the recording. KEY.index.* are drafts. */
#define INDEX_SUFFIX ".index"
#define SOURCE_SUFFIX ".source"

enum { DRAFT_LIFE_SECONDS = 24 * 60 * 60 };

static void append_build_id(GString *listing, const char *path)
{
    Binary *binary = binary_from_file(path, binary_open_file(path));
    g_string_append_printf(listing, "%s\n", binary->build_id);
    binary_unref(binary);
}

char *cache_fingerprint(const char *recording, const char *plugin_path)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    /* This is the file that runs, even if an upgrade has replaced it since. */
    append_build_id(listing, "/proc/self/exe");
    if (plugin_path)
        append_build_id(listing, plugin_path);
    g_autoptr(GPtrArray) traces = directory_find_traces(recording);
    g_autoptr(GPtrArray) files = symbol_files_list(recording);
    g_ptr_array_add(files, g_build_filename(recording, RECORDING_MANIFEST, NULL));
    for (guint i = 0; i < traces->len; i++)
        g_ptr_array_extend_and_steal(files, directory_list(traces->pdata[i]));
    struct stat status;
    for (guint i = 0; i < files->len; i++)
        if (stat(files->pdata[i], &status) == 0)
            g_string_append_printf(listing, "%s %jd %jd.%ld\n", (char *)files->pdata[i],
                                   (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                                   status.st_ctim.tv_nsec);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
}

/* Under sudo -E, HOME is another user's, and must not gain files of root's. */
static gboolean is_in_our_tree(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_uid == geteuid() || (status.st_mode & S_ISVTX);
    g_autofree char *parent = g_path_get_dirname(path);
    return strcmp(parent, path) != 0 && is_in_our_tree(parent);
}

/* Reading does not keep the access time on most mounts. The modification time seals the index. */
static void note_use(const char *index_path)
{
    utimensat(AT_FDCWD, index_path,
              (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0);
}

char *cache_index_path(const char *recording)
{
    g_autofree char *directory = g_build_filename(g_get_user_cache_dir(), "cvviz", NULL);
    if (!is_in_our_tree(directory) || g_mkdir_with_parents(directory, 0700) < 0 ||
        access(directory, W_OK) < 0)
        return NULL;
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, recording, -1);
    char *path = g_strdup_printf("%s/%.32s" INDEX_SUFFIX, directory, key);
    note_use(path);
    return path;
}

static char *with_suffix(const char *path, const char *suffix)
{
    return g_strdup_printf("%.*s%s", (int)(strrchr(path, '.') - path), path, suffix);
}

char *cache_draft_path(const char *index_path)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strconcat(index_path, ".", unique, NULL);
}

/* A command that is killed while it indexes leaves its draft. */
static gboolean is_abandoned(const char *entry)
{
    struct stat status;
    return strstr(path_last_part(entry), INDEX_SUFFIX ".") && lstat(entry, &status) == 0 &&
           status.st_mtime < time(NULL) - DRAFT_LIFE_SECONDS;
}

static void prune(const char *directory)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (is_abandoned(entry))
            unlink(entry);
        if (!g_str_has_suffix(entry, SOURCE_SUFFIX) || g_file_test(entry, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *index = with_suffix(entry, INDEX_SUFFIX);
        unlink(index);
        unlink(entry);
    }
}

typedef struct {
    const char *path;
    gint64 size, used_at;
} CachedIndex;

static int compare_uses(const void *a, const void *b)
{
    const CachedIndex *left = a, *right = b;
    return (left->used_at > right->used_at) - (left->used_at < right->used_at);
}

/*
 * This needs no lock. A command that has mapped an index keeps it after the unlink, one that comes
 * later makes it again, and the drafts of commands that still merge are not touched.
 */
static void enforce_limit(const char *directory, const char *newest)
{
    g_autoptr(GPtrArray) entries = directory_list(directory);
    g_autoptr(GArray) indexes = g_array_new(FALSE, FALSE, sizeof(CachedIndex));
    gint64 total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        struct stat status;
        if (!g_str_has_suffix(entry, INDEX_SUFFIX) || lstat(entry, &status) < 0)
            continue;
        CachedIndex index = {entry, status.st_size,
                             (gint64)status.st_atim.tv_sec * G_USEC_PER_SEC +
                                 status.st_atim.tv_nsec / 1000};
        total += index.size;
        if (!g_str_equal(path_last_part(entry), path_last_part(newest)))
            g_array_append_val(indexes, index);
    }
    g_array_sort(indexes, compare_uses);
    for (guint i = 0; i < indexes->len && total > CACHE_LIMIT; i++) {
        const CachedIndex *index = &g_array_index(indexes, CachedIndex, i);
        g_autofree char *source = with_suffix(index->path, SOURCE_SUFFIX);
        unlink(index->path);
        unlink(source);
        total -= index->size;
    }
}

void cache_keep(const char *draft, const char *index_path, const char *recording)
{
    g_autofree char *source = with_suffix(index_path, SOURCE_SUFFIX);
    g_autofree char *directory = g_path_get_dirname(index_path);
    if (rename(draft, index_path) < 0)
        return;
    note_use(index_path);
    /* An index that is made again has its link already. */
    if (symlink(recording, source) == 0)
        prune(directory);
    enforce_limit(directory, index_path);
}
