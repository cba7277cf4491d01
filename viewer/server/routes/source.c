/*
 * The routes "source" and "place". A recording may come from someone else and can name any path, so
 * a file is served only if a frame names it and the path, with its links resolved, is a source
 * file's.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "query.h"
#include "request.h"
#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

enum { MAX_MEBIBYTES = 16 };

/* 0 if no frame names it. */
static Text find_file(const Timeline *timeline, const char *path)
{
    for (gsize i = 0; *path && i < timeline->frame_count; i++)
        if (g_str_equal(timeline_text(timeline, timeline->frames[i].file), path))
            return timeline->frames[i].file;
    return 0;
}

/* The files that a text can mean which ends as a place does: "function (file.c:12)". */
static GPtrArray *find_files_of_place(const Timeline *timeline, const char *text)
{
    GPtrArray *files = g_ptr_array_new();
    for (const Frame *frame = timeline->frames; frame < timeline->frames + timeline->frame_count;
         frame++) {
        const char *file = timeline_text(timeline, frame->file);
        if (!frame->line || !strstr(text, path_last_part(file)))
            continue;
        g_autofree char *place = frame_describe(timeline, frame);
        if (g_str_has_suffix(text, place) && !g_ptr_array_find(files, file, NULL))
            g_ptr_array_add(files, (void *)file);
    }
    return files;
}

gboolean route_place(Request *request, G_GNUC_UNUSED GError **error)
{
    const char *text = query_get_text(request->query, "text");
    g_autoptr(GPtrArray) files = find_files_of_place(request->selection.timeline, text ? text : "");
    json_texts(&request->json, NULL, (const char *const *)files->pdata, files->len);
    return TRUE;
}

/* A stack counts once for each line that it goes through. */
static void add_to_lines(const Timeline *timeline, Text file, const TallyEntry *stack, Tally *lines)
{
    for (guint32 node = stack->key.parts[0]; node; node = timeline->nodes[node].caller) {
        const Frame *frame = timeline_frame(timeline, node);
        TallyEntry *line =
            frame->file == file && frame->line ? tally_get(lines, (TallyKey){{frame->line}}) : NULL;
        if (!line || line->most == stack->key.parts[0])
            continue;
        line->most = stack->key.parts[0];
        line->count += stack->count;
        line->total += stack->total;
    }
}

/* Each is [line, samples, nanoseconds of waiting]. */
static void write_lines(Request *request, Text file)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) stacks = tally_new(), lines = tally_new();
    for (const Sample *sample =
             timeline->samples + timeline_find_sample(timeline, selection->range.from);
         sample < timeline->samples + timeline->sample_count && sample->time <= selection->range.to;
         sample++)
        if (selection_has_sample(selection, sample))
            tally_get(stacks, (TallyKey){{sample->stack}})->count++;
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);)
        if (state_is_wait(walk.segment->state))
            tally_get(stacks, (TallyKey){{walk.segment->stack}})->total +=
                walk.time.to - walk.time.from;
    for (guint i = 0; i < stacks->entries->len; i++)
        add_to_lines(timeline, file, tally_entry(stacks, i), lines);
    json_open(&request->json, "lines", '[');
    for (guint i = 0; i < lines->entries->len; i++) {
        const TallyEntry *line = tally_entry(lines, i);
        json_integers(&request->json, NULL,
                      (gint64[]){line->key.parts[0], line->count, line->total}, 3);
    }
    json_close(&request->json, ']');
}

static gboolean is_source_name(const char *path)
{
    static const char *const endings[] = {
        "c",   "h",    "cc",  "cp",  "cpp", "cxx", "c++",   "cppm", "ixx", "hh", "hpp",
        "hxx", "h++",  "inc", "inl", "ipp", "tcc", "tpp",   "cu",   "cuh", "m",  "mm",
        "s",   "asm",  "rs",  "go",  "zig", "d",   "swift", "adb",  "ads", "f",  "for",
        "f77", "f90",  "f95", "f03", "f08", "pas", "nim",   "pyx",  "ml",  "hs", "y",
        "l",   "vala", "py",  "js",  "mjs", "cjs", "ts",    "java", NULL};
    const char *dot = strrchr(path_last_part(path), '.');
    /* The C++ library's headers have no ending. */
    if (!dot)
        return strstr(path, "/include/c++/") != NULL;
    g_autofree char *ending = g_ascii_strdown(dot + 1, -1);
    return g_strv_contains(endings, ending);
}

/* The longest OLD that is whole leading directories of the path wins. */
static char *map_path(char *const *map, const char *path)
{
    const char *new = NULL;
    gsize longest = 0;
    for (; map && *map; map++) {
        gsize length = strcspn(*map, "=");
        const char *replacement = *map + length + 1;
        while (length > 0 && (*map)[length - 1] == '/')
            length--;
        if (strncmp(path, *map, length) == 0 && path[length] == '/' && length >= longest) {
            new = replacement;
            longest = length;
        }
    }
    return new ? g_build_filename(new, path + longest, NULL) : g_strdup(path);
}

/* Sources are read as UTF-8, as compilers do by default. Any other byte becomes U+FFFD. */
static char *read_source(const char *path, struct stat *status, GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    if (!resolved) {
        fail(error,
             "Cannot open %s: %s. If the source is elsewhere, run cvviz view with --source-map "
             "OLD=NEW.",
             path, g_strerror(errno));
        return NULL;
    }
    if (!is_source_name(resolved) || stat(resolved, status) < 0 || !S_ISREG(status->st_mode)) {
        fail(error, "%s is not a source file, and so is not shown.", path);
        return NULL;
    }
    if (status->st_size > MAX_MEBIBYTES << 20) {
        fail(error, "%s is larger than %d MiB. Open it in an editor.", path, MAX_MEBIBYTES);
        return NULL;
    }
    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(resolved, &bytes, &size, error))
        return NULL;
    if (strlen(bytes) != size) {
        fail(error,
             "%s has NUL bytes, and so is not UTF-8 text. If it is UTF-16, convert it with iconv.",
             path);
        return NULL;
    }
    return g_utf8_make_valid(bytes, -1);
}

static gboolean is_newer(const struct stat *status, const Manifest *manifest)
{
    g_autoptr(GDateTime) started = manifest && manifest->started
                                       ? g_date_time_new_from_iso8601(manifest->started, NULL)
                                       : NULL;
    return started && status->st_mtime > g_date_time_to_unix(started);
}

gboolean route_source(Request *request, GError **error)
{
    const char *file = g_hash_table_lookup(request->query, "file");
    Text known = file ? find_file(request->selection.timeline, file) : 0;
    if (!known) {
        g_set_error_literal(error, CV_ERROR, CV_ERROR_REFUSED,
                            "no stack of the recording names this file");
        return FALSE;
    }
    g_autofree char *path = map_path(request->source_map, file);
    g_autoptr(GError) problem = NULL;
    struct stat status;
    g_autofree char *text = read_source(path, &status, &problem);

    Json *json = &request->json;
    json_open(json, NULL, '{');
    json_text(json, "path", path);
    json_text(json, "text", text);
    json_text(json, "problem", problem ? problem->message : NULL);
    json_cell(json, "newer",
              cell_boolean(text && is_newer(&status, request->selection.recording->manifest)));
    write_lines(request, known);
    json_close(json, '}');
    return TRUE;
}
