#include "symbolize.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "definitions.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/manifest.h"
#include "viewer/record/destination.h"

#define SYMBOLS_FILE "symbols_0"

static gboolean copy_file(const char *from, const char *to, const struct stat *status,
                          GError **error)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int out =
        in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode | S_IWUSR);
    ssize_t count = out < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(out, in, NULL, G_MAXINT);
    gboolean ok = count == 0 || fail_errno(error, "cannot copy %s", from);
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return ok;
}

static gboolean copy_tree(const char *from, const char *to, const char *except, GError **error)
{
    struct stat status;
    if (g_str_equal(from, except) || stat(from, &status) < 0)
        return TRUE;
    if (!S_ISDIR(status.st_mode))
        return !S_ISREG(status.st_mode) || copy_file(from, to, &status, error);
    if (mkdir(to, 0777) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot make %s", to);
    g_autoptr(GPtrArray) entries = directory_list(from);
    gboolean ok = TRUE;
    for (guint i = 0; ok && i < entries->len; i++) {
        g_autofree char *target = g_build_filename(to, path_last_part(entries->pdata[i]), NULL);
        ok = copy_tree(entries->pdata[i], target, except, error);
    }
    return ok;
}

static gboolean copy_parts(const char *recording, const char *output, const char *except,
                           GError **error)
{
    static const char *const parts[] = {RECORDING_KERNEL, RECORDING_MARKERS, RECORDING_PROVIDERS,
                                        RECORDING_LOG};
    gboolean ok = TRUE;
    for (gsize i = 0; ok && i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *from = g_build_filename(recording, parts[i], NULL);
        g_autofree char *to = g_build_filename(output, parts[i], NULL);
        ok = copy_tree(from, to, except, error);
    }
    return ok;
}

/* The new definitions of each stamp follow its old ones. A cut packet at the end is left out. */
static gboolean rewrite_symbols(const char *path, const char *directory, Definitions *definitions,
                                SymbolizeResult *result, GError **error)
{
    CtfPart part = {NULL, open(path, O_RDONLY | O_CLOEXEC), 0};
    PacketHeader header = {0};
    if (part.fd < 0)
        return fail_errno(error, "cannot read %s", path);
    gboolean has_packet = ctf_part_read_header(&part, 0, &header);
    CtfWriter *writer = ctf_writer_extend(directory, &header);
    CtfStream *stream = ctf_writer_add_stream(writer, STREAM_SYMBOLS, "symbols", 0);
    for (guint64 at = 0; has_packet && ctf_stream_copy_packet(stream, &part, at, &header);) {
        guint64 stamp = header.timestamp_end;
        at += header.packet_size / 8;
        has_packet = ctf_part_read_header(&part, at, &header);
        if (!has_packet || header.timestamp_end != stamp)
            definitions_improve(definitions, (gint64)stamp, stream, result);
    }
    close(part.fd);
    ctf_writer_flush(writer);
    const GError *failure = ctf_writer_failure(writer);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    ctf_writer_free(writer);
    return failure == NULL;
}

static gboolean lies_within(const char *path, const char *directory)
{
    g_autofree char *real = realpath(path, NULL), *outer = realpath(directory, NULL);
    return real && outer && g_str_has_prefix(real, outer) && real[strlen(outer)] == '/';
}

/* The copy's manifest has the sizes of its own files, and so would hide that one is incomplete. */
static gboolean check_files(const char *recording, const Manifest *manifest, GError **error)
{
    for (guint i = 0; i < manifest->files->len; i++) {
        const ManifestFile *file = &g_array_index(manifest->files, ManifestFile, i);
        g_autofree char *path = g_build_filename(recording, file->name, NULL);
        struct stat status;
        if (stat(path, &status) < 0 || (guint64)status.st_size < file->size)
            return fail(error,
                        "%s is missing or cut short. If the recording is a copy, copy it again.",
                        path);
    }
    return TRUE;
}

gboolean symbolize(const char *recording, const char *output, const SymbolSearch *search,
                   SymbolizeResult *result, GError **error)
{
    *result = (SymbolizeResult){0, g_ptr_array_new_with_free_func(g_free)};
    if (!manifest_exists(recording))
        return fail(error,
                    "%s is not a recording of cvviz. Another tool's trace is named each time "
                    "that it is read.",
                    recording);
    g_autoptr(Manifest) manifest = manifest_load(recording, error);
    g_autofree char *symbols = g_build_filename(recording, RECORDING_KERNEL, SYMBOLS_FILE, NULL);
    if (!manifest || !check_files(recording, manifest, error))
        return FALSE;
    if (!g_file_test(symbols, G_FILE_TEST_IS_REGULAR))
        return fail(error,
                    "%s has no stacks, or is a ring that has not been stopped. For a ring, "
                    "use a cvviz snapshot of it.",
                    recording);
    g_autoptr(Definitions) definitions = definitions_read(recording, search, error);
    Destination *destination = definitions ? destination_claim(output, "", error) : NULL;
    if (!destination)
        return FALSE;
    gboolean ok = (!lies_within(destination->path, recording) ||
                   fail(error, "%s is within the recording. Choose another directory.", output)) &&
                  copy_parts(recording, destination->path, symbols, error) &&
                  rewrite_symbols(symbols, destination->kernel, definitions, result, error) &&
                  manifest_save(manifest, destination->path, error);
    if (!ok)
        destination_discard(destination);
    destination_free(destination);
    return ok;
}

void symbolize_result_clear(SymbolizeResult *result)
{
    g_clear_pointer(&result->missing, g_ptr_array_unref);
}
