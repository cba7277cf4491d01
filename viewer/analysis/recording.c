#include "recording.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcvmarkers/providers/keywords.h"
#include "unpack.h"
#include "viewer/format/command.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"
#include "viewer/timeline/index/string-pool.h"

enum { MOST_NAMED_FILES = 10 };

char *recording_find_newest(GError **error)
{
    g_autoptr(GPtrArray) entries = directory_list(".");
    const char *newest = NULL;
    gint64 newest_time = G_MININT64;
    for (guint i = 0; i < entries->len; i++) {
        const char *name = (char *)entries->pdata[i] + strlen("./");
        g_autofree char *manifest = g_build_filename(name, RECORDING_MANIFEST, NULL);
        struct stat status;
        if (!g_str_has_prefix(name, RECORDING_NAME_PREFIX) || stat(manifest, &status) < 0)
            continue;
        gint64 time =
            (gint64)status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
        if (time >= newest_time) {
            newest = name;
            newest_time = time;
        }
    }
    if (!newest)
        fail(error, "there is no recording here. Name its directory, or make one with: cvviz "
                    "record -- PROGRAM");
    return g_strdup(newest);
}

char *recording_first_in_folder(const char *path)
{
    g_autoptr(GPtrArray) entries = directory_list(path);
    for (guint i = 0; !manifest_exists(path) && i < entries->len; i++)
        if (manifest_exists(entries->pdata[i]))
            return g_strdup(entries->pdata[i]);
    return NULL;
}

static gboolean has_recorders_trace(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, RECORDING_KERNEL, TRACE_METADATA, NULL);
    g_autofree char *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "tracer_name = \"cvviz\"");
}

