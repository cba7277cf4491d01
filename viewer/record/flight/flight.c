#include "flight.h"

#include <stdio.h>
#include <unistd.h>

#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"
#include "viewer/record/clock.h"

/* How long before we hear of an alert it may have been raised. */
#define ALERT_DELAY (100 * MILLISECOND)

typedef struct {
    char *wanted;
    SnapshotReply reply; /* NULL for an alert's */
    int asker;
    gboolean is_counted;
} Request;

struct Flight {
    FlightOptions options;
    FlightContext context;
    gint64 start;
    GQueue requests;    /* the first is being served, if there is a snapshot */
    Snapshot *snapshot; /* under way */
    int snapshot_count;

    gint64 first_alert, last_alert; /* when we heard of those that await a snapshot, or 0 */
    gint64 next_alert_snapshot;
    GPtrArray *alert_snapshots; /* their directories */
    char *notice;
};

gboolean flight_check(const FlightOptions *options, const Destination *destination, GError **error)
{
    g_autofree char *parent = g_build_filename(destination->path, "..", NULL);
    return !options->snapshot_on_alert || access(parent, W_OK | X_OK) == 0 ||
           fail_errno(error,
                      "snapshots go beside %s, where none can be made (choose another -o DIR)",
                      destination->shown);
}

Flight *flight_new(const FlightOptions *options, const FlightContext *context, gint64 start)
{
    Flight *flight = g_new(Flight, 1);
    *flight = (Flight){.options = *options,
                       .context = *context,
                       .start = start,
                       .alert_snapshots = g_ptr_array_new_with_free_func(g_free)};
    chunks_begin(context->source.chunks, start);
    return flight;
}

void flight_free(Flight *flight)
{
    if (!flight)
        return;
    g_assert(g_queue_is_empty(&flight->requests));
    g_ptr_array_unref(flight->alert_snapshots);
    g_free(flight->notice);
    g_free(flight);
}

void flight_ask_for_snapshot(Flight *flight, const char *wanted, SnapshotReply reply, int asker,
                             gboolean is_counted)
{
    g_queue_push_tail(
        &flight->requests,
        g_memdup2(&(Request){g_strdup(wanted), reply, asker, is_counted}, sizeof(Request)));
}

/* Takes `text`. A storm of alerts has it said once. */
static void give_notice(Flight *flight, char *text)
{
    if (g_strcmp0(flight->notice, text) != 0)
        flight->context.say(text);
    g_free(flight->notice);
    flight->notice = text;
}

static gboolean has_reached_limit(Flight *flight)
{
    for (guint i = flight->alert_snapshots->len; i-- > 0;)
        if (!manifest_exists(flight->alert_snapshots->pdata[i]))
            g_ptr_array_remove_index(flight->alert_snapshots, i);
    return flight->alert_snapshots->len >= flight->options.snapshot_limit;
}

static void warn_of_short_wait(Flight *flight)
{
    g_autofree char *wanted = units_format_time(flight->options.after_alert);
    give_notice(flight, g_strdup_printf("A snapshot ends sooner than the %s of --after-alert, or "
                                        "the ring would have overwritten the alert. Raise --ring.",
                                        wanted));
}

/*
 * An alert waits for what follows it, unless the ring is about to lose it. One that comes too soon
 * after the last snapshot waits for that too, as long as the ring has its time.
 */
static void answer_alert(Flight *flight, gboolean is_new, gboolean is_ending)
{
    const Chunks *chunks = flight->context.source.chunks;
    gint64 now = clock_now(), after = is_ending ? 0 : flight->options.after_alert;
    if (is_new)
        flight->last_alert = now;
    if (!flight->first_alert || flight->first_alert < chunks_since(chunks))
        flight->first_alert = flight->last_alert;
    if (!flight->first_alert || now < flight->next_alert_snapshot || flight->snapshot)
        return;
    gboolean is_early = now - flight->first_alert < after;
    if (is_early && !chunks_would_drop(chunks, flight->first_alert - ALERT_DELAY))
        return;
    if (has_reached_limit(flight)) {
        give_notice(flight, g_strdup_printf("Alerts get no more snapshots: --snapshot-limit is %u. "
                                            "Move or remove some to get new ones.",
                                            flight->alert_snapshots->len));
    } else if (flight->first_alert < chunks_since(chunks)) {
        g_autofree char *spacing = units_format_time(flight->options.snapshot_spacing);
        give_notice(flight,
                    g_strdup_printf("An alert got no snapshot: the ring overwrote it within "
                                    "the %s of --snapshot-spacing.",
                                    spacing));
    } else {
        flight_ask_for_snapshot(flight, NULL, NULL, -1, TRUE);
        flight->next_alert_snapshot = now + flight->options.snapshot_spacing;
        if (is_early)
            warn_of_short_wait(flight);
    }
    /* What follows a later alert goes into the next snapshot. */
    if (flight->last_alert == flight->first_alert || now - flight->last_alert >= after)
        flight->last_alert = 0;
    flight->first_alert = flight->last_alert;
}

