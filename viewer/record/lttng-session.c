/*
 * The buffers are per user and live in files, because of what happens when a program is killed:
 *
 * - Per-process buffers can then lose all their data silently, and cost 0.2 s for each process.
 * - Per-user buffers outlive the program. A kill inside a tracepoint leaves one sub-buffer
 *   unfinished, and the daemon waits for it for ever, so every wait here has a deadline.
 * - Buffers in files can be read by lttng-crash once the daemon has gone.
 * - Without switch timers on the data and the metadata, a killed daemon leaves nothing readable.
 *
 * A read timer empties them, because a program that has closed every descriptor cannot call for it.
 */
#include "lttng-session.h"

#include <lttng/lttng.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "clock.h"
#include "lttng-daemon.h"
#include "viewer/format/directory.h"
#include "viewer/format/error.h"

#define SESSION "cvviz"
#define CHANNEL "markers"
#define STALL_TIME (2 * SECOND)

enum { SWITCH_TIMER_US = 500000, SUB_BUFFERS = 8, MIN_SUB_BUFFER = 32 << 10 };

/* A thread that does nothing but emit writes about half of this in a microsecond. */
enum { BYTES_PER_US = 1024, MIN_READ_TIMER_US = 1000, MAX_READ_TIMER_US = 10000 };

static struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
static struct lttng_handle *handle;

static gboolean check(int result, const char *what, GError **error)
{
    if (!lttng_daemon_disarm_deadline())
        return fail(error, "lttng-sessiond did not answer in time when asked to %s", what);
    return result >= 0 ||
           fail(error, "lttng-sessiond could not %s: %s", what, lttng_strerror(result));
}

/* Every call to the daemon goes through this. */
#define CALL(call, what, error) (lttng_daemon_arm_deadline(), check(call, what, error))

static int create_session(void)
{
    /* Through this link the daemon reaches a directory whose parents it may not search. */
    struct lttng_session_descriptor *descriptor =
        lttng_session_descriptor_local_create(SESSION, "/proc/self/cwd");
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    return code == LTTNG_OK ? 0 : -(int)code;
}

static int enable_channel(const char *name, gsize buffer_size)
{
    struct lttng_channel *channel = lttng_channel_create(&domain);
    g_strlcpy(channel->name, name, sizeof channel->name);
    channel->attr.overwrite = 0;
    channel->attr.switch_timer_interval = SWITCH_TIMER_US;
    if (buffer_size)
        channel->attr.read_timer_interval =
            CLAMP(buffer_size / BYTES_PER_US, MIN_READ_TIMER_US, MAX_READ_TIMER_US);
    /* A sub-buffer must hold the longest marker. */
    channel->attr.subbuf_size = buffer_size ? MAX(buffer_size / SUB_BUFFERS, MIN_SUB_BUFFER) : 4096;
    channel->attr.num_subbuf = MAX(buffer_size / channel->attr.subbuf_size, 2);
    int result = lttng_enable_channel(handle, channel);
    lttng_channel_destroy(channel);
    return result;
}

static int enable_events(void)
{
    struct lttng_event *event = lttng_event_create();
    g_strlcpy(event->name, "cvmarkers:*", sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    int result = lttng_enable_event(handle, event, CHANNEL);
    lttng_event_destroy(event);
    return result;
}

gboolean lttng_markers_start(const char *home, gsize buffer_size, GError **error)
{
    /* liblttng-ctl would send a member of the group "tracing" to the system's daemon. */
    lttng_set_tracing_group("cvviz-no-such-group");
    handle = lttng_create_handle(SESSION, &domain);
    g_autofree char *buffers = g_build_filename(home, "buffers", NULL);
    return CALL(create_session(), "create a session", error) &&
           CALL(lttng_set_session_shm_path(SESSION, buffers), "place its buffers", error) &&
           CALL(enable_channel(CHANNEL, buffer_size), "create the marker channel", error) &&
           CALL(enable_channel("metadata", 0), "set up the metadata channel", error) &&
           CALL(enable_events(), "enable the markers", error) &&
           CALL(lttng_start_tracing(SESSION), "start the session", error);
}

static gint64 bytes_written(void)
{
    gint64 total = 0;
    g_autoptr(GPtrArray) traces = directory_find_traces(".");
    for (guint i = 0; i < traces->len; i++) {
        g_autoptr(GPtrArray) files = directory_list(traces->pdata[i]);
        struct stat status;
        for (guint j = 0; j < files->len; j++)
            total += stat(files->pdata[j], &status) == 0 ? status.st_size : 0;
    }
    return total;
}

/* A slow disk may take its time, as long as the trace grows. */
static gboolean stop_and_wait(GError **error)
{
    if (!CALL(lttng_stop_tracing_no_wait(SESSION), "stop the session", error))
        return FALSE;
    gint64 size = -1, deadline = 0;
    for (;; g_usleep(5000)) {
        int pending;
        if (!CALL(pending = lttng_data_pending(SESSION), "write the markers", error))
            return FALSE;
        if (!pending)
            return TRUE;
        gint64 new_size = bytes_written();
        if (new_size != size)
            deadline = clock_now() + STALL_TIME;
        else if (clock_now() > deadline)
            return fail(error, "a marker buffer was left unfinished, as when a thread is killed "
                               "inside a marker call or the disk is full");
        size = new_size;
    }
}

static int count_discarded(guint64 *discarded)
{
    struct lttng_channel *channels = NULL;
    int count = lttng_list_channels(handle, &channels);
    for (int i = 0; i < count; i++)
        if (strcmp(channels[i].name, CHANNEL) == 0)
            lttng_channel_get_discarded_event_count(&channels[i], discarded);
    free(channels);
    /* When racing threads leave a packet a lower count than the last, LTTng adds 2^63 for a wrap.
     */
    *discarded &= G_MAXINT64;
    return count;
}

gboolean lttng_markers_stop(guint64 *discarded, GError **error)
{
    return stop_and_wait(error) && CALL(count_discarded(discarded), "count lost markers", error);
}