static gboolean load_manifest(Recording *recording, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (manifest_exists(recording->directory))
        recording->manifest = manifest_load(recording->directory, &cause);
    if (cause && !g_error_matches(cause, CV_ERROR, CV_ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    recording->is_ours = cause || recording->manifest || has_recorders_trace(recording->directory);
    if (recording->is_ours && !recording->manifest)
        g_ptr_array_add(recording->warnings,
                        g_strdup_printf(RECORDING_MANIFEST
                                        " is %s, so the traces are read as imported ones: "
                                        "the command, the allowed cores and the recorder's "
                                        "warnings are not known.",
                                        cause ? "cut short or damaged" : "missing"));
    return TRUE;
}

/* NULL if the file is all there. */
static char *describe_shortfall(const char *directory, const ManifestFile *file)
{
    g_autofree char *path = g_build_filename(directory, file->name, NULL);
    struct stat status;
    if (stat(path, &status) < 0)
        return g_strdup_printf("%s is missing", file->name);
    if (status.st_size == 0)
        return g_strdup_printf("%s is empty", file->name);
    if ((guint64)status.st_size >= file->size)
        return NULL;
    return g_strdup_printf("%s has %" G_GUINT64_FORMAT " of its %" G_GUINT64_FORMAT " bytes",
                           file->name, (guint64)status.st_size, file->size);
}

static void warn_of_shortfalls(Recording *recording)
{
    const GArray *files = recording->manifest->files;
    g_autoptr(GString) list = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *shortfall =
            describe_shortfall(recording->directory, &g_array_index(files, ManifestFile, i));
        if (shortfall && count++ < MOST_NAMED_FILES)
            g_string_append_printf(list, "%s%s", list->len ? "; " : "", shortfall);
    }
    if (count > MOST_NAMED_FILES)
        g_string_append_printf(list, "; and %u more", count - MOST_NAMED_FILES);
    if (count > 0)
        g_ptr_array_add(recording->warnings,
                        g_strdup_printf("The recording is incomplete: %s. If it is a copy, copy "
                                        "it again.",
                                        list->str));
}

static gboolean load_description(Recording *recording, GError **error)
{
    g_autofree char *inner = recording_first_in_folder(recording->directory);
    if (inner)
        return fail(error, "%s is not a recording, but holds one. Name it, as in %s",
                    recording->path, inner);
    if (!load_manifest(recording, error))
        return FALSE;
    if (!recording->manifest)
        return TRUE;
    warn_of_shortfalls(recording);

    g_autofree char *path = g_build_filename(recording->directory, RECORDING_PROVIDERS, NULL);
    g_autoptr(GError) damage = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        recording->providers = provider_file_load(path, NULL, &damage);
    if (damage)
        g_ptr_array_add(recording->warnings,
                        g_strdup_printf("Providers keep their own names: %s", damage->message));
    return TRUE;
}

static void warn_of_loss(Recording *recording, LossKind kind, const char *what, const char *effect)
{
    const Facts *facts = recording->timeline->facts;
    guint64 count = facts->lost[kind] - facts->uncounted[kind];
    if (facts->uncounted[kind] > 0)
        g_ptr_array_add(recording->warnings,
                        g_strdup_printf("An unknown number of %s were lost, since packets of the "
                                        "trace are missing or damaged.%s",
                                        what, count ? "" : effect));
    if (count == 0)
        return;
    g_autofree char *loss = manifest_describe_loss(recording->manifest, count, what);
    g_ptr_array_add(recording->warnings, g_strconcat(loss, effect, NULL));
}

static void warn_of_overwriting(Recording *recording)
{
    const Facts *facts = recording->timeline->facts;
    const Manifest *manifest = recording->manifest;
    g_autofree char *from = units_format_time(facts->markers_from);
    if (facts->markers_from > 0)
        g_ptr_array_add(recording->warnings,
                        g_strdup_printf("The ring has overwritten the markers before %s. To keep "
                                        "them longer, raise --ring, or filter with --providers.",
                                        from));
    if (manifest && manifest->ring_size && !manifest->finished)
        g_ptr_array_add(recording->warnings,
                        g_strdup("It is not known how far back the ring's markers are complete. A "
                                 "span that shows as open may have lost its leave."));
}

static void collect_warnings(Recording *recording, gboolean is_followed)
{
    const Timeline *timeline = recording->timeline;
    const Manifest *manifest = recording->manifest;
    GPtrArray *warnings = recording->warnings;
    for (guint i = 0; manifest && i < manifest->warnings->len; i++)
        g_ptr_array_add(warnings, g_strdup(manifest->warnings->pdata[i]));
    if (manifest && manifest->failure)
        g_ptr_array_add(warnings, g_strdup(manifest->failure));
    else if (manifest && !manifest->finished && !is_followed)
        g_ptr_array_add(warnings,
                        g_strdup("The recording was not finished: its recorder still runs, or was "
                                 "stopped. Its last second may be missing."));
    if (!manifest && !timeline->facts->has_scheduler)
        g_ptr_array_add(warnings, g_strdup("The trace has no scheduler events, so thread states "
                                           "are unknown. cvviz record captures them."));
    for (gsize i = 0; i < timeline->warning_count; i++)
        g_ptr_array_add(warnings, g_strdup(timeline_text(timeline, timeline->warnings[i])));
    if (timeline->strings_size > STRING_POOL_LIMIT)
        g_ptr_array_add(warnings,
                        g_strdup("The recording has over 4 GiB of distinct texts and names, and "
                                 "later ones read as " STRING_POOL_NOTE
                                 ". Record for a shorter time, or filter with --providers."));

    warn_of_loss(recording, LOSS_SCHEDULER, "scheduler events",
                 " The time that they cover shows as unknown.");
    warn_of_loss(recording, LOSS_MARKERS, "marker events",
                 " A span that lost its leave shows as open.");
    warn_of_loss(recording, LOSS_STACKS, "stacks", " Such a wait has no place in the code.");
    warn_of_loss(recording, LOSS_OTHER, "other events", "");
    warn_of_overwriting(recording);
    if (timeline->facts->stray_leaves && !is_followed)
        g_ptr_array_add(
            warnings,
            g_strdup_printf("Leaves without a span, which are not shown: %" G_GUINT64_FORMAT
                            ". Their span was left twice, or its enter was not recorded.",
                            timeline->facts->stray_leaves));
    if (!is_followed)
        recording_warn_of_unmatched(recording, recording->providers, warnings);
}

static void explain_failure(const Recording *recording, GError **error)
{
    const Manifest *manifest = recording->manifest;
    if (manifest && manifest->failure)
        g_prefix_error(error, "%s ", manifest->failure);
    else if (manifest && manifest->ring_size && !manifest->finished)
        g_prefix_error(error, "if this ring still turns, read a cvviz snapshot of it: ");
    for (guint i = recording->warnings->len; i-- > 0;)
        g_prefix_error(error, "%s ", (char *)recording->warnings->pdata[i]);
}

gboolean recording_is_running(const char *path, gboolean *is_ring)
{
    g_autoptr(Manifest) manifest = directory_is_running(path) ? manifest_load(path, NULL) : NULL;
    *is_ring = manifest && manifest->ring_size > 0;
    return manifest && !manifest->finished && !manifest->failure;
}

static void remove_scratch(Recording *recording)
{
    if (recording->scratch)
        directory_remove(recording->scratch);
    g_clear_pointer(&recording->scratch, g_free);
}

/* An archive is read from what it unpacks to, and a ring that turns from a snapshot. */
static gboolean find_directory(Recording *recording, const LoadOptions *options, GError **error)
{
    const char *path = recording->path;
    gboolean is_archive = g_file_test(path, G_FILE_TEST_IS_REGULAR), is_ring = FALSE;
    if (is_archive || (options->copy_ring && recording_is_running(path, &is_ring) && is_ring)) {
        recording->scratch = g_dir_make_tmp("cvviz-read-XXXXXX", error);
        if (!recording->scratch)
            return FALSE;
    }
    if (is_archive) {
        recording->directory = unpack_recording(path, recording->scratch, options->progress, error);
        return recording->directory != NULL;
    }
    GError *failure = NULL;
    if (recording->scratch && !options->copy_ring(path, recording->scratch, &failure))
        remove_scratch(recording);
    if (failure)
        g_propagate_prefixed_error(error, failure, "cannot read the running ring %s: ", path);
    recording->directory = g_strdup(recording->scratch ? recording->scratch : path);
    return failure == NULL;
}

static gboolean load(Recording *recording, LoadOptions options, GError **error)
{
    if (!find_directory(recording, &options, error))
        return FALSE;
    g_autofree char *itself = g_build_filename(recording->directory, ".", NULL);
    g_autofree char *absolute =
        access(itself, R_OK | X_OK) == 0 ? realpath(recording->directory, NULL) : NULL;
    if (!absolute)
        return fail_errno(error, "cannot open the recording %s", recording->path);
    if (!load_description(recording, error))
        return FALSE;
    if (recording->manifest)
        options.progress->total = recording->manifest->duration;
    options.use_cache &= !recording->scratch;
    recording->timeline = timeline_load(absolute, &options, error);
    if (!recording->timeline) {
        explain_failure(recording, error);
        return FALSE;
    }
    collect_warnings(recording, options.follower != NULL);
    return TRUE;
}

typedef struct {
    Recording *recording;
    LoadOptions options;
    GError **error;
    gboolean is_loaded;
} Loading;

static void load_and_tidy(void *data)
{
    Loading *loading = data;
    loading->is_loaded = load(loading->recording, loading->options, loading->error);
    if (!loading->options.keeps_files || loading->options.progress->interruption)
        remove_scratch(loading->recording);
}

Recording *recording_open(const char *path, const LoadOptions *options, GError **error)
{
    g_autoptr(Recording) recording = g_new0(Recording, 1);
    recording->warnings = g_ptr_array_new_with_free_func(g_free);
    recording->path = path ? g_strdup(path) : recording_find_newest(error);
    if (!recording->path)
        return NULL;
    Progress unwatched = {0};
    Loading loading = {recording, *options, error, FALSE};
    loading.options.progress = options->progress ? options->progress : &unwatched;
    if (options->handles_signals)
        load_until_signal(loading.options.progress, load_and_tidy, &loading);
    else
        load_and_tidy(&loading);
    return loading.is_loaded ? g_steal_pointer(&recording) : NULL;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    remove_scratch(recording);
    g_free(recording->directory);
    g_free(recording->path);
    manifest_free(recording->manifest);
    cv_providers_free(recording->providers);
    timeline_free(recording->timeline);
    g_ptr_array_unref(recording->warnings);
    g_free(recording);
}

const char *recording_capture(const Recording *recording)
{
    return recording->manifest ? recording->manifest->capture : CAPTURE_IMPORTED;
}

int recording_cores(const Recording *recording)
{
    return recording->manifest ? recording->manifest->affinity_count
                               : (int)recording->timeline->facts->cores;
}

int recording_machine_cores(const Recording *recording)
{
    return recording->manifest ? recording->manifest->cores
                               : (int)recording->timeline->facts->cores;
}

guint64 recording_lost_events(const Recording *recording)
{
    guint64 total = 0;
    for (int kind = 0; kind < LOSS_KINDS; kind++)
        total += kind == LOSS_STACKS ? 0 : recording->timeline->facts->lost[kind];
    return total;
}

char *recording_command(const Recording *recording)
{
    return recording->manifest ? command_quote(recording->manifest->command) : NULL;
}

const struct cv_rule *recording_match(const Recording *recording, const Providers *providers,
                                      Provider provider)
{
    const char *guid = timeline_text(recording->timeline, provider.guid);
    const char *name = timeline_text(recording->timeline, provider.name);
    const struct cv_rule *rule = cv_providers_match(providers, guid, name);
    const struct cv_rule *stored = cv_providers_match(recording->providers, guid, name);
    if (cv_rule_names_provider(rule) || !cv_rule_names_provider(stored))
        return rule;
    return cv_providers_match(providers, guid, stored->name);
}

void recording_warn_of_unmatched(const Recording *recording, const Providers *providers,
                                 GPtrArray *warnings)
{
    if (!providers)
        return;
    const Timeline *timeline = recording->timeline;
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    g_autofree const char **names = g_new0(const char *, timeline->provider_count + 1);
    for (gsize i = 0; i < timeline->provider_count; i++) {
        g_hash_table_add(matched,
                         (void *)recording_match(recording, providers, timeline->providers[i]));
        names[i] = timeline_text(timeline, timeline->providers[i].name);
    }
    for (const struct cv_rule *rule = providers->rules; rule < providers->rules + providers->count;
         rule++) {
        if (!cv_rule_names_provider(rule) || g_hash_table_contains(matched, rule))
            continue;
        struct cv_hint hint = cv_keyword_hint(rule->name, names);
        g_ptr_array_add(warnings,
                        g_strdup_printf("The provider file's section [%s] matched no provider that "
                                        "wrote markers. Check its %s%s",
                                        rule->name, rule->guid.text[0] ? "guid" : "name",
                                        *hint.text && !rule->guid.text[0] ? hint.text : "."));
    }
}
