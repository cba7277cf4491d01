/*
 * The buffers are per user and live in files, because of what happens when a program is killed:
 *
 * - Per-process buffers can then lose all their data silently, and cost 0.2 s for each process.
 * - Per-user buffers outlive the program. A kill inside a tracepoint leaves one sub-buffer
 *   unfinished, and the daemon waits for it for ever, so every wait here has a deadline.
 * - Buffers in files can be read without the daemon (lttng-buffer.h).
 * - Without switch timers on the data and the metadata, nothing is readable if we are killed too.
 *
 * A read timer empties them, because a program that has closed every descriptor cannot wake the
 * consumer.
 */
#include "session.h"

#include <lttng/lttng.h>
#include <lttng/ust-version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon.h"
#include "shared-memory.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"
#include "viewer/record/clock.h"
#include "viewer/record/lttng/buffers/buffer-set.h"

#define STALL_TIME (2 * SECOND)

enum { SWITCH_TIMER_US = 500000 };

/* A thread that does nothing but emit writes about half of this in a microsecond. */
enum { BYTES_PER_US = 1024, MIN_READ_TIMER_US = 1000, MAX_READ_TIMER_US = 10000 };

typedef struct lttng_handle Handle;
typedef struct lttng_process_attr_tracker_handle Tracker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, lttng_process_attr_tracker_handle_destroy)

static struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};

static gboolean check(int result, const char *what, GError **error)
{
    if (!lttng_daemon_disarm_deadline())
        return fail(error, "lttng-sessiond did not answer in time when asked to %s", what);
    if (result == -LTTNG_ERR_NO_USTCONSUMERD)
        return fail(error, "lttng-consumerd has ended");
    return result >= 0 ||
           fail(error, "lttng-sessiond could not %s: %s", what, lttng_strerror(result));
}

/* Every call to the daemon goes through this. */
#define CALL(call, what, error) (lttng_daemon_arm_deadline(), check(call, what, error))

static int as_result(enum lttng_error_code code)
{
    return code == LTTNG_OK ? 0 : -(int)code;
}

static int create_session(const SessionOptions *options)
{
    struct lttng_session_descriptor *descriptor =
        options->output ? lttng_session_descriptor_local_create(options->name, options->output)
                        : lttng_session_descriptor_snapshot_create(options->name);
#if LTTNG_UST_MAJOR_VERSION > 2 || LTTNG_UST_MINOR_VERSION >= 15
    /* The default is CTF 2, which neither we nor babeltrace2 2.0 read. */
    lttng_session_descriptor_set_trace_format(descriptor, LTTNG_TRACE_FORMAT_CTF_1_8);
#endif
    enum lttng_error_code code =
        descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_INVALID;
    lttng_session_descriptor_destroy(descriptor);
    return as_result(code);
}

/* A size of 0 is for the metadata. */
static int enable_channel(const SessionOptions *options, const char *name, gsize size)
{
    g_autoptr(Handle) handle = lttng_create_handle(options->name, &domain);
    struct lttng_channel *channel = lttng_channel_create(&domain);
    struct lttng_channel_attr *attributes = &channel->attr;
    g_strlcpy(channel->name, name, sizeof channel->name);
    attributes->overwrite = !options->output;
    attributes->switch_timer_interval = options->output ? SWITCH_TIMER_US : 0;
    if (size && options->output)
        attributes->read_timer_interval =
            CLAMP(size / BYTES_PER_US, MIN_READ_TIMER_US, MAX_READ_TIMER_US);
    BufferShape shape = buffer_shape(size, getpagesize());
    attributes->subbuf_size = size ? shape.sub_buffer_size : (guint64)getpagesize();
    attributes->num_subbuf = shape.sub_buffers;
    if (!options->output)
        lttng_channel_set_monitor_timer_interval(channel, 0);
    int result = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    return result;
}

