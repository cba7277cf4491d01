#include "manifest.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "directory.h"
#include "error.h"

enum { RESERVED_SIZE = 32 << 10 };

static void clear_file(void *file)
{
    g_free(((ManifestFile *)file)->name);
}

Manifest *manifest_new(void)
{
    Manifest *manifest = g_new0(Manifest, 1);
    manifest->exit_status = -1;
    manifest->warnings = g_ptr_array_new_with_free_func(g_free);
    manifest->files = g_array_new(FALSE, FALSE, sizeof(ManifestFile));
    g_array_set_clear_func(manifest->files, clear_file);
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    g_strfreev(manifest->command);
    g_free(manifest->started);
    g_free(manifest->capture);
    g_free(manifest->affinity);
    g_free(manifest->online);
    g_free(manifest->siblings);
    g_free(manifest->failure);
    g_free(manifest->probes);
    g_ptr_array_unref(manifest->warnings);
    g_array_unref(manifest->files);
    g_free(manifest);
}

/* A key file holds UTF-8 alone, and an argument can be any bytes. */
static void set_list(GKeyFile *file, const char *key, char *const *items, guint count)
{
    g_autoptr(GPtrArray) valid = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(valid, g_utf8_make_valid(items[i], -1));
    g_key_file_set_string_list(file, "recording", key, (const char *const *)valid->pdata, count);
}

/* Lists the file `name`, or those below it. No reader needs LTTng's indexes. */
static void set_sizes(GKeyFile *file, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    if (lstat(path, &status) < 0 || g_str_has_suffix(name, "/index"))
        return;
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        g_key_file_set_uint64(file, "files", name, status.st_size);
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; S_ISDIR(status.st_mode) && i < entries->len; i++) {
        g_autofree char *inner = g_build_filename(name, path_last_part(entries->pdata[i]), NULL);
        set_sizes(file, directory, inner);
    }
}

static int open_next(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, RECORDING_NEXT_MANIFEST, NULL);
    return open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, directory_file_mode(directory));
}

void manifest_reserve(const char *directory)
{
    int fd = open_next(directory);
    if (fd < 0)
        return;
    posix_fallocate(fd, 0, RESERVED_SIZE);
    close(fd);
}

/* It writes over the reserved blocks. If they were freed first, another writer could take them. */
static gboolean replace_file(const char *directory, const char *text, GError **error)
{
    g_autofree char *next = g_build_filename(directory, RECORDING_NEXT_MANIFEST, NULL);
    g_autofree char *path = g_build_filename(directory, RECORDING_MANIFEST, NULL);
    int fd = open_next(directory);
    gboolean ok =
        (fd >= 0 && dprintf(fd, "%s", text) >= 0 && ftruncate(fd, (off_t)strlen(text)) == 0 &&
         (!manifest_exists(directory) || fsync(fd) == 0) && rename(next, path) == 0) ||
        fail_errno(error, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    if (!ok)
        unlink(next);
    return ok;
}

gboolean manifest_save(const Manifest *manifest, const char *directory, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_integer(file, "recording", "version", MANIFEST_VERSION);
    g_key_file_set_string(file, "recording", "recorder", "cvviz " PACKAGE_VERSION);
    set_list(file, "command", manifest->command, g_strv_length(manifest->command));
    g_key_file_set_string(file, "recording", "started", manifest->started);
    g_key_file_set_string(file, "recording", "capture", manifest->capture);
    if (manifest->source)
        g_key_file_set_string(file, "recording", "source", manifest->source);
    g_key_file_set_uint64(file, "recording", "buffer_size", manifest->buffer_size);
    g_key_file_set_integer(file, "recording", "frequency", manifest->frequency);
    if (manifest->ring_size)
        g_key_file_set_uint64(file, "recording", "ring_size", manifest->ring_size);
    if (manifest->snapshot)
        g_key_file_set_string(file, "recording", "snapshot", manifest->snapshot);
    g_key_file_set_boolean(file, "recording", "batch", manifest->batch);
    g_key_file_set_boolean(file, "recording", "finished", manifest->finished);
    if (manifest->duration > 0)
        g_key_file_set_int64(file, "recording", "duration_ns", manifest->duration);
    if (manifest->exit_status >= 0)
        g_key_file_set_integer(file, "recording", "exit_status", manifest->exit_status);
    if (manifest->failure)
        g_key_file_set_string(file, "recording", "failure", manifest->failure);
    if (manifest->probes)
        g_key_file_set_string(file, "recording", "probes", manifest->probes);
    set_list(file, "warnings", (char **)manifest->warnings->pdata, manifest->warnings->len);
    static const char *const parts[] = {RECORDING_KERNEL, RECORDING_MARKERS, RECORDING_PROVIDERS};
    for (gsize i = 0; manifest->finished && i < G_N_ELEMENTS(parts); i++)
        set_sizes(file, directory, parts[i]);
    g_key_file_set_integer(file, "machine", "cores", manifest->cores);
    g_key_file_set_string(file, "machine", "affinity", manifest->affinity);
    g_key_file_set_integer(file, "machine", "affinity_count", manifest->affinity_count);
    if (manifest->online)
        g_key_file_set_string(file, "machine", "online", manifest->online);
    g_key_file_set_string(file, "machine", "siblings", manifest->siblings);
    /* This key is written last, so a reader that finds it knows that the file is whole. */
    g_key_file_set_double(file, "machine", "cpu_quota", manifest->cpu_quota);

    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return replace_file(directory, text, error);
}

char *manifest_format_time(gint64 ns)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) then = g_date_time_add(now, ns / 1000 - g_get_monotonic_time());
    return g_date_time_format(then, "%Y-%m-%dT%H:%M:%S%:z");
}

