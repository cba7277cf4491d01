#include "export.h"

#include <unistd.h>

#include "draft.h"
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
    g_autoptr(Draft) draft = draft_new(path, error);
    return draft && write_in_place(format, selection, draft_path(draft), error) &&
           draft_commit(draft, error);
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
