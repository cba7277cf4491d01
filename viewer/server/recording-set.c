#include "recording-set.h"

#include "viewer/format/directory.h"
#include "viewer/format/error.h"

struct Shelf {
    char *folder; /* or NULL, and then: */
    Opening *only;
    OpenOptions options;
    GMutex lock;
    GHashTable *openings; /* under the lock, by name */
};

Shelf *shelf_new(const char *path, const OpenOptions *options)
{
    g_autofree char *inner = path ? recording_first_in_folder(path) : NULL;
    Shelf *shelf = g_new0(Shelf, 1);
    shelf->options = *options;
    g_mutex_init(&shelf->lock);
    shelf->openings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)opening_unref);
    if (inner) {
        shelf->folder = g_strdup(path);
    } else {
        shelf->only = opening_start(path, options);
        g_hash_table_insert(shelf->openings, g_strdup(""), shelf->only);
    }
    return shelf;
}

void shelf_interrupt(Shelf *shelf)
{
    g_mutex_lock(&shelf->lock);
    g_autoptr(GList) openings = g_hash_table_get_values(shelf->openings);
    for (const GList *link = openings; link; link = link->next)
        opening_interrupt(link->data);
    g_mutex_unlock(&shelf->lock);
}

void shelf_free(Shelf *shelf)
{
    g_hash_table_unref(shelf->openings);
    g_mutex_clear(&shelf->lock);
    g_free(shelf->folder);
    g_free(shelf);
}

gboolean shelf_check(Shelf *shelf, gint64 microseconds, GError **error)
{
    return !shelf->only || opening_check(shelf->only, microseconds, error);
}

static void write_entry(Json *json, const char *path)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(Manifest) manifest = manifest_load(path, &damage);
    g_autofree char *command = manifest ? manifest_command_line(manifest) : NULL;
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

static void write_folder(const Shelf *shelf, Json *json)
{
    g_autoptr(GPtrArray) entries = directory_list(shelf->folder);
    json_text(json, "state", "folder");
    json_text(json, "directory", shelf->folder);
    json_open(json, "recordings", '[');
    for (guint i = 0; i < entries->len; i++)
        if (manifest_exists(entries->pdata[i]))
            write_entry(json, entries->pdata[i]);
    json_close(json, ']');
}

/* Answers that are under way keep their references to the old reading. */
static void forget_if_outdated(Shelf *shelf, const char *name)
{
    g_autoptr(Opening) outdated = NULL; /* released outside the lock, as that can wait */
    g_mutex_lock(&shelf->lock);
    Opening *opening = g_hash_table_lookup(shelf->openings, name);
    if (opening && opening_is_outdated(opening)) {
        outdated = opening_ref(opening);
        opening_interrupt(outdated);
        g_hash_table_remove(shelf->openings, name);
    }
    g_mutex_unlock(&shelf->lock);
}

/*
 * Gives a new reference. The name is looked up among the folder's entries, and so cannot lead out
 * of it.
 */
static Opening *find_opening(Shelf *shelf, const char *name)
{
    if (!name || !shelf->folder)
        return name || !shelf->only ? NULL : opening_ref(shelf->only);
    g_mutex_lock(&shelf->lock);
    Opening *opening = g_hash_table_lookup(shelf->openings, name);
    g_autoptr(GPtrArray) entries = opening ? NULL : directory_list(shelf->folder);
    for (guint i = 0; !opening && i < entries->len; i++) {
        if (g_str_equal(path_last_part(entries->pdata[i]), name) &&
            manifest_exists(entries->pdata[i])) {
            opening = opening_start(entries->pdata[i], &shelf->options);
            g_hash_table_insert(shelf->openings, g_strdup(name), opening);
        }
    }
    opening = opening ? opening_ref(opening) : NULL;
    g_mutex_unlock(&shelf->lock);
    return opening;
}

const char *shelf_answer(Shelf *shelf, const char *name, const char *route, GHashTable *query,
                         const Cancellation *cancellation, FILE *out, GError **error)
{
    gboolean is_status = g_str_equal(route, "status");
    /* A page asks for the status only as it loads, so its recording does not change under it. */
    if (is_status && name && shelf->folder)
        forget_if_outdated(shelf, name);
    g_autoptr(Opening) opening = find_opening(shelf, name);
    if (!opening && (name || !is_status)) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_NOT_FOUND, "there is no such recording");
        return NULL;
    }
    if (!is_status) {
        Api *api = opening_get_api(opening, cancellation, error);
        return api ? api_answer(api, route, query, cancellation, out, error) : NULL;
    }
    Json json = {.out = out};
    json_open(&json, NULL, '{');
    if (opening)
        opening_write_status(opening, &json);
    else
        write_folder(shelf, &json);
    json_cell(&json, "in_folder", cell_boolean(name != NULL));
    json_close(&json, '}');
    return "application/json";
}