gboolean manifest_exists(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, RECORDING_MANIFEST, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static Manifest *manifest_from(GKeyFile *file)
{
    Manifest *manifest = manifest_new();
    manifest->command = g_key_file_get_string_list(file, "recording", "command", NULL, NULL);
    manifest->started = g_key_file_get_string(file, "recording", "started", NULL);
    manifest->capture = g_key_file_get_string(file, "recording", "capture", NULL);
    g_autofree char *source = g_key_file_get_string(file, "recording", "source", NULL);
    manifest->source = g_intern_string(source);
    manifest->buffer_size = g_key_file_get_uint64(file, "recording", "buffer_size", NULL);
    manifest->ring_size = g_key_file_get_uint64(file, "recording", "ring_size", NULL);
    g_autofree char *snapshot = g_key_file_get_string(file, "recording", "snapshot", NULL);
    manifest->snapshot = g_intern_string(snapshot);
    manifest->finished = g_key_file_get_boolean(file, "recording", "finished", NULL);
    manifest->failure = g_key_file_get_string(file, "recording", "failure", NULL);
    manifest->duration = g_key_file_get_int64(file, "recording", "duration_ns", NULL);
    if (g_key_file_has_key(file, "recording", "exit_status", NULL))
        manifest->exit_status = g_key_file_get_integer(file, "recording", "exit_status", NULL);
    manifest->cores = g_key_file_get_integer(file, "machine", "cores", NULL);
    manifest->affinity = g_key_file_get_string(file, "machine", "affinity", NULL);
    manifest->affinity_count = g_key_file_get_integer(file, "machine", "affinity_count", NULL);
    manifest->online = g_key_file_get_string(file, "machine", "online", NULL);
    manifest->siblings = g_key_file_get_string(file, "machine", "siblings", NULL);
    manifest->frequency = g_key_file_get_integer(file, "recording", "frequency", NULL);
    manifest->probes = g_key_file_get_string(file, "recording", "probes", NULL);
    manifest->batch = g_key_file_get_boolean(file, "recording", "batch", NULL);
    manifest->cpu_quota = g_key_file_get_double(file, "machine", "cpu_quota", NULL);

    g_auto(GStrv) warnings = g_key_file_get_string_list(file, "recording", "warnings", NULL, NULL);
    for (char **warning = warnings; warning && *warning; warning++)
        g_ptr_array_add(manifest->warnings, g_strdup(*warning));

    g_auto(GStrv) names = g_key_file_get_keys(file, "files", NULL, NULL);
    for (char **name = names; name && *name; name++) {
        ManifestFile listed = {g_strdup(*name), g_key_file_get_uint64(file, "files", *name, NULL)};
        g_array_append_val(manifest->files, listed);
    }
    return manifest;
}

static gboolean is_complete(const Manifest *manifest)
{
    return manifest->command && manifest->started && manifest->capture && manifest->affinity &&
           manifest->cores >= 1 && manifest->cores <= G_MAXINT16 && manifest->affinity_count >= 0 &&
           manifest->affinity_count <= G_MAXINT16;
}

Manifest *manifest_load(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, RECORDING_MANIFEST, NULL);
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    /*
     * After a syntax error, the GKeyFile still has the keys before it. So a manifest in a newer
     * syntax is refused for its version, and not as damaged.
     */
    g_autoptr(GKeyFile) file = g_key_file_new();
    gboolean is_whole = g_key_file_load_from_data(file, text, strlen(text), 0, NULL) &&
                        strlen(text) == size && g_str_has_suffix(text, "\n") &&
                        g_key_file_has_key(file, "machine", "cpu_quota", NULL);
    int version = g_key_file_get_integer(file, "recording", "version", NULL);
    if (version > MANIFEST_VERSION) {
        g_set_error(error, CV_ERROR, CV_ERROR_REFUSED,
                    "%s has format version %d, and this cvviz reads up to %d. Use a newer cvviz.",
                    directory, version, MANIFEST_VERSION);
        return NULL;
    }
    g_autoptr(Manifest) manifest = manifest_from(file);
    if (version < 1 || !is_whole || !is_complete(manifest)) {
        fail(error, "%s is cut short or damaged", path);
        return NULL;
    }
    return g_steal_pointer(&manifest);
}

char *manifest_describe_loss(const Manifest *manifest, guint64 count, const char *what)
{
    guint64 size = manifest ? manifest->buffer_size * 4 : 0;
    g_autofree char *remedy =
        size ? g_strdup_printf("--buffer-size %" G_GUINT64_FORMAT "M", MAX(size >> 20, 8))
             : g_strdup("larger buffers");
    return g_strdup_printf("%" G_GUINT64_FORMAT
                           " %s were lost to full buffers. Record again with %s.",
                           count, what, remedy);
}
