#include "recording-set.h"

#include "viewer/format/command.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

struct RecordingSet {
    char *folder; /* NULL for a single recording */
    Loader *only; /* NULL for a folder */
    OpenOptions options;
    GMutex lock;
    GHashTable *loaders; /* under the lock, by name */
};

RecordingSet *recording_set_new(const char *path, const OpenOptions *options)
{
    g_autofree char *inner = path ? recording_first_in_folder(path) : NULL;
    RecordingSet *recording_set = g_new0(RecordingSet, 1);
    recording_set->options = *options;
    g_mutex_init(&recording_set->lock);
    recording_set->loaders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)loader_unref);
    if (inner) {
        recording_set->folder = g_strdup(path);
    } else {
        recording_set->only = loader_start(path, options);
        g_hash_table_insert(recording_set->loaders, g_strdup(""), recording_set->only);
    }
    return recording_set;
}

void recording_set_interrupt(RecordingSet *recording_set)
{
    g_mutex_lock(&recording_set->lock);
    g_autoptr(GList) loaders = g_hash_table_get_values(recording_set->loaders);
    for (const GList *link = loaders; link; link = link->next)
        loader_interrupt(link->data);
    g_mutex_unlock(&recording_set->lock);
}

void recording_set_free(RecordingSet *recording_set)
{
    g_hash_table_unref(recording_set->loaders);
    g_mutex_clear(&recording_set->lock);
    g_free(recording_set->folder);
    g_free(recording_set);
}

gboolean recording_set_check(RecordingSet *recording_set, gint64 microseconds, GError **error)
{
    return !recording_set->only || loader_check(recording_set->only, microseconds, error);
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
static void forget_if_outdated(RecordingSet *recording_set, const char *name)
{
    g_autoptr(Loader) outdated = NULL; /* released outside the lock, as that can wait */
    g_mutex_lock(&recording_set->lock);
    Loader *loader = g_hash_table_lookup(recording_set->loaders, name);
    if (loader && loader_is_outdated(loader)) {
        outdated = loader_ref(loader);
        loader_interrupt(outdated);
        g_hash_table_remove(recording_set->loaders, name);
    }
    g_mutex_unlock(&recording_set->lock);
}

/*
 * Gives a new reference. The name is looked up among the folder's entries, and so cannot lead out
 * of it.
 */
static Loader *find_loader(RecordingSet *recording_set, const char *name)
{
    if (!name || !recording_set->folder)
        return name || !recording_set->only ? NULL : loader_ref(recording_set->only);
    g_mutex_lock(&recording_set->lock);
    Loader *loader = g_hash_table_lookup(recording_set->loaders, name);
    g_autoptr(GPtrArray) entries = loader ? NULL : directory_list(recording_set->folder);
    for (guint i = 0; !loader && i < entries->len; i++) {
        if (g_str_equal(path_last_part(entries->pdata[i]), name) &&
            manifest_exists(entries->pdata[i])) {
            loader = loader_start(entries->pdata[i], &recording_set->options);
            g_hash_table_insert(recording_set->loaders, g_strdup(name), loader);
        }
    }
    loader = loader ? loader_ref(loader) : NULL;
    g_mutex_unlock(&recording_set->lock);
    return loader;
}

const char *recording_set_answer(RecordingSet *recording_set, const char *name, const char *route,
                                 GHashTable *query, const Cancellation *cancellation, FILE *out,
                                 GError **error)
{
    gboolean is_status = g_str_equal(route, "status");
    /* A page asks for the status only as it loads, so its recording does not change under it. */
    if (is_status && name && recording_set->folder)
        forget_if_outdated(recording_set, name);
    g_autoptr(Loader) loader = find_loader(recording_set, name);
    if (!loader && (name || !is_status)) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, "there is no such recording");
        return NULL;
    }
    if (!is_status) {
        Api *api = loader_get_api(loader, cancellation, error);
        return api ? api_answer(api, route, query, cancellation, out, error) : NULL;
    }
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    if (loader)
        loader_write_status(loader, &json);
    else
        write_folder(recording_set, &json);
    json_cell(&json, "in_folder", cell_boolean(name != NULL));
    json_close(&json, '}');
    return "application/json";
}
