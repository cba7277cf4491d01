#include "unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/manifest.h"

/* A small file must not be able to fill the disk. Real recordings pack by a factor of 3 to 30. */
enum { MOST_ENTRIES = 100000, MOST_DEPTH = 11, MOST_FACTOR = 1000, LEAST_LIMIT = 256 << 20 };

#define UNPACK_BY_HAND "If you trust it, unpack it yourself, and name the directory."

typedef struct {
    struct archive *archive;
    const char *directory;
    const Progress *progress;
    guint64 limit, room, size; /* in bytes: by the archive's size, on the disk, and so far */
} Unpacker;

static gboolean fail_as_damaged(const Unpacker *unpacker, GError **error)
{
    const char *cause = archive_error_string(unpacker->archive);
    return fail(error, "it is cut short or damaged (%s). Copy it again.",
                cause ? cause : "no cause given");
}

/* Sets `*path`, unless the entry is no part of a recording, as what macOS adds is not. */
static gboolean place_entry(const Unpacker *unpacker, const char *name, char **path, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name ? name : "", "/", -1);
    g_autoptr(GString) place = g_string_new(unpacker->directory);
    int depth = 0;
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, ".."))
            return fail(error, "its entry %s would lie outside it", name);
        if (!**part || g_str_equal(*part, "."))
            continue;
        if (g_str_has_prefix(*part, "._") || g_str_equal(*part, "__MACOSX"))
            return TRUE;
        g_string_append_printf(place, "/%s", *part);
        depth++;
    }
    if (depth > MOST_DEPTH)
        return fail(error, "it has over %d levels of directories. " UNPACK_BY_HAND, MOST_DEPTH);
    *path = depth > 0 ? g_string_free(g_steal_pointer(&place), FALSE) : NULL;
    return TRUE;
}

static gboolean check_size(const Unpacker *unpacker, guint64 more, GError **error)
{
    if (more > unpacker->limit - unpacker->size)
        return fail(error, "it unpacks to over %d times its size. " UNPACK_BY_HAND, MOST_FACTOR);
    return unpacker->size + more <= unpacker->room ||
           fail(error, "%s has no room for it. Set TMPDIR to a directory that has.",
                g_get_tmp_dir());
}

static gboolean copy_data(Unpacker *unpacker, FILE *out, GError **error)
{
    enum { BLOCK_SIZE = 1 << 18 };
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    for (la_ssize_t size; (size = archive_read_data(unpacker->archive, block, BLOCK_SIZE)) != 0;) {
        if (size < 0)
            return fail_as_damaged(unpacker, error);
        if (unpacker->progress->interruption)
            return fail(error, "the reading was interrupted");
        if (!check_size(unpacker, size, error))
            return FALSE;
        unpacker->size += size;
        if (fwrite(block, 1, size, out) != (gsize)size || fflush(out) != 0)
            return fail_errno(error, "cannot unpack it in %s (set TMPDIR)", g_get_tmp_dir());
    }
    return TRUE;
}

static gboolean unpack_entry(Unpacker *unpacker, struct archive_entry *entry, GError **error)
{
    const char *name = archive_entry_pathname(entry), *twin_name = archive_entry_hardlink(entry);
    g_autofree char *path = NULL, *twin = NULL;
    if (archive_entry_is_encrypted(entry))
        return fail(error, "it is encrypted. Unpack it yourself, and name the directory.");
    if (!place_entry(unpacker, name, &path, error) ||
        !place_entry(unpacker, twin_name, &twin, error) ||
        !check_size(unpacker, archive_entry_size(entry), error))
        return FALSE;
    if (!path || (!twin && archive_entry_filetype(entry) != AE_IFREG))
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    unlink(path);
    if (twin)
        return link(twin, path) == 0 || fail_errno(error, "cannot unpack %s", name);
    FILE *out = fopen(path, "wxe");
    if (!out)
        return fail_errno(error, "cannot unpack %s", name);
    gboolean ok = copy_data(unpacker, out, error);
    fclose(out);
    return ok;
}

static gboolean unpack_all(Unpacker *unpacker, const char *path, GError **error)
{
    struct archive *archive = unpacker->archive;
    /* All filters together would include some that run other programs. */
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (archive_read_open_filename(archive, path, 1 << 16) != ARCHIVE_OK)
        return fail(
            error,
            "it is neither a recording's directory, nor a whole .cvviz, tar or zip file of one");
    struct archive_entry *entry;
    for (int count = 0, status;
         (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_as_damaged(unpacker, error);
        if (++count > MOST_ENTRIES)
            return fail(error, "it has over %d entries. " UNPACK_BY_HAND, MOST_ENTRIES);
        if (!unpack_entry(unpacker, entry, error))
            return FALSE;
    }
    return TRUE;
}

static void find_recordings(const char *directory, GPtrArray *found)
{
    if (manifest_exists(directory)) {
        g_ptr_array_add(found, g_strdup(directory));
        return;
    }
    g_autoptr(GPtrArray) entries = directory_list(directory);
    for (guint i = 0; i < entries->len; i++)
        find_recordings(entries->pdata[i], found);
}

/*
 * Another tool's trace has no manifest: it is the first directory that holds more than one thing.
 */
static char *find_root(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    find_recordings(directory, found);
    if (found->len > 1) {
        fail(error, "it holds %u recordings. Unpack it, and name one of them, or their folder.",
             found->len);
        return NULL;
    }
    if (found->len == 1)
        return g_strdup(found->pdata[0]);
    g_autoptr(GPtrArray) entries = directory_list(directory);
    return entries->len == 1 && g_file_test(entries->pdata[0], G_FILE_TEST_IS_DIR)
               ? find_root(entries->pdata[0], error)
               : g_strdup(directory);
}

char *unpack_recording(const char *path, const char *directory, const Progress *progress,
                       GError **error)
{
    struct stat status;
    struct statvfs disk;
    if (access(path, R_OK) < 0 || stat(path, &status) < 0 || statvfs(directory, &disk) < 0) {
        fail_errno(error, "cannot open the recording %s", path);
        return NULL;
    }
    Unpacker unpacker = {archive_read_new(),
                         directory,
                         progress,
                         MAX((guint64)status.st_size * MOST_FACTOR, LEAST_LIMIT),
                         disk.f_blocks ? (guint64)disk.f_bavail * disk.f_frsize : G_MAXUINT64,
                         0};
    /* libarchive converts the entries' names to the locale's encoding, which may lack their
     * letters. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(unicode);
    char *root = unpack_all(&unpacker, path, error) ? find_root(directory, error) : NULL;
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    archive_read_free(unpacker.archive);
    if (!root)
        g_prefix_error(error, "cannot open the recording %s: ", path);
    return root;
}
