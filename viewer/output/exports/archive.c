/* The format "archive": a recording's files in a tar file that zstd compresses. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "export.h"
#include "redacted-trace.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/timeline/import/symbol-files.h"

#define TOP "recording"
#define AS_IT_IS "To pack it as it is, add --name-others --full-commands."

typedef struct {
    struct archive *archive;
    const Recording *recording;
    RedactedTrace *kernel; /* NULL if that trace is copied as it is */
    GKeyFile *manifest;    /* NULL for another tool's trace */
    gboolean has_failed;
    gsize size; /* of the packets that were counted */
} Packer;

static void begin_file(Packer *packer, const char *name, gsize size)
{
    g_autofree char *path = g_build_filename(TOP, name, NULL);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, path);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_perm(entry, 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, g_get_real_time() / G_USEC_PER_SEC, 0);
    packer->has_failed |= archive_write_header(packer->archive, entry) < ARCHIVE_WARN;
    archive_entry_free(entry);
}

static void write_bytes(Packer *packer, const void *bytes, gsize size)
{
    enum { MOST_AT_ONCE = 1 << 24 };
    for (gsize at = 0; at < size && !packer->has_failed; at += MOST_AT_ONCE)
        packer->has_failed |= archive_write_data(packer->archive, (const char *)bytes + at,
                                                 MIN(size - at, MOST_AT_ONCE)) < 0;
}

static void count_packet(const GByteArray *packet, void *packer)
{
    ((Packer *)packer)->size += packet->len;
}

static void write_packet(const GByteArray *packet, void *packer)
{
    write_bytes(packer, packet->data, packet->len);
}

/* A tar file has each size before the data, so the stream is gone through twice. */
static gboolean add_kernel_stream(Packer *packer, const char *name, const guint8 *bytes, gsize size,
                                  GError **error)
{
    packer->size = 0;
    if (!redacted_trace_copy(packer->kernel, bytes, size, count_packet, packer))
        return fail(error, "%s is damaged, so its names cannot all be found. " AS_IT_IS, name);
    /* The manifest goes on showing what a short copy lacks. */
    guint64 listed = g_key_file_get_uint64(packer->manifest, "files", name, NULL);
    if (listed >= size && size > 0)
        g_key_file_set_uint64(packer->manifest, "files", name, listed - size + packer->size);
    begin_file(packer, name, packer->size);
    return redacted_trace_copy(packer->kernel, bytes, size, write_packet, packer);
}

/* LTTng notes the machine's name. Its metadata is in packets, so the length must stay. */
static void blank_host_name(char *metadata, gsize size)
{
    static const char key[] = "hostname = \"";
    char *name = memmem(metadata, size, key, strlen(key));
    for (name = name ? name + strlen(key) : NULL;
         name && name < metadata + size && g_ascii_isgraph(*name) && *name != '"'; name++)
        *name = 'x';
}

static gboolean add_file(Packer *packer, const char *path, GError **error)
{
    const char *name = path + strlen(packer->recording->directory);
    name += strspn(name, "/");
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    const char *bytes = g_mapped_file_get_contents(file);
    gsize size = g_mapped_file_get_length(file);
    gboolean is_metadata = g_str_equal(path_last_part(path), TRACE_METADATA);
    if (packer->kernel && !is_metadata && g_str_has_prefix(name, RECORDING_KERNEL "/"))
        return add_kernel_stream(packer, name, (const guint8 *)bytes, size, error);
    g_autofree char *copy = packer->kernel && is_metadata ? g_memdup2(bytes, size) : NULL;
    if (copy)
        blank_host_name(copy, size);
    begin_file(packer, name, size);
    write_bytes(packer, copy ? copy : bytes, size);
    return TRUE;
}