static void report_on_alert(Flight *flight, const char *directory, const GError *failure)
{
    if (failure) {
        give_notice(flight, g_strdup_printf("An alert got no snapshot: %s.", failure->message));
        return;
    }
    g_autofree char *text = g_strdup_printf("an alert's snapshot is in %s", directory);
    flight->context.say(text);
    g_ptr_array_add(flight->alert_snapshots, g_strdup(directory));
}

static void serve_requests(Flight *flight, gint64 drained)
{
    Request *request = g_queue_peek_head(&flight->requests);
    g_autoptr(GError) failure = NULL;
    if (request && !flight->snapshot)
        flight->snapshot = snapshot_begin(&flight->context.source, request->wanted,
                                          request->reply ? "request" : "alert", &failure);
    if (!request || (flight->snapshot && !snapshot_advance(flight->snapshot, drained)))
        return;

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *directory =
        failure ? NULL : snapshot_end(g_steal_pointer(&flight->snapshot), warnings, &failure);
    flight->snapshot_count += directory && request->is_counted;
    if (request->reply)
        request->reply(request->asker, directory, warnings, failure);
    else
        report_on_alert(flight, directory, failure);
    g_free(request->wanted);
    g_free(g_queue_pop_head(&flight->requests));
}

static gboolean watches_alerts(const Flight *flight)
{
    return flight->options.snapshot_on_alert && flight->context.source.supervisor;
}

void flight_advance(Flight *flight, gint64 drained)
{
    const SnapshotSource *source = &flight->context.source;
    if (watches_alerts(flight))
        answer_alert(flight, supervisor_take_alert(source->supervisor), FALSE);
    serve_requests(flight, drained);
    if (!flight->snapshot || !snapshot_needs_chunks(flight->snapshot))
        chunks_drop_oldest(source->chunks);
    if (chunks_is_cut_due(source->chunks))
        chunks_begin(source->chunks, flight->context.begin_chunk(source->recorder));
}

static void serve_all_requests(Flight *flight)
{
    for (; !g_queue_is_empty(&flight->requests); g_usleep(1000))
        serve_requests(flight, G_MAXINT64);
}

void flight_complete_snapshots(Flight *flight)
{
    serve_all_requests(flight);
    if (watches_alerts(flight))
        answer_alert(flight, supervisor_take_last_alert(flight->context.source.supervisor), TRUE);
    serve_all_requests(flight);
}

static gboolean join_chunks(const SnapshotSource *source, const char *joined, gint64 markers_since,
                            GError **error)
{
    if (mkdir(joined, 0700) < 0)
        return fail_errno(error, "cannot create %s", joined);
    Excerpt excerpt = {0};
    CtfWriter *writer = ctf_writer_new(joined, error);
    gboolean ok = writer && chunks_excerpt(source->chunks, &excerpt, error) &&
                  excerpt_save(&excerpt, writer, markers_since, error) &&
                  ctf_writer_finish(writer, source->destination->markers, error);
    excerpt_clear(&excerpt);
    ctf_writer_free(writer);
    return ok;
}

/* Readers look for no trace within a trace, so each of the two hides the other in turn. */
static gboolean put_in_place(const char *joined, const char *kernel, GError **error)
{
    g_autofree char *beside = g_strconcat(kernel, ".new", NULL);
    g_autofree char *old = g_build_filename(beside, ".chunks", NULL);
    g_autofree char *moved = g_build_filename(kernel, ".chunks", NULL);
    struct stat status;
    if (stat(kernel, &status) < 0 || chmod(joined, status.st_mode) < 0 ||
        rename(joined, beside) < 0 || rename(kernel, old) < 0 || rename(beside, kernel) < 0)
        return fail_errno(error, "cannot replace %s", kernel);
    directory_remove(moved);
    return TRUE;
}

gboolean flight_finish(Flight *flight, gint64 markers_since, GError **error)
{
    const SnapshotSource *source = &flight->context.source;
    chunks_drop_oldest(source->chunks);
    gint64 since = chunks_since(source->chunks);
    source->manifest->duration -= since - flight->start;
    g_free(source->manifest->started);
    source->manifest->started = manifest_format_time(since);

    g_autofree char *joined = g_build_filename(source->destination->kernel, ".joined", NULL);
    gboolean ok = join_chunks(source, joined, markers_since, error) &&
                  put_in_place(joined, source->destination->kernel, error);
    directory_remove(joined);
    if (!ok)
        g_prefix_error(error, "the last window can be read, but stays in chunks: ");
    return ok;
}

FlightStatus flight_status(const Flight *flight)
{
    return (FlightStatus){chunks_since(flight->context.source.chunks), flight->snapshot_count,
                          flight->notice};
}