static int enable_events(const char *session, const char *channel, const char *pattern)
{
    g_autoptr(Handle) handle = lttng_create_handle(session, &domain);
    struct lttng_event *event = lttng_event_create();
    g_strlcpy(event->name, pattern, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    int result = lttng_enable_event(handle, event, channel);
    lttng_event_destroy(event);
    return result;
}

/* Once an id has been added, LTTng records only the ids that were added. */
static int track(const char *session, enum lttng_process_attr attribute, guint32 id)
{
    g_autoptr(Tracker) tracker = NULL;
    int result =
        as_result(lttng_session_get_tracker_handle(session, domain.type, attribute, &tracker));
    if (result < 0)
        return result;
    enum lttng_process_attr_tracker_handle_status status =
        lttng_process_attr_tracker_handle_set_tracking_policy(tracker,
                                                              LTTNG_TRACKING_POLICY_INCLUDE_SET);
    if (status == LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_OK)
        status =
            attribute == LTTNG_PROCESS_ATTR_VIRTUAL_USER_ID
                ? lttng_process_attr_virtual_user_id_tracker_handle_add_uid(tracker, id)
                : lttng_process_attr_virtual_process_id_tracker_handle_add_pid(tracker, (pid_t)id);
    return status >= 0 ? 0 : -LTTNG_ERR_UNK;
}

gboolean lttng_markers_add_process(const char *session, gint32 pid, GError **error)
{
    return CALL(track(session, LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, pid), "follow a process",
                error);
}

static int untrack(const char *session, gint32 pid)
{
    g_autoptr(Tracker) tracker = NULL;
    int result = as_result(lttng_session_get_tracker_handle(
        session, domain.type, LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, &tracker));
    if (result < 0)
        return result;
    return lttng_process_attr_virtual_process_id_tracker_handle_remove_pid(tracker, pid) >= 0
               ? 0
               : -LTTNG_ERR_UNK;
}

gboolean lttng_markers_remove_process(const char *session, gint32 pid, GError **error)
{
    return CALL(untrack(session, pid), "forget a process", error);
}

static gboolean choose_processes(const SessionOptions *options, GError **error)
{
    for (guint i = 0; options->pids && i < options->pids->len; i++)
        if (!lttng_markers_add_process(options->name, g_array_index(options->pids, gint32, i),
                                       error))
            return FALSE;
    return !options->only_own_user ||
           CALL(track(options->name, LTTNG_PROCESS_ATTR_VIRTUAL_USER_ID, getuid()),
                "follow your processes", error);
}

gboolean lttng_flushes_metadata(void)
{
    return LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION < 14;
}

gboolean lttng_markers_prepare(const SessionOptions *options, GError **error)
{
    return CALL(create_session(options), "create a session", error) &&
           CALL(lttng_set_session_shm_path(options->name, options->buffers), "place its buffers",
                error) &&
           CALL(enable_channel(options, MARKER_CHANNEL, options->buffer_size),
                "create the marker channel", error) &&
           (!options->watch_alerts ||
            CALL(enable_channel(options, ALERT_CHANNEL, shared_memory_least_ring()),
                 "create the alert channel", error)) &&
           (!options->output || !lttng_flushes_metadata() ||
            CALL(enable_channel(options, "metadata", 0), "set up the metadata channel", error)) &&
           choose_processes(options, error) &&
           CALL(lttng_start_tracing(options->name), "start the session", error);
}

gboolean lttng_markers_enable(const char *session, gboolean watch_alerts, GError **error)
{
    return CALL(enable_events(session, MARKER_CHANNEL, "cvmarkers:*"), "enable the markers",
                error) &&
           (!watch_alerts || CALL(enable_events(session, ALERT_CHANNEL, "cvmarkers:alert"),
                                  "enable the alerts", error));
}

gboolean lttng_markers_stop(const char *session, GError **error)
{
    return CALL(lttng_stop_tracing_no_wait(session), "stop the session", error);
}

/* A slow disk may take its time, as long as the trace grows. */
static gboolean wait_for_consumer(const char *session, const char *directory, GError **error)
{
    guint64 size = G_MAXUINT64;
    for (gint64 deadline = 0;; g_usleep(5000)) {
        int pending;
        if (!CALL(pending = lttng_data_pending(session), "write the markers", error))
            return FALSE;
        if (!pending)
            return TRUE;
        guint64 new_size = directory_size(directory);
        if (new_size != size)
            deadline = clock_now() + STALL_TIME;
        else if (clock_now() > deadline)
            return fail(error, "lttng-consumerd has stopped writing");
        size = new_size;
    }
}

static int count_discarded(const char *session, guint64 *discarded)
{
    g_autoptr(Handle) handle = lttng_create_handle(session, &domain);
    struct lttng_channel *channels = NULL;
    guint64 found = 0;
    int count = lttng_list_channels(handle, &channels);
    for (int i = 0; i < count; i++)
        if (strcmp(channels[i].name, MARKER_CHANNEL) == 0)
            lttng_channel_get_discarded_event_count(&channels[i], &found);
    free(channels);
    /* A race can give a packet a lower count than the last. LTTng then adds 2^63 for a wrap. */
    *discarded += found & G_MAXINT64;
    return count;
}

gboolean lttng_markers_drain(const char *session, const char *directory, guint64 *discarded,
                             GError **error)
{
    return wait_for_consumer(session, directory, error) &&
           CALL(count_discarded(session, discarded), "count lost markers", error);
}

gboolean lttng_markers_destroy(const char *session, GError **error)
{
    return CALL(lttng_destroy_session_no_wait(session), "destroy the session", error);
}

static int list_sessions(struct lttng_session **sessions)
{
    int count;
    return CALL(count = lttng_list_sessions(sessions), "list its sessions", NULL) ? count : -1;
}

void lttng_destroy_sessions_if(gboolean (*is_chosen)(const char *name))
{
    g_autofree struct lttng_session *sessions = NULL;
    for (int i = 0, count = list_sessions(&sessions); i < count; i++)
        if (is_chosen(sessions[i].name))
            lttng_markers_destroy(sessions[i].name, NULL);
}

int lttng_count_sessions(void)
{
    g_autofree struct lttng_session *sessions = NULL;
    return list_sessions(&sessions);
}
