#include "marker-feed.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "daemon.h"
#include "session.h"
#include "shared-memory.h"
#include "version.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/lttng/buffers/buffer-set.h"
#include "viewer/record/lttng/buffers/overlap.h"

/* A writer that has not committed after this long is taken for dead. */
#define OBSTRUCTION_TIME (500 * MILLISECOND)
#define FAMILY_PERIOD (500 * MILLISECOND)
#define DESTRUCTION_TIME SECOND

enum { RESERVE_SIZE = 128 << 10 };

/* One session. The first writes to the directory itself, and each later one to a numbered part. */
typedef struct {
    guint number;
    char *name, *buffers, *part;
    BufferSet *set;
    gint64 took_over; /* 0 for the first */
} Generation;

struct MarkerFeed {
    const SupervisorPlan *plan;
    char *output;
    guint64 buffer_size;
    int reserve; /* a file without a name, or -1 */
    Generation current;
    Generation previous; /* of a ring: its markers stay until the current buffers have wrapped */
    GHashTable *followed;
    gint64 next_family_check;
    gboolean cannot_renew;
    guint64 discarded;
    Saved salvaged;
    gint64 interrupted; /* the total time between sessions that could not overlap */
    GError *failure;    /* the first */
};

static char *name_part(guint number)
{
    return number ? g_strdup_printf("%u", number) : g_strdup(".");
}

static Generation generation_make(const SupervisorPlan *plan, guint number)
{
    char *buffers = scratch_name_buffers(&plan->scratch, number);
    return (Generation){.number = number,
                        .name = scratch_name_session(&plan->scratch, number),
                        .buffers = buffers,
                        .part = name_part(number),
                        .set = buffer_set_new(buffers)};
}

static void generation_clear(Generation *generation)
{
    buffer_set_free(generation->set);
    g_free(generation->name);
    g_free(generation->buffers);
    g_free(generation->part);
    *generation = (Generation){0};
}

/* The daemon serves no other client until the buffers' directory has gone. */
static void generation_destroy(const Generation *generation)
{
    gint64 deadline = clock_now() + DESTRUCTION_TIME;
    if (lttng_markers_destroy(generation->name, NULL) && !lttng_daemon_is_ours())
        while (access(generation->buffers, F_OK) == 0 && clock_now() < deadline)
            g_usleep(5000);
    directory_remove(generation->buffers);
}

static gboolean follows_family(const MarkerFeed *feed)
{
    return feed->plan->attachment && feed->plan->attachment->root;
}

static gboolean prepare(MarkerFeed *feed, const Generation *generation, GError **error)
{
    const SupervisorPlan *plan = feed->plan;
    g_autoptr(GArray) pids = follows_family(feed) ? attachment_list_pids(plan->attachment) : NULL;
    g_autofree char *output =
        g_build_filename(feed->output, generation->number ? generation->part : NULL, NULL);
    SessionOptions options = {
        .name = generation->name,
        .output = plan->is_ring ? NULL : output,
        .buffers = generation->buffers,
        .buffer_size = shared_memory_fit_buffer_size(feed->buffer_size),
        .watch_alerts = plan->alerts >= 0,
        .pids = pids,
        .only_own_user = plan->attachment && !pids && getuid() != 0,
    };
    if (!options.buffer_size)
        return fail(error, SHARED_MEMORY " has no room for new marker buffers");
    g_hash_table_remove_all(feed->followed);
    return lttng_markers_prepare(&options, error);
}

static gboolean enable(const MarkerFeed *feed, const Generation *generation, GError **error)
{
    return lttng_markers_enable(generation->name, feed->plan->alerts >= 0, error);
}

static MarkerFeed *feed_new(const SupervisorPlan *plan, guint number)
{
    MarkerFeed *feed = g_new0(MarkerFeed, 1);
    feed->plan = plan;
    feed->reserve = -1;
    feed->current = generation_make(plan, number);
    feed->followed = g_hash_table_new(NULL, NULL);
    return feed;
}

