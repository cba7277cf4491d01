#include "staging.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "metadata.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

typedef struct {
    const char *recording;
    GPtrArray *warnings;
    GArray *traces;
    gboolean has_clock_offset;
    gint64 clock_offset;
} Staging;

static const char *shown(const Staging *staging, const char *path)
{
    path += strlen(staging->recording);
    return *path ? path + strspn(path, "/") : "the trace";
}

static gboolean stage_stream(Staging *staging, const Metadata *metadata, const char *path,
                             const char *target, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    const char *data = g_mapped_file_get_contents(file);
    gsize size = g_mapped_file_get_length(file);
    gsize whole = metadata_measure_stream(metadata, (const guint8 *)data, size);
    if (whole < size)
        g_ptr_array_add(staging->warnings,
                        g_strdup_printf("%s is cut or damaged: its last %" G_GSIZE_FORMAT
                                        " of %" G_GSIZE_FORMAT " bytes are left out.",
                                        shown(staging, path), size - whole, size));
    if (whole == 0)
        return TRUE;
    if (whole < size)
        return g_file_set_contents_full(target, data, (gssize)whole, G_FILE_SET_CONTENTS_NONE, 0600,
                                        error);
    return symlink(path, target) == 0 || fail_errno(error, "cannot create %s", target);
}

static gboolean stage_streams(Staging *staging, const Metadata *metadata, const char *trace,
                              const char *copy, GError **error)
{
    g_autoptr(GPtrArray) files = directory_list(trace);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = g_path_get_basename(files->pdata[i]);
        g_autofree char *target = g_build_filename(copy, name, NULL);
        gboolean is_stream = name[0] != '.' && !g_str_has_prefix(name, TRACE_METADATA) &&
                             g_file_test(files->pdata[i], G_FILE_TEST_IS_REGULAR);
        if (is_stream && !stage_stream(staging, metadata, files->pdata[i], target, error))
            return FALSE;
    }
    return TRUE;
}

static gint64 shift_for(Staging *staging, const Metadata *metadata)
{
    if (metadata->has_clock_offset && !staging->has_clock_offset) {
        staging->has_clock_offset = TRUE;
        staging->clock_offset = metadata->clock_offset;
    }
    return metadata->has_clock_offset ? staging->clock_offset - metadata->clock_offset : 0;
}

static gboolean stage_trace(Staging *staging, const char *trace, const char *copy, GError **error)
{
    g_autofree char *path = g_build_filename(trace, TRACE_METADATA, NULL);
    g_autofree char *data = NULL;
    gsize size;
    if (!g_file_get_contents(path, &data, &size, error))
        return FALSE;
    g_autoptr(GError) damage = NULL;
    g_autoptr(Metadata) metadata = metadata_parse((guint8 *)data, size, &damage);
    if (!metadata) {
        g_ptr_array_add(staging->warnings, g_strdup_printf("All of %s is left out: %s.",
                                                           shown(staging, trace), damage->message));
        return TRUE;
    }
    if (metadata->was_cut)
        g_ptr_array_add(
            staging->warnings,
            g_strdup_printf("%s is cut or damaged: it is read up to its last whole declaration.",
                            shown(staging, path)));

    g_autofree char *target = g_build_filename(copy, TRACE_METADATA, NULL);
    if (mkdir(copy, 0700) < 0)
        return fail_errno(error, "cannot create %s", copy);
    if (!g_file_set_contents_full(target, metadata->text, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                  error) ||
        !stage_streams(staging, metadata, trace, copy, error))
        return FALSE;
    g_autoptr(GPtrArray) staged = directory_list(copy);
    if (staged->len > 1)
        g_array_append_vals(
            staging->traces,
            &(StagedTrace){g_strdup(copy),
                           g_strdup(metadata->was_cut ? shown(staging, trace) : NULL),
                           shift_for(staging, metadata)},
            1);
    return TRUE;
}

static void staged_trace_clear(void *trace)
{
    g_free(((StagedTrace *)trace)->path);
    g_free(((StagedTrace *)trace)->cut_name);
}

GArray *staging_prepare(const char *recording, const char *scratch, GPtrArray *warnings,
                        GError **error)
{
    g_autoptr(GArray) traces = g_array_new(FALSE, FALSE, sizeof(StagedTrace));
    g_array_set_clear_func(traces, staged_trace_clear);
    Staging staging = {.recording = recording, .warnings = warnings, .traces = traces};
    g_autoptr(GPtrArray) found = directory_find_traces(recording);
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *copy = g_strdup_printf("%s/trace%u", scratch, i);
        if (!stage_trace(&staging, found->pdata[i], copy, error))
            return NULL;
    }
    if (traces->len > 0)
        return g_steal_pointer(&traces);
    fail(error, "%s holds no readable trace. %s", recording,
         warnings->len ? (char *)warnings->pdata[0]
                       : "Give a directory that cvviz record or LTTng wrote.");
    return NULL;
}

gboolean staging_drop_cut(GArray *traces, GPtrArray *warnings)
{
    guint before = traces->len;
    for (guint i = before; i-- > 0;) {
        const char *name = g_array_index(traces, StagedTrace, i).cut_name;
        if (!name)
            continue;
        g_ptr_array_add(
            warnings,
            g_strdup_printf("All of %s is left out: too little of its metadata is left.", name));
        g_array_remove_index(traces, i);
    }
    return traces->len < before;
}
