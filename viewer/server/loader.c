#include "loader.h"

#include <sys/stat.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

struct Loader {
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
    Loader *loader = data;
    const OpenOptions *options = &loader->options;
    loader->recording = recording_open(loader->path, &options->load, &loader->error);
    if (loader->recording)
        loader->selection = selection_new(loader->recording, options->request, &loader->error);
    if (loader->selection)
        loader->api = api_new(loader->selection, options->source_map);

    g_mutex_lock(&loader->lock);
    loader->has_ended = TRUE;
    g_cond_broadcast(&loader->ended);
    g_mutex_unlock(&loader->lock);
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

Loader *loader_start(const char *path, const OpenOptions *options)
{
    Loader *loader = g_atomic_rc_box_new0(Loader);
    loader->path = g_strdup(path);
    loader->changed_at = manifest_changed_at(path);
    loader->options = *options;
    loader->options.load.progress = &loader->progress;
    g_mutex_init(&loader->lock);
    g_cond_init(&loader->ended);
    loader->thread = g_thread_new("reader", read_recording, loader);
    return loader;
}

void loader_interrupt(Loader *loader)
{
    loader->progress.interruption = TRUE;
}

static void loader_clear(void *data)
{
    Loader *loader = data;
    loader_interrupt(loader);
    g_thread_join(loader->thread);
    api_free(loader->api);
    selection_free(loader->selection);
    recording_free(loader->recording);
    g_clear_error(&loader->error);
    g_mutex_clear(&loader->lock);
    g_cond_clear(&loader->ended);
    g_free(loader->path);
}

Loader *loader_ref(Loader *loader)
{
    return g_atomic_rc_box_acquire(loader);
}

void loader_unref(Loader *loader)
{
    g_atomic_rc_box_release_full(loader, loader_clear);
}

gboolean loader_is_outdated(const Loader *loader)
{
    return manifest_changed_at(loader->path) != loader->changed_at;
}

static gboolean wait_for_end(Loader *loader, gint64 microseconds)
{
    gint64 deadline = g_get_monotonic_time() + microseconds;
    g_mutex_lock(&loader->lock);
    while (!loader->has_ended && g_cond_wait_until(&loader->ended, &loader->lock, deadline))
        continue;
    gboolean has_ended = loader->has_ended;
    g_mutex_unlock(&loader->lock);
    return has_ended;
}

gboolean loader_check(Loader *loader, gint64 microseconds, GError **error)
{
    if (!wait_for_end(loader, microseconds) || loader->api)
        return TRUE;
    g_propagate_error(error, g_error_copy(loader->error));
    return FALSE;
}

Api *loader_get_api(Loader *loader, const Cancellation *cancellation, GError **error)
{
    while (!wait_for_end(loader, 100 * G_TIME_SPAN_MILLISECOND)) {
        if (cancellation_is_requested(cancellation)) {
            fail(error, "the request was cancelled");
            return NULL;
        }
    }
    return loader_check(loader, 0, error) ? loader->api : NULL;
}

void loader_write_status(Loader *loader, Json *json)
{
    /* The short wait spares the page a pause between its polls, and a flash of the progress bar. */
    gboolean has_ended = wait_for_end(loader, 150 * G_TIME_SPAN_MILLISECOND);
    gint64 total = loader->progress.total;
    json_text(json, "state", !has_ended ? "loading" : loader->api ? "ready" : "failed");
    json_integer(json, "read_ns", loader->progress.reached);
    json_cell(json, "duration_ns", cell_if(total > 0, cell_time(total)));
    json_text(json, "error", has_ended && loader->error ? loader->error->message : NULL);
}
