#include "staging.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace-files.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

typedef struct {
    TraceFiles files;
    GArray *traces;
    gboolean has_clock_offset;
    gint64 clock_offset;
} Staging;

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
        g_ptr_array_add(staging->files.warnings,
                        g_strdup_printf("%s is cut or damaged: its last %" G_GSIZE_FORMAT
                                        " of %" G_GSIZE_FORMAT " bytes are left out.",
                                        trace_files_show(&staging->files, path), size - whole,
                                        size));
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
    g_autoptr(GPtrArray) files = trace_files_list_streams(trace);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *target = g_build_filename(copy, path_last_part(files->pdata[i]), NULL);
        if (!stage_stream(staging, metadata, files->pdata[i], target, error))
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
    g_autoptr(Metadata) metadata = NULL;
    if (!trace_files_load_metadata(&staging->files, trace, &metadata, error))
        return FALSE;
    if (!metadata)
        return TRUE;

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
            &(StagedTrace){
                g_strdup(copy),
                g_strdup(metadata->was_cut ? trace_files_show(&staging->files, trace) : NULL),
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
    Staging staging = {.files = {recording, warnings}, .traces = traces};
    g_autoptr(GPtrArray) found = directory_find_traces(recording);
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *copy = g_strdup_printf("%s/trace%u", scratch, i);
        if (!stage_trace(&staging, found->pdata[i], copy, error))
            return NULL;
    }
    if (traces->len > 0)
        return g_steal_pointer(&traces);
    trace_files_fail_as_empty(&staging.files, error);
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
