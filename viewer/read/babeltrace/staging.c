#include "staging.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/read/files/trace-files.h"

typedef struct {
    const TraceFiles *files;
    GArray *traces;
    Coverage *coverage;
    gboolean is_others_kernel; /* these two are of the trace in hand */
    gboolean is_perfs;
    gboolean has_clock_offset;
    gint64 clock_offset;
} Staging;

static gboolean write_copy(const char *target, const char *data, gsize size, const GArray *patches,
                           GError **error)
{
    if (!g_file_set_contents_full(target, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                  error))
        return FALSE;
    int fd = open(target, O_WRONLY | O_CLOEXEC);
    gboolean ok = fd >= 0;
    for (guint i = 0; ok && i < patches->len; i++) {
        const Patch *patch = &g_array_index(patches, Patch, i);
        ok = pwrite(fd, patch->bytes, patch->width, (off_t)patch->offset) == (ssize_t)patch->width;
    }
    if (!ok)
        fail_errno(error, "cannot write %s", target);
    if (fd >= 0)
        close(fd);
    return ok;
}

static void note_coverage(Staging *staging, const Metadata *metadata, const guint8 *data,
                          gsize whole, gboolean is_cut)
{
    PacketRange range;
    if (!staging->is_others_kernel || !packets_find_range(metadata, data, whole, &range))
        return;
    /* The times of perf's packets are only those of their first and last events. */
    if (staging->is_perfs) {
        range.is_perfs = TRUE;
        range.begin = 0;
        range.end = is_cut ? range.end : END_OF_TIME;
    }
    coverage_add_file(staging->coverage, &range, staging->traces->len, is_cut);
}

/* The direct reader's losses, and the time of the packets that only it can read. */
static void note_own_holes(Coverage *coverage, const Metadata *metadata, const StreamFile *file)
{
    gsize whole = metadata_measure_stream(metadata, file->data, file->size);
    for (guint i = 0; i < file->packets->len; i++) {
        const Packet *packet = &g_array_index(file->packets, Packet, i);
        if (packet->events && (gsize)(packet->events - file->data) > whole) {
            coverage_add_hole(coverage, packet->cpu, i ? packet[-1].end : packet->begin,
                              END_OF_TIME);
            return;
        }
        if (packet->precedes_damage)
            coverage_add_hole(coverage, packet->cpu, packet->end,
                              i + 1 < file->packets->len ? packet[1].begin : END_OF_TIME);
    }
}

static gboolean note_own_coverage(Staging *staging, const Metadata *metadata, const char *trace,
                                  GError **error)
{
    TraceLayout *layout = trace_layout_new(metadata->text, NULL);
    if (!layout)
        return TRUE;
    g_autoptr(GPtrArray) files = trace_files_open_streams(staging->files, trace, layout, error);
    for (guint i = 0; files && i < files->len; i++) {
        const StreamFile *file = files->pdata[i];
        if (file->layout && file->layout->id == STREAM_SCHEDULER)
            note_own_holes(staging->coverage, metadata, file);
    }
    trace_layout_free(layout);
    return files != NULL;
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
        g_ptr_array_add(staging->files->warnings,
                        g_strdup_printf("%s is cut or damaged: its last %" G_GSIZE_FORMAT
                                        " of %" G_GSIZE_FORMAT " bytes are left out.",
                                        trace_files_show(staging->files, path), size - whole,
                                        size));
    if (whole == 0)
        return TRUE;
    note_coverage(staging, metadata, (const guint8 *)data, whole, whole < size);
    g_autoptr(GArray) patches = packets_list_patches(metadata, (const guint8 *)data, whole);
    if (whole < size || patches->len > 0)
        return write_copy(target, data, whole, patches, error);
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
    if (!trace_files_load_metadata(staging->files, trace, &metadata, error))
        return FALSE;
    if (!metadata)
        return TRUE;

    if (trace_files_is_recorders(staging->files, trace, metadata) &&
        !note_own_coverage(staging, metadata, trace, error))
        return FALSE;
    /* Only a clock that counts nanoseconds has an offset here. */
    staging->is_others_kernel = metadata->has_clock_offset &&
                                strstr(metadata->text, "sched_switch\"") &&
                                !strstr(metadata->text, "\"cvviz_start\"");
    staging->is_perfs = strstr(metadata->text, "sched:sched_switch") != NULL;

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
                g_strdup(metadata->was_cut ? trace_files_show(staging->files, trace) : NULL),
                shift_for(staging, metadata)},
            1);
    return TRUE;
}

static void staged_trace_clear(void *trace)
{
    g_free(((StagedTrace *)trace)->path);
    g_free(((StagedTrace *)trace)->cut_name);
}

GArray *staging_prepare(const char *recording, const char *scratch, Coverage *coverage,
                        GPtrArray *warnings, GError **error)
{
    g_autoptr(GArray) traces = g_array_new(FALSE, FALSE, sizeof(StagedTrace));
    g_array_set_clear_func(traces, staged_trace_clear);
    g_auto(TraceFiles) files = trace_files_open(recording, warnings);
    Staging staging = {.files = &files, .traces = traces, .coverage = coverage};
    g_autoptr(GPtrArray) found = directory_find_traces(recording);
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *copy = g_strdup_printf("%s/trace%u", scratch, i);
        if (!stage_trace(&staging, found->pdata[i], copy, error))
            return NULL;
    }
    if (traces->len > 0)
        return g_steal_pointer(&traces);
    trace_files_fail_as_empty(&files, error);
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
