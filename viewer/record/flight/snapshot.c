#include "snapshot.h"

#include <poll.h>
#include <sys/statvfs.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"

/* The ring grows while a snapshot waits, which is long only when a large binary is first read. */
#define NAMES_TIMEOUT (10 * SECOND)

typedef enum { DRAINING, AWAITING_NAMES, AWAITING_MARKERS, COPYING, DONE } Stage;

struct Snapshot {
    const SnapshotSource *source;
    Destination *destination;
    const char *cause;
    Stage stage;
    gint64 begun, end;
    guint64 ticket;
    gboolean awaits_markers;
    GPtrArray *warnings;

    /* The thread's, until it sets `is_copied`. */
    GThread *thread;
    CtfWriter *writer;
    Excerpt excerpt;
    SupervisorResult markers;
    GError *failure;
    int is_copied;
};

static void snapshot_free(Snapshot *snapshot)
{
    ctf_writer_free(snapshot->writer);
    excerpt_clear(&snapshot->excerpt);
    destination_free(snapshot->destination);
    g_ptr_array_unref(snapshot->warnings);
    g_free(snapshot);
}

/* A snapshot that filled the disk would stop the ring too. */
static gboolean check_room(const Snapshot *snapshot, GError **error)
{
    guint64 needed = snapshot->source->manifest->ring_size / 4 * 5;
    struct statvfs disk;
    if (statvfs(snapshot->destination->path, &disk) < 0 || disk.f_blocks == 0 ||
        (guint64)disk.f_bavail * disk.f_frsize >= needed)
        return TRUE;
    return fail(error,
                "a snapshot needs %" G_GUINT64_FORMAT " KiB free, and the disk of %s has less",
                needed >> 10, snapshot->destination->shown);
}

/* The markers are asked for last, so that they reach the end. */
static gboolean mark_end(Snapshot *snapshot, GError **error)
{
    const SnapshotSource *source = snapshot->source;
    snapshot->writer = ctf_writer_new(snapshot->destination->kernel, error);
    if (!snapshot->writer)
        return FALSE;
    snapshot->end = source->write_ending(
        source->recorder, ctf_writer_add_stream(snapshot->writer, STREAM_SESSION, "end", 0));
    snapshot->awaits_markers =
        source->supervisor &&
        supervisor_ask_for_snapshot(source->supervisor, snapshot->destination->markers, error);
    return snapshot->awaits_markers || !source->supervisor;
}

Snapshot *snapshot_begin(const SnapshotSource *source, const char *wanted, const char *cause,
                         GError **error)
{
    const GError *failure = ctf_writer_failure(source->writer);
    if (failure) {
        g_propagate_prefixed_error(error, g_error_copy(failure), "the ring has stopped: ");
        return NULL;
    }
    Destination *destination = destination_claim_snapshot(source->destination, wanted, error);
    if (!destination)
        return NULL;
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){.source = source,
                           .destination = destination,
                           .cause = cause,
                           .begun = clock_now(),
                           .warnings = g_ptr_array_new_with_free_func(g_free)};
    if (!check_room(snapshot, error) || !mark_end(snapshot, error)) {
        destination_discard(destination);
        g_clear_pointer(&snapshot, snapshot_free);
    }
    return snapshot;
}

/* A snapshot without its markers is still worth having. */
static void collect_markers(Snapshot *snapshot)
{
    Supervisor *supervisor = snapshot->source->supervisor;
    if (!snapshot->awaits_markers ||
        poll(&(struct pollfd){supervisor_snapshot_fd(supervisor), POLLIN, 0}, 1, 0) <= 0)
        return;
    g_autoptr(GError) failure = NULL;
    if (!supervisor_collect_snapshot(supervisor, &snapshot->markers, snapshot->warnings, &failure))
        g_ptr_array_add(snapshot->warnings,
                        g_strdup_printf("The markers may be missing: %s.", failure->message));
    snapshot->awaits_markers = FALSE;
}

static Stage await_stacks(Snapshot *snapshot, gint64 drained)
{
    if (drained < snapshot->end)
        return DRAINING;
    if (snapshot->source->catalog)
        snapshot->ticket = catalog_request_names(snapshot->source->catalog);
    return AWAITING_NAMES;
}

