#include "recording-set.h"

#include "live.h"
#include "viewer/format/command.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/server/routes/query.h"

/* One recording. Its last two members are under the set's lock. */
typedef struct {
    char *path;
    Loader *loader; /* of all of it; NULL until that is asked for */
    Live *live;     /* NULL unless it has been seen to run */
} Entry;

struct RecordingSet {
    char *folder; /* NULL for a single recording */
    Entry *only;  /* NULL for a folder */
    OpenOptions options;
    GMutex lock;
    GHashTable *entries; /* under the lock, by name */
};

static void entry_free(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->loader, loader_unref);
    live_free(entry->live);
    g_free(entry->path);
    g_free(entry);
}

static Entry *add_entry(RecordingSet *recording_set, const char *name, const char *path)
{
    Entry *entry = g_new0(Entry, 1);
    entry->path = g_strdup(path);
    g_hash_table_insert(recording_set->entries, g_strdup(name), entry);
    return entry;
}

/* NULL unless it runs. A range in the selection asks for a time that is past. */
static Live *get_live(RecordingSet *recording_set, Entry *entry)
{
    const SelectionRequest *request = recording_set->options.request;
    gboolean is_ring;
    if (!entry->path || request->from || request->to || request->span ||
        !recording_is_running(entry->path, &is_ring))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording_set->lock);
    if (!entry->live)
        entry->live = live_new(entry->path, is_ring, &recording_set->options);
    return entry->live;
}

/* Gives a new reference. */
static Loader *get_loader(RecordingSet *recording_set, Entry *entry)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording_set->lock);
    if (!entry->loader)
        entry->loader = loader_start(entry->path, &recording_set->options);
    return loader_ref(entry->loader);
}

RecordingSet *recording_set_new(const char *path, const OpenOptions *options)
{
    g_autofree char *inner = path ? recording_first_in_folder(path) : NULL;
    g_autofree char *newest = path ? NULL : recording_find_newest(NULL);
    RecordingSet *recording_set = g_new0(RecordingSet, 1);
    recording_set->options = *options;
    g_mutex_init(&recording_set->lock);
    recording_set->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    if (inner)
        recording_set->folder = g_strdup(path);
    else
        recording_set->only = add_entry(recording_set, "", path ? path : newest);
    if (recording_set->only && !get_live(recording_set, recording_set->only))
        loader_unref(get_loader(recording_set, recording_set->only));
    return recording_set;
}

void recording_set_interrupt(RecordingSet *recording_set)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording_set->lock);
    g_autoptr(GList) entries = g_hash_table_get_values(recording_set->entries);
    for (const GList *link = entries; link; link = link->next) {
        const Entry *entry = link->data;
        if (entry->loader)
            loader_interrupt(entry->loader);
        if (entry->live)
            live_interrupt(entry->live);
    }
}

void recording_set_free(RecordingSet *recording_set)
{
    g_hash_table_unref(recording_set->entries);
    g_mutex_clear(&recording_set->lock);
    g_free(recording_set->folder);
    g_free(recording_set);
}

gboolean recording_set_check(RecordingSet *recording_set, gint64 microseconds, GError **error)
{
    g_mutex_lock(&recording_set->lock);
    gboolean is_fixed = recording_set->only && !recording_set->only->live;
    g_mutex_unlock(&recording_set->lock);
    g_autoptr(Loader) loader = is_fixed ? get_loader(recording_set, recording_set->only) : NULL;
    return !loader || loader_check(loader, microseconds, error);
}

static void write_entry(Json *json, const char *path)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(Manifest) manifest = manifest_load(path, &damage);
    g_autofree char *command = manifest ? command_quote(manifest->command) : NULL;
    g_autofree char *escaped = g_uri_escape_string(path_last_part(path), NULL, FALSE);
    g_autofree char *link = g_strconcat("recordings/", escaped, "/", NULL);
    json_open(json, NULL, '{');
    json_text(json, "name", path_last_part(path));
    json_text(json, "link", link);
    json_text(json, "command", damage ? damage->message : command);
    json_text(json, "started", manifest ? manifest->started : NULL);
    g_autoptr(GDateTime) started = manifest && manifest->started
                                       ? g_date_time_new_from_iso8601(manifest->started, NULL)
                                       : NULL;
    json_cell(json, "started_unix",
              started ? cell_integer(g_date_time_to_unix(started)) : cell_unknown());
    json_cell(json, "duration_ns",
              manifest && manifest->duration ? cell_time(manifest->duration) : cell_unknown());
    json_integer(json, "bytes", (gint64)directory_size(path));
    json_close(json, '}');
}

