#include "export.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "viewer/format/error.h"

static gboolean write_in_place(const ExportFormat *format, const Selection *selection,
                               const char *path, GError **error)
{
    if (format->write_file)
        return format->write_file(path, selection, error);
    FILE *out = g_str_equal(path, "-") ? fdopen(dup(STDOUT_FILENO), "w") : fopen(path, "we");
    if (!out)
        return fail_errno(error, "cannot open it");
    format->write_stream(out, selection);
    gboolean has_failed = ferror(out);
    return (fclose(out) == 0 && !has_failed) || fail_errno(error, "a write failed");
}

static gboolean write_and_rename(const ExportFormat *format, const Selection *selection,
                                 const char *path, GError **error)
{
    /* A symbolic link stays, and what it points to is replaced. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, "cannot create it");
    close(fd);
    gboolean ok = write_in_place(format, selection, draft, error) &&
                  (rename(draft, target) == 0 || fail_errno(error, "cannot replace it"));
    if (!ok)
        unlink(draft);
    return ok;
}

gboolean export_write(const ExportFormat *format, const Selection *selection, const char *path,
                      GError **error)
{
    gboolean is_special = g_str_equal(path, "-") || (g_file_test(path, G_FILE_TEST_EXISTS) &&
                                                     !g_file_test(path, G_FILE_TEST_IS_REGULAR));
    if (is_special && !format->write_stream)
        return fail_usage(error, "the format %s needs a regular file after -o", format->name);
    if (format->check && !format->check(selection, error))
        return FALSE;
    gboolean ok = (is_special ? write_in_place : write_and_rename)(format, selection, path, error);
    if (!ok)
        g_prefix_error(error, "%s: ", path);
    return ok;
}