/* What a reader needs, and so not the program's output, nor anything that a user has put there. */
static GPtrArray *list_files(const char *directory)
{
    GPtrArray *files = symbol_files_list(directory);
    g_ptr_array_add(files, g_build_filename(directory, RECORDING_PROVIDERS, NULL));
    g_autoptr(GPtrArray) traces = directory_find_traces(directory);
    for (guint i = 0; i < traces->len; i++)
        g_ptr_array_extend_and_steal(files, directory_list(traces->pdata[i]));
    for (guint i = files->len; i-- > 0;)
        if (*path_last_part(files->pdata[i]) == '.' ||
            !g_str_has_prefix(files->pdata[i], directory) ||
            !g_file_test(files->pdata[i], G_FILE_TEST_IS_REGULAR))
            g_ptr_array_remove_index(files, i);
    return files;
}

static void add_manifest(Packer *packer)
{
    const Manifest *manifest = packer->recording->manifest;
    g_key_file_set_string_list(packer->manifest, "recording", "command",
                               (const char *const *)manifest->command,
                               g_strv_length(manifest->command));
    if (manifest->warnings->len > 0)
        g_key_file_set_string_list(packer->manifest, "recording", "warnings",
                                   (const char *const *)manifest->warnings->pdata,
                                   manifest->warnings->len);
    gsize size;
    g_autofree char *text = g_key_file_to_data(packer->manifest, &size, NULL);
    begin_file(packer, RECORDING_MANIFEST, size);
    write_bytes(packer, text, size);
}

static gboolean pack(Packer *packer, const char *path, GError **error)
{
    struct archive *archive = packer->archive;
    archive_write_set_format_pax_restricted(archive);
    archive_write_add_filter_zstd(archive);
    packer->has_failed = archive_write_open_filename(archive, path) != ARCHIVE_OK;
    g_autoptr(GPtrArray) files = list_files(packer->recording->directory);
    for (guint i = 0; i < files->len && !packer->has_failed; i++)
        if (!add_file(packer, files->pdata[i], error))
            return FALSE;
    if (packer->manifest && !packer->has_failed)
        add_manifest(packer);
    return (!packer->has_failed && archive_write_close(archive) == ARCHIVE_OK) ||
           fail(error, "a write failed: %s", g_strerror(archive_errno(archive)));
}

gboolean export_archive_check(const Selection *selection, GError **error)
{
    const Redaction *redaction = selection->redaction;
    const Timeline *timeline = redaction->original;
    for (gsize i = 0; i < timeline->channel_count; i++)
        if (redaction->is_other[timeline->channels[i].thread])
            return fail(error,
                        "the recording has markers of processes that are not the program's, "
                        "which an archive cannot leave out. To keep them, add --name-others.");
    return TRUE;
}

gboolean export_archive(const char *path, const Selection *selection, GError **error)
{
    const Recording *recording = selection->recording;
    Disclosure disclosure = selection->redaction->disclosure;
    g_autofree char *kernel_path = g_build_filename(recording->directory, RECORDING_KERNEL, NULL),
                    *manifest_path =
                        g_build_filename(recording->directory, RECORDING_MANIFEST, NULL);
    g_autoptr(GKeyFile) manifest = recording->manifest ? g_key_file_new() : NULL;
    if (manifest && !g_key_file_load_from_file(manifest, manifest_path, G_KEY_FILE_NONE, error))
        return FALSE;
    /* Without a program of its own, it is exported with all processes. */
    Redaction redaction = *selection->redaction;
    redaction.disclosure.names_others |= !anonymity_knows_program(recording);
    gboolean is_cut =
        recording->is_ours && !(disclosure.names_others && disclosure.has_full_commands);
    if (is_cut && !manifest)
        return fail(error, "without its manifest, the program is not known. " AS_IT_IS);
    g_autoptr(RedactedTrace) kernel =
        is_cut ? redacted_trace_new(kernel_path, &redaction, error) : NULL;
    if (is_cut && !kernel)
        return FALSE;
    Packer packer = {archive_write_new(), recording, kernel, manifest, FALSE, 0};
    gboolean ok = pack(&packer, path, error);
    archive_write_free(packer.archive);
    return ok;
}