/* A program can fill the disk before LTTng has written the metadata, without which all is lost. */
static void reserve_room(MarkerFeed *feed)
{
    feed->reserve = open(".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (feed->reserve >= 0)
        posix_fallocate(feed->reserve, 0, RESERVE_SIZE);
}

static void release_room(MarkerFeed *feed)
{
    if (feed->reserve >= 0)
        close(feed->reserve);
    feed->reserve = -1;
}

static gboolean is_disk_full(void)
{
    struct statvfs disk;
    return statvfs(".", &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0;
}

MarkerFeed *marker_feed_start(const SupervisorPlan *plan, const char *output, GError **error)
{
    guint64 size;
    if (!shared_memory_choose_buffer_size(plan->buffer_size, &size, error))
        return NULL;
    MarkerFeed *feed = feed_new(plan, 0);
    feed->buffer_size = size;
    feed->output = g_strdup(output);
    if (!plan->is_ring)
        reserve_room(feed);
    if (prepare(feed, &feed->current, error) && enable(feed, &feed->current, error))
        return feed;
    marker_feed_destroy_session(feed);
    marker_feed_free(feed);
    return NULL;
}

MarkerFeed *marker_feed_recover(const SupervisorPlan *plan)
{
    guint oldest, latest;
    return feed_new(plan, scratch_find_sessions(plan->scratch.path, &oldest, &latest) ? latest : 0);
}

void marker_feed_free(MarkerFeed *feed)
{
    if (!feed)
        return;
    generation_clear(&feed->current);
    generation_clear(&feed->previous);
    release_room(feed);
    g_hash_table_unref(feed->followed);
    g_clear_error(&feed->failure);
    g_free(feed->output);
    g_free(feed);
}

gboolean marker_feed_has_program(MarkerFeed *feed)
{
    return buffer_set_update(feed->current.set);
}

gboolean marker_feed_check_ring(const MarkerFeed *feed, GError **error)
{
    return !feed->plan->is_ring || !buffer_set_is_foreign(feed->current.set) ||
           fail(error, "a ring is read from LTTng's buffers, and cvviz knows only those of 64-bit "
                       "programs under LTTng " LTTNG_KNOWN_VERSIONS);
}

/* Where to put an error, so that the first is kept. */
static GError **failure_of(MarkerFeed *feed)
{
    return feed->failure ? NULL : &feed->failure;
}

/* Once a session has stopped, this gets the rest of it to disk: by its consumer, and then by us. */
static void save_rest(MarkerFeed *feed, const Generation *generation, gboolean has_stopped)
{
    guint64 discarded = 0;
    gboolean is_drained = has_stopped && lttng_markers_drain(generation->name, generation->part,
                                                             &discarded, failure_of(feed));
    /* The daemon knows only of the discards before the last packet that was consumed. */
    feed->discarded += MAX(discarded, buffer_set_count_discarded(generation->set));
    if (!is_drained && !feed->plan->attachment)
        lttng_daemon_stop(FALSE);
    /* The consumer of a stalled daemon that is not ours to kill may still be at work. */
    if (!has_stopped && lttng_daemon_is_alive())
        return;
    buffer_set_update(generation->set);
    if (is_drained && buffer_set_has_consumer_failed(generation->set, generation->part))
        fail(failure_of(feed), "lttng-consumerd could not write them, as when the disk is full");
    if (feed->failure || !lttng_flushes_metadata()) {
        release_room(feed);
        buffer_set_save_metadata(generation->set, generation->part);
    }
    buffer_set_save(generation->set, generation->part, &feed->salvaged, failure_of(feed));
    buffer_set_mark_consumed(generation->set);
}

/*
 * LTTng enables events one by one, so the new buffers stay closed until it has finished. They open
 * before the old ones close (overlap.h). Buffers that cannot be closed need a gap instead.
 */
static gboolean hand_over(MarkerFeed *feed, const Generation *old, const Generation *new,
                          gint64 obstructed_since)
{
    buffer_set_update(new->set);
    if (buffer_set_set_closed(new->set, TRUE)) {
        enable(feed, new, failure_of(feed));
        buffer_set_set_closed(new->set, FALSE);
        buffer_set_set_closed(old->set, TRUE);
        return lttng_markers_stop(old->name, failure_of(feed));
    }
    buffer_set_set_closed(new->set, FALSE);
    gint64 since = buffer_set_is_blocked(old->set) ? obstructed_since : clock_now();
    gboolean has_stopped = lttng_markers_stop(old->name, failure_of(feed));
    enable(feed, new, failure_of(feed));
    feed->interrupted += clock_now() - since;
    return has_stopped;
}

static void renew(MarkerFeed *feed, gint64 obstructed_since)
{
    Generation old = feed->current, new = generation_make(feed->plan, old.number + 1);
    feed->cannot_renew = !prepare(feed, &new, failure_of(feed));
    /* A writer that was only kept from its core may have gone on meanwhile. */
    if (feed->cannot_renew || buffer_set_obstructed_since(old.set) != obstructed_since) {
        generation_destroy(&new);
        directory_remove(new.part);
        generation_clear(&new);
        return;
    }
    gboolean has_stopped = hand_over(feed, &old, &new, obstructed_since);
    new.took_over = clock_now();
    feed->current = new;
    if (!feed->plan->is_ring)
        save_rest(feed, &old, has_stopped);
    generation_destroy(&old);
    generation_clear(&feed->previous);
    if (feed->plan->is_ring)
        feed->previous = old;
    else
        generation_clear(&old);
}

/* A stranger may get its pid. */
static gboolean forget_if_gone(void *pid, G_GNUC_UNUSED void *value, void *session)
{
    gboolean is_gone = kill(GPOINTER_TO_INT(pid), 0) < 0 && errno == ESRCH;
    if (is_gone)
        lttng_markers_remove_process(session, GPOINTER_TO_INT(pid), NULL);
    return is_gone;
}

/* LTTng's tracker does not follow children. */
static void follow_family(MarkerFeed *feed)
{
    g_autoptr(GArray) pids = attachment_list_pids(feed->plan->attachment);
    for (guint i = 0; i < pids->len; i++) {
        gint32 pid = g_array_index(pids, gint32, i);
        if (g_hash_table_add(feed->followed, GINT_TO_POINTER(pid)))
            lttng_markers_add_process(feed->current.name, pid, NULL);
    }
    g_hash_table_foreach_remove(feed->followed, forget_if_gone, feed->current.name);
    feed->next_family_check = clock_now() + FAMILY_PERIOD;
}

gboolean marker_feed_tend(MarkerFeed *feed)
{
    buffer_set_update(feed->current.set);
    if (!feed->plan->is_ring && !lttng_flushes_metadata())
        buffer_set_save_new_metadata(feed->current.set, feed->current.part);
    gboolean has_alert = buffer_set_take_alert(feed->current.set);
    gint64 since = buffer_set_obstructed_since(feed->current.set);
    if (since && clock_now() - since >= OBSTRUCTION_TIME && !feed->cannot_renew)
        renew(feed, since);
    eventfd_t announced;
    if (follows_family(feed) && (eventfd_read(feed->plan->children, &announced) == 0 ||
                                 clock_now() >= feed->next_family_check))
        follow_family(feed);
    return has_alert;
}

static void describe_holes(const Saved *saved, GString *warnings)
{
    const HoleCosts *costs = &saved->costs;
    g_string_append(warnings,
                    "A thread was killed or stopped inside a marker call. That cost its marker");
    if (costs->doubted)
        g_string_append_printf(warnings, ", and up to %u more that could not be proved whole",
                               costs->doubted);
    if (costs->cut)
        g_string_append_printf(
            warnings, ", and the markers after it in %u %s of %" G_GSIZE_FORMAT " KiB", costs->cut,
            costs->cut == 1 ? "sub-buffer" : "sub-buffers", saved->sub_buffer_size >> 10);
    g_string_append(warnings, ".\n");
    if (costs->uncounted)
        g_string_append(warnings,
                        "A marker buffer was full by then, so more markers may be missing "
                        "than were counted.\n");
}

static void describe_losses(const MarkerFeed *feed, const Saved *saved, GString *warnings)
{
    buffer_set_describe_doubts(feed->current.set, warnings);
    if (saved->costs.unfinished)
        describe_holes(saved, warnings);
    if (feed->interrupted)
        g_string_append_printf(warnings,
                               "Markers may be missing for %" G_GINT64_FORMAT
                               " ms in all, while a blocked buffer was replaced.\n",
                               feed->interrupted / MILLISECOND + 1);
    if (feed->failure)
        g_string_append_printf(warnings, "The last markers may be missing: %s.\n",
                               feed->failure->message);
}

/* Removes the markers that a session shares with the next, from session `first` on. */
static void remove_overlaps(const MarkerFeed *feed, const char *directory, guint first,
                            GString *warnings)
{
    OverlapCosts costs = {0};
    for (guint number = first; number < feed->current.number; number++) {
        g_autofree char *part = name_part(number), *next_part = name_part(number + 1);
        g_autofree char *earlier = g_build_filename(directory, part, NULL);
        g_autofree char *later = g_build_filename(directory, next_part, NULL);
        overlap_remove(earlier, later, &costs);
    }
    if (costs.doubted)
        g_string_append_printf(
            warnings,
            "When a blocked buffer was replaced, up to %u repeated %s of process "
            "%u%s could not be told from a copy, and %s left out.\n",
            costs.doubted, costs.doubted == 1 ? "marker" : "markers", costs.doubted_pid,
            costs.doubted == 1 ? "" : " or others", costs.doubted == 1 ? "is" : "are");
    if (costs.has_failed)
        g_string_append(warnings, "A few markers may appear twice, from the moment when a blocked "
                                  "buffer was replaced.\n");
}

static gboolean save_ring(const Generation *generation, const char *directory, Saved *saved,
                          GError **error)
{
    g_autofree char *part = g_build_filename(directory, generation->part, NULL);
    return buffer_set_save(generation->set, part, saved, error);
}

gboolean marker_feed_snapshot(MarkerFeed *feed, const char *directory, SupervisorResult *result,
                              GString *warnings, GError **error)
{
    Saved saved = {0};
    if (!save_ring(&feed->current, directory, &saved, error))
        return FALSE;
    if (saved.complete_since) {
        generation_clear(&feed->previous);
        feed->interrupted = 0;
    }
    if (feed->previous.set && !save_ring(&feed->previous, directory, &saved, error))
        return FALSE;
    if (!lttng_daemon_is_alive())
        fail(failure_of(feed), "lttng-sessiond has ended");
    const Generation *oldest = feed->previous.set ? &feed->previous : &feed->current;
    result->complete_since = MAX(saved.complete_since, oldest->took_over);
    remove_overlaps(feed, directory, oldest->number, warnings);
    describe_losses(feed, &saved, warnings);
    return TRUE;
}

static gboolean stop_session(MarkerFeed *feed)
{
    if (!lttng_daemon_is_alive())
        return fail(failure_of(feed), "lttng-sessiond has ended");
    /* On a full disk, the daemon would try to write the metadata until our deadline passed. */
    if (!feed->plan->attachment && !feed->plan->is_ring && is_disk_full())
        return fail(failure_of(feed), "the disk is full");
    return lttng_markers_stop(feed->current.name, failure_of(feed));
}

void marker_feed_finish(MarkerFeed *feed, SupervisorResult *result, GString *warnings)
{
    buffer_set_update(feed->current.set);
    /* To stop a session takes up to 0.2 s, and a launch's daemon is about to be killed. */
    if (!feed->plan->attachment && !feed->plan->is_ring && feed->current.number == 0 &&
        !feed->failure && buffer_set_is_unused(feed->current.set) && lttng_daemon_is_alive())
        return;
    gboolean has_stopped = stop_session(feed);
    g_autoptr(GError) error = NULL;
    if (!feed->plan->is_ring) {
        save_rest(feed, &feed->current, has_stopped);
        remove_overlaps(feed, ".", 0, warnings);
        result->discarded = feed->discarded;
        describe_losses(feed, &feed->salvaged, warnings);
    } else if (!marker_feed_snapshot(feed, ".", result, warnings, &error)) {
        g_string_append_printf(warnings, "Markers are missing: %s.\n", error->message);
    }
}

void marker_feed_remove_unused(const MarkerFeed *feed)
{
    buffer_set_remove_unused(feed->current.set, feed->current.part);
}

void marker_feed_destroy_session(MarkerFeed *feed)
{
    generation_destroy(&feed->current);
}
