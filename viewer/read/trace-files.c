#include "trace-files.h"

#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

const char *trace_files_show(const TraceFiles *files, const char *path)
{
    path += strlen(files->recording);
    return *path ? path + strspn(path, "/") : "the trace";
}

gboolean trace_files_load_metadata(const TraceFiles *files, const char *trace, Metadata **metadata,
                                   GError **error)
{
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL);
    g_autofree char *data = NULL;
    gsize size;
    if (!g_file_get_contents(path, &data, &size, error))
        return FALSE;
    g_autoptr(GError) damage = NULL;
    *metadata = metadata_parse((guint8 *)data, size, &damage);
    if (!*metadata)
        g_ptr_array_add(files->warnings,
                        g_strdup_printf("All of %s is left out: %s.",
                                        trace_files_show(files, trace), damage->message));
    else if ((*metadata)->was_cut)
        g_ptr_array_add(
            files->warnings,
            g_strdup_printf("%s is cut or damaged: it is read up to its last whole declaration.",
                            trace_files_show(files, path)));
    return TRUE;
}

GPtrArray *trace_files_list_streams(const char *trace)
{
    g_autoptr(GPtrArray) paths = directory_list(trace);
    GPtrArray *streams = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++) {
        const char *name = path_last_part(paths->pdata[i]);
        if (name[0] != '.' && !g_str_has_prefix(name, TRACE_METADATA) &&
            g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(streams, g_steal_pointer(&paths->pdata[i]));
    }
    return streams;
}

gboolean trace_files_fail_as_empty(const TraceFiles *files, GError **error)
{
    return fail(error, "%s holds no readable trace. %s", files->recording,
                files->warnings->len ? (char *)files->warnings->pdata[0]
                                     : "Give a directory that cvviz record or LTTng wrote.");
}
