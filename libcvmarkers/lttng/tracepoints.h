/*
 * The tracepoints of the provider "cvmarkers". Their names, levels and fields are a published
 * format (docs/reference/tracepoints.md): add to them, and change nothing.
 *
 * LTTng includes this file several times, with a new meaning for its macros each time.
 */
/* clang-format off */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cvmarkers

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "libcvmarkers/lttng/tracepoints.h"

#if !defined(CV_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define CV_TRACEPOINTS_H

#include <lttng/tracepoint.h>

#include "libcvmarkers/batch-pool.h"
#include "libcvmarkers/providers/guid.h"
#include "libcvmarkers/lttng/payload.h"
#include "libcvmarkers/module.h"

/* A plain session adds no process or thread id, so each event has its own. */
#define CV_FIELDS_OF_THREAD                                                                        \
    lttng_ust_field_integer(int32_t, pid, self->pid)                                               \
    lttng_ust_field_integer(int32_t, tid, self->tid)                                               \
    lttng_ust_field_integer(uint32_t, pid_ns, self->pid_namespace)

#define CV_FIELDS_OF_PROVIDER(source)                                                              \
    lttng_ust_field_array_text(char, guid, (source)->guid, CV_GUID_LENGTH)                         \
    lttng_ust_field_string(provider, (source)->provider)

#define CV_FIELDS_OF_MARKER                                                                        \
    CV_FIELDS_OF_PROVIDER(marker->source)                                                          \
    lttng_ust_field_string(series, marker->source->series)                                         \
    lttng_ust_field_integer(int32_t, category, marker->category)                                   \
    lttng_ust_field_string(text, marker->text)                                                     \
    lttng_ust_field_string(format, marker->format)

#define CV_ARGS_instant struct cv_payload *, self, const struct cv_marker *, marker
#define CV_ARGS_enter CV_ARGS_instant, uint64_t, span_id
#define CV_ARGS_leave struct cv_payload *, self, uint64_t, span_id

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cvmarkers, instant, LTTNG_UST_TP_ARGS(CV_ARGS_instant),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        CV_FIELDS_OF_MARKER))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cvmarkers, enter, LTTNG_UST_TP_ARGS(CV_ARGS_enter),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        lttng_ust_field_integer_hex(uint64_t, span_id, span_id)
        CV_FIELDS_OF_MARKER))

LTTNG_UST_TRACEPOINT_EVENT_CLASS(cvmarkers, leave, LTTNG_UST_TP_ARGS(CV_ARGS_leave),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        lttng_ust_field_integer_hex(uint64_t, span_id, span_id)))

#define CV_TRACEPOINT(class, name, level)                                                          \
    LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(cvmarkers, class, cvmarkers, name,                         \
                                        LTTNG_UST_TP_ARGS(CV_ARGS_##class))                        \
    LTTNG_UST_TRACEPOINT_LOGLEVEL(cvmarkers, name, LTTNG_UST_TRACEPOINT_LOGLEVEL_##level)

/* A log level belongs to a tracepoint, so each importance needs its own. */
#define CV_TRACEPOINTS(class, name)                                                                \
    CV_TRACEPOINT(class, name##_low, DEBUG)                                                        \
    CV_TRACEPOINT(class, name##_normal, INFO)                                                      \
    CV_TRACEPOINT(class, name##_high, WARNING)                                                     \
    CV_TRACEPOINT(class, name##_critical, CRIT)

CV_TRACEPOINTS(enter, span_enter)
CV_TRACEPOINTS(leave, span_leave)
CV_TRACEPOINTS(instant, flag)
CV_TRACEPOINTS(instant, message)
CV_TRACEPOINT(instant, alert, CRIT)
CV_TRACEPOINT(enter, scenario_enter, CRIT)
CV_TRACEPOINT(leave, scenario_leave, CRIT)
CV_TRACEPOINT(enter, flow_begin, INFO)
CV_TRACEPOINT(leave, flow_end, INFO)

LTTNG_UST_TRACEPOINT_EVENT(cvmarkers, counter, LTTNG_UST_TP_ARGS(CV_ARGS_instant),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        CV_FIELDS_OF_PROVIDER(marker->source)
        lttng_ust_field_string(series, marker->source->series)
        lttng_ust_field_string(text, marker->text)
        lttng_ust_field_float(double, value, marker->value)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(cvmarkers, counter, LTTNG_UST_TRACEPOINT_LOGLEVEL_INFO)

LTTNG_UST_TRACEPOINT_EVENT(cvmarkers, provider,
    LTTNG_UST_TP_ARGS(struct cv_payload *, self, const struct cv_source *, source),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        CV_FIELDS_OF_PROVIDER(source)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(cvmarkers, provider, LTTNG_UST_TRACEPOINT_LOGLEVEL_CRIT)

/*
 * A tracepoint does not say whether its event was discarded. But LTTng evaluates an integer field
 * only as it writes it, so one can tell the caller. `end_id` shows that the words before it are
 * whole, where a dead thread has left LTTng's own counts in doubt.
 */
LTTNG_UST_TRACEPOINT_EVENT(cvmarkers, batch,
    LTTNG_UST_TP_ARGS(struct cv_payload *, self, struct cv_slot *, slot, uint32_t, taken,
                      uint32_t, used),
    LTTNG_UST_TP_FIELDS(
        CV_FIELDS_OF_THREAD
        lttng_ust_field_integer_hex(uint64_t, span_id, slot->first_span)
        lttng_ust_field_sequence_hex(uint64_t, words, (const void *)slot->units, uint32_t,
                                     (used + 1) / 2)
        lttng_ust_field_integer(uint32_t, skip, (self->is_written = true, taken))
        lttng_ust_field_integer_hex(uint64_t, end_id, slot->first_span)))
LTTNG_UST_TRACEPOINT_LOGLEVEL(cvmarkers, batch, LTTNG_UST_TRACEPOINT_LOGLEVEL_CRIT)

#endif

#include <lttng/tracepoint-event.h>