static Stage await_names(Snapshot *snapshot)
{
    const SnapshotSource *source = snapshot->source;
    if (source->catalog && catalog_collect_names(source->catalog) < snapshot->ticket) {
        if (clock_now() < snapshot->begun + NAMES_TIMEOUT)
            return AWAITING_NAMES;
        g_ptr_array_add(snapshot->warnings,
                        g_strdup("Some frames have no names, since the debug information was "
                                 "still being read. A later snapshot will have them."));
    }
    if (source->catalog) {
        catalog_add_warnings(source->catalog, snapshot->warnings);
        registry_add_warnings(catalog_registry(source->catalog), snapshot->warnings);
    }
    if (source->add_warnings)
        source->add_warnings(source->recorder, snapshot->warnings);
    chunks_excerpt(source->chunks, &snapshot->excerpt, &snapshot->failure);
    return AWAITING_MARKERS;
}

static void *copy(void *data)
{
    Snapshot *snapshot = data;
    if (!snapshot->failure && excerpt_save(&snapshot->excerpt, snapshot->writer,
                                           snapshot->markers.complete_since, &snapshot->failure))
        ctf_writer_finish(snapshot->writer, snapshot->destination->markers, &snapshot->failure);
    /* Closing a file that the ring has dropped meanwhile frees its blocks, which takes time. */
    excerpt_clear(&snapshot->excerpt);
    g_atomic_int_set(&snapshot->is_copied, TRUE);
    return NULL;
}

static Stage await_markers(Snapshot *snapshot)
{
    if (snapshot->awaits_markers)
        return AWAITING_MARKERS;
    snapshot->thread = g_thread_try_new("cvviz-snapshot", copy, snapshot, NULL);
    if (!snapshot->thread)
        copy(snapshot);
    return COPYING;
}

gboolean snapshot_advance(Snapshot *snapshot, gint64 drained)
{
    collect_markers(snapshot);
    if (snapshot->stage == DRAINING)
        snapshot->stage = await_stacks(snapshot, drained);
    if (snapshot->stage == AWAITING_NAMES)
        snapshot->stage = await_names(snapshot);
    if (snapshot->stage == AWAITING_MARKERS)
        snapshot->stage = await_markers(snapshot);
    if (snapshot->stage == COPYING && g_atomic_int_get(&snapshot->is_copied))
        snapshot->stage = DONE;
    return snapshot->stage == DONE;
}

gboolean snapshot_needs_chunks(const Snapshot *snapshot)
{
    return snapshot->stage <= AWAITING_NAMES;
}

/* The manifest comes last: with it the directory is a recording. */
static gboolean describe(const Snapshot *snapshot, GError **error)
{
    const SnapshotSource *source = snapshot->source;
    const char *directory = snapshot->destination->path;
    g_autofree char *providers = g_build_filename(directory, RECORDING_PROVIDERS, NULL);
    g_autofree char *started = manifest_format_time(snapshot->excerpt.since);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_ptr_array_extend(warnings, source->manifest->warnings, NULL, NULL);
    g_ptr_array_extend(warnings, snapshot->warnings, NULL, NULL);

    Manifest manifest = *source->manifest;
    manifest.started = started;
    manifest.snapshot = snapshot->cause;
    manifest.finished = TRUE;
    manifest.duration = snapshot->end - snapshot->excerpt.since;
    manifest.warnings = warnings;
    return (!source->providers || provider_file_save(source->providers, providers, error)) &&
           manifest_save(&manifest, directory, error);
}

char *snapshot_end(Snapshot *snapshot, GPtrArray *warnings, GError **error)
{
    if (snapshot->thread)
        g_thread_join(snapshot->thread);
    char *directory = NULL;
    if (!snapshot->failure && describe(snapshot, &snapshot->failure)) {
        directory = g_strdup(snapshot->destination->path);
        while (snapshot->warnings->len > 0)
            g_ptr_array_add(warnings, g_ptr_array_steal_index(snapshot->warnings, 0));
    } else {
        destination_discard(snapshot->destination);
        g_propagate_error(error, snapshot->failure);
    }
    snapshot_free(snapshot);
    return directory;
}
