#include "live.h"

#include "viewer/format/error.h"

enum { MOST_KEPT = 4, LEAST_PAUSE = 200 * G_TIME_SPAN_MILLISECOND };

/* An update is followed by this many times its duration without one, to leave the cores to the
 * program. */
enum { REST_FACTOR = 2 };

typedef struct {
    gint64 number;
    Loader *loader;
} Update;

struct Live {
    char *path;
    OpenOptions options;
    GMutex reading; /* held while an update is made; the next two are under it */
    gint64 latest, due;
    GMutex lock;
    GQueue updates;  /* under the lock, the last used first */
    Loader *pending; /* the same: the one that is being read, or NULL */
};

Live *live_new(const char *path, gboolean is_ring, const OpenOptions *options)
{
    Live *live = g_new0(Live, 1);
    live->path = g_strdup(path);
    live->options = *options;
    live->options.load.use_cache = FALSE;
    live->options.load.follower = is_ring ? NULL : follower_new();
    g_mutex_init(&live->reading);
    g_mutex_init(&live->lock);
    return live;
}

static void update_free(void *update)
{
    loader_unref(((Update *)update)->loader);
    g_free(update);
}

void live_free(Live *live)
{
    if (!live)
        return;
    g_queue_clear_full(&live->updates, update_free);
    follower_free(live->options.load.follower);
    g_mutex_clear(&live->reading);
    g_mutex_clear(&live->lock);
    g_free(live->path);
    g_free(live);
}

void live_interrupt(Live *live)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    if (live->pending)
        loader_interrupt(live->pending);
}

static void read_again(Live *live, GError **error)
{
    gint64 start = g_get_monotonic_time();
    g_mutex_lock(&live->lock);
    g_autoptr(Loader) loader = live->pending = loader_start(live->path, &live->options);
    g_mutex_unlock(&live->lock);
    gboolean is_read = loader_get_api(loader, NULL, error) != NULL;
    gint64 end = g_get_monotonic_time();
    /* The first has had to catch up. */
    live->due = end + (live->latest ? MAX((end - start) * REST_FACTOR, LEAST_PAUSE) : 0);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    live->pending = NULL;
    if (is_read)
        g_queue_push_head(&live->updates,
                          g_memdup2(&(Update){++live->latest, loader_ref(loader)}, sizeof(Update)));
    if (live->updates.length > MOST_KEPT)
        update_free(g_queue_pop_tail(&live->updates));
}

void live_advance(Live *live, Json *json)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->reading);
    g_autoptr(GError) failure = NULL;
    gboolean is_ring;
    if (recording_is_running(live->path, &is_ring) && g_get_monotonic_time() >= live->due)
        read_again(live, &failure);
    json_cell(json, "update",
              cell_if(recording_is_running(live->path, &is_ring), cell_integer(live->latest)));
    json_text(json, "problem", failure ? failure->message : NULL);
}

Loader *live_find(Live *live, gint64 number, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&live->lock);
    for (GList *link = live->updates.head; link; link = link->next) {
        if (((Update *)link->data)->number != number)
            continue;
        g_queue_unlink(&live->updates, link);
        g_queue_push_head_link(&live->updates, link);
        return loader_ref(((Update *)link->data)->loader);
    }
    g_set_error_literal(
        error, CV_ERROR, CV_ERROR_NOT_FOUND,
        "Another page has gone on, and this moment was dropped. Resume, or open all so far.");
    return NULL;
}