static void write_folder(const RecordingSet *recording_set, Json *json)
{
    g_autoptr(GPtrArray) entries = directory_list(recording_set->folder);
    json_text(json, "state", "folder");
    json_text(json, "directory", recording_set->folder);
    json_open(json, "recordings", '[');
    for (guint i = 0; i < entries->len; i++)
        if (manifest_exists(entries->pdata[i]))
            write_entry(json, entries->pdata[i]);
    json_close(json, ']');
}

/* Answers that are under way keep their references to the old reading. */
static void forget_if_outdated(RecordingSet *recording_set, Entry *entry, gboolean has_grown)
{
    g_autoptr(Loader) outdated = NULL; /* released outside the lock, as that can wait */
    g_mutex_lock(&recording_set->lock);
    if (entry->loader && (recording_set->folder || entry->live) &&
        (has_grown || loader_is_outdated(entry->loader))) {
        outdated = g_steal_pointer(&entry->loader);
        loader_interrupt(outdated);
    }
    g_mutex_unlock(&recording_set->lock);
}

/* The name is looked up among the folder's entries, and so cannot lead out of it. */
static Entry *find_entry(RecordingSet *recording_set, const char *name)
{
    if (!name || !recording_set->folder)
        return name ? NULL : recording_set->only;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording_set->lock);
    Entry *entry = g_hash_table_lookup(recording_set->entries, name);
    g_autoptr(GPtrArray) paths = entry ? NULL : directory_list(recording_set->folder);
    for (guint i = 0; !entry && i < paths->len; i++)
        if (g_str_equal(path_last_part(paths->pdata[i]), name) && manifest_exists(paths->pdata[i]))
            entry = add_entry(recording_set, name, paths->pdata[i]);
    return entry;
}

/*
 * A page asks for the status only as it loads, so its recording does not change under it. With
 * "follow", one that runs is not read. With "again", it is read as far as it has come by now.
 */
static void write_status(RecordingSet *recording_set, Entry *entry, GHashTable *query, Json *json)
{
    gboolean is_running = get_live(recording_set, entry) != NULL;
    json_cell(json, "running", cell_boolean(is_running));
    if (is_running && query_is_set(query, "follow")) {
        json_text(json, "state", "live");
        return;
    }
    forget_if_outdated(recording_set, entry, is_running && query_is_set(query, "again"));
    g_autoptr(Loader) loader = get_loader(recording_set, entry);
    loader_write_status(loader, json);
}

static Live *get_followed(RecordingSet *recording_set, const Entry *entry, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording_set->lock);
    if (!entry->live)
        fail_usage(error, "this recording does not run, so it has no updates");
    return entry->live;
}

/* Of the update that the query names, or else of the whole recording. */
static Loader *choose_loader(RecordingSet *recording_set, Entry *entry, GHashTable *query,
                             GError **error)
{
    gint64 update = 0;
    if (!query_get_integer(query, "update", (Interval){1, G_MAXINT64}, &update, error))
        return NULL;
    if (!update)
        return get_loader(recording_set, entry);
    Live *live = get_followed(recording_set, entry, error);
    return live ? live_find(live, update, error) : NULL;
}

const char *recording_set_answer(RecordingSet *recording_set, const char *name, const char *route,
                                 GHashTable *query, const Cancellation *cancellation, FILE *out,
                                 GError **error)
{
    gboolean is_status = g_str_equal(route, "status"), is_advance = g_str_equal(route, "advance");
    Entry *entry = find_entry(recording_set, name);
    if ((!entry && (name || !is_status)) || (name && is_status && !manifest_exists(entry->path))) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, "there is no such recording");
        return NULL;
    }
    if (!is_status && !is_advance) {
        g_autoptr(Loader) loader = choose_loader(recording_set, entry, query, error);
        Api *api = loader ? loader_get_api(loader, cancellation, error) : NULL;
        return api ? api_answer(api, route, query, cancellation, out, error) : NULL;
    }
    Live *live = entry && is_advance ? get_followed(recording_set, entry, error) : NULL;
    if (is_advance && !live)
        return NULL;
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    if (live)
        live_advance(live, &json);
    else if (entry)
        write_status(recording_set, entry, query, &json);
    else
        write_folder(recording_set, &json);
    json_cell(&json, "in_folder", cell_boolean(name != NULL));
    json_close(&json, '}');
    return "application/json";
}
