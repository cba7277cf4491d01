#include "loader.h"

#include <sys/stat.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

struct Opening {
    char *path;
    gint64 changed_at; /* of the manifest, before the reading */
    OpenOptions options;
    Progress progress;
    GThread *thread;

    GMutex lock;
    GCond ended;
    gboolean has_ended; /* under the lock; once it is set, the members below stay as they are */
    Recording *recording;
    Selection *selection;
    Api *api;
    GError *error;
};

static void *read_recording(void *data)
{
    Opening *opening = data;
    const OpenOptions *options = &opening->options;
    opening->recording = recording_open(opening->path, &options->load, &opening->error);
    if (opening->recording)
        opening->selection = selection_new(opening->recording, options->request, &opening->error);
    if (opening->selection)
        opening->api = api_new(opening->selection, options->source_map);

    g_mutex_lock(&opening->lock);
    opening->has_ended = TRUE;
    g_cond_broadcast(&opening->ended);
    g_mutex_unlock(&opening->lock);
    return NULL;
}

/* In nanoseconds, or 0. The recorder writes the manifest when it begins and when it ends. */
static gint64 manifest_changed_at(const char *directory)
{
    g_autofree char *path =
        directory ? g_build_filename(directory, RECORDING_MANIFEST, NULL) : NULL;
    struct stat status;
    if (!path || stat(path, &status) < 0)
        return 0;
    return status.st_ctim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_ctim.tv_nsec;
}

Opening *opening_start(const char *path, const OpenOptions *options)
{
    Opening *opening = g_atomic_rc_box_new0(Opening);
    opening->path = g_strdup(path);
    opening->changed_at = manifest_changed_at(path);
    opening->options = *options;
    opening->options.load.progress = &opening->progress;
    g_mutex_init(&opening->lock);
    g_cond_init(&opening->ended);
    opening->thread = g_thread_new("reader", read_recording, opening);
    return opening;
}

void opening_interrupt(Opening *opening)
{
    opening->progress.interruption = TRUE;
}

static void opening_clear(void *data)
{
    Opening *opening = data;
    opening_interrupt(opening);
    g_thread_join(opening->thread);
    api_free(opening->api);
    selection_free(opening->selection);
    recording_free(opening->recording);
    g_clear_error(&opening->error);
    g_mutex_clear(&opening->lock);
    g_cond_clear(&opening->ended);
    g_free(opening->path);
}

Opening *opening_ref(Opening *opening)
{
    return g_atomic_rc_box_acquire(opening);
}

void opening_unref(Opening *opening)
{
    g_atomic_rc_box_release_full(opening, opening_clear);
}

gboolean opening_is_outdated(const Opening *opening)
{
    return manifest_changed_at(opening->path) != opening->changed_at;
}

static gboolean wait_for_end(Opening *opening, gint64 microseconds)
{
    gint64 deadline = g_get_monotonic_time() + microseconds;
    g_mutex_lock(&opening->lock);
    while (!opening->has_ended && g_cond_wait_until(&opening->ended, &opening->lock, deadline))
        continue;
    gboolean has_ended = opening->has_ended;
    g_mutex_unlock(&opening->lock);
    return has_ended;
}

gboolean opening_check(Opening *opening, gint64 microseconds, GError **error)
{
    if (!wait_for_end(opening, microseconds) || opening->api)
        return TRUE;
    g_propagate_error(error, g_error_copy(opening->error));
    return FALSE;
}

Api *opening_get_api(Opening *opening, const Cancellation *cancellation, GError **error)
{
    while (!wait_for_end(opening, 100 * G_TIME_SPAN_MILLISECOND)) {
        if (cancellation_is_requested(cancellation)) {
            fail(error, "the request was cancelled");
            return NULL;
        }
    }
    return opening_check(opening, 0, error) ? opening->api : NULL;
}

void opening_write_status(Opening *opening, Json *json)
{
    /* The short wait spares the page a pause between its polls, and a flash of the progress bar. */
    gboolean has_ended = wait_for_end(opening, 150 * G_TIME_SPAN_MILLISECOND);
    gint64 total = opening->progress.total;
    json_text(json, "state", !has_ended ? "loading" : opening->api ? "ready" : "failed");
    json_integer(json, "read_ns", opening->progress.reached);
    json_cell(json, "duration_ns", cell_if(total > 0, cell_time(total)));
    json_text(json, "error", has_ended && opening->error ? opening->error->message : NULL);
}
