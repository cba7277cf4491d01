/*
 * libcvmarkers: the library behind include/. This file has the calls that emit markers.
 *
 * A writer is a provider's identity, and a series is a named group of its markers. The library does
 * not link LTTng: tracer.c loads the module in lttng/ on request, and module.h is the contract
 * between the two. providers/ parses the provider file, and vs/ supports Visual Studio's names.
 *
 * - It needs libc alone, and never prints, exits or changes errno in a call that emits.
 * - Without the module, a marker costs one untaken branch.
 * - A call first decides whether its marker is wanted, and only then formats the text.
 * - With batches, the common cases of a hot loop are handled here, with no call (batch.h).
 */
#include "marker.h"

#include <errno.h>
#include <string.h>

#include "batch.h"
#include "series.h"

/* Most texts fit this, which spares small thread and signal stacks the full buffer. */
enum { SHORT_TEXT = 256 };

static const cv_span no_span;

/* What a call says besides its text. */
struct call {
    enum cv_kind kind;
    cv_series *series;
    cv_importance importance;
    int category;
};

CV_INLINE struct call interpret(enum cv_kind kind, cv_series *series, cv_importance importance,
                                int category)
{
    if ((int)importance < CV_IMPORTANCE_LOW)
        importance = CV_IMPORTANCE_LOW;
    if (importance > CV_IMPORTANCE_CRITICAL)
        importance = CV_IMPORTANCE_CRITICAL;
    if (kind == CV_KIND_FLAG && importance == CV_IMPORTANCE_CRITICAL &&
        category == CV_CATEGORY_ALERT)
        kind = CV_KIND_ALERT;
    return (struct call){kind, series ? series : &cv_default_series, importance, category};
}

/* Fills all of `marker` but its texts. Returns whether a session and the provider file want it. */
static inline bool prepare(struct cv_marker *marker, enum cv_kind kind, cv_series *series,
                           cv_importance importance, int category)
{
    const struct cv_module *module = cv_tracer();
    struct call call = interpret(kind, series, importance, category);
    if (!module || !cv_tracepoint_is_on(module->enabled[call.kind][call.importance - 1]))
        return false;
    if (kind != CV_KIND_SCENARIO &&
        !cv_series_keeps(call.series, module, call.importance, category))
        return false;
    *marker =
        (struct cv_marker){&call.series->source, call.kind, call.importance, category, "", "", 0};
    return true;
}

/* The module's variable is in static TLS, which is equally far from each thread's pointer. */
CV_INLINE bool find_batch(struct cv_batch **batch)
{
    ptrdiff_t offset = atomic_load_explicit(&cv_tracer_batch_offset, memory_order_relaxed);
    *batch = (struct cv_batch *)((char *)cv_thread_pointer() + offset);
    return CV_LIKELY(offset != 0);
}

/* Returns whether the thread's batch has taken such a marker before, and has now taken this one. */
CV_INLINE bool repeat(struct call call, const char *text, bool is_fixed, cv_span *span)
{
    struct cv_batch *batch;
    struct cv_key key = {&call.series->source, cv_style(call.kind, call.importance), call.category};
    *span =
        (cv_span){find_batch(&batch) ? cv_batch_repeat(batch, key, text, is_fixed) : 0, key.style};
    return span->id != 0;
}

/* Deals with most markers of a hot loop. It makes no call, so its caller saves no registers. */
CV_INLINE bool settle(struct call call, const char *text, cv_span *span)
{
    *span = no_span;
    return (call.kind != CV_KIND_SCENARIO &&
            cv_series_rejects(call.series, call.importance, call.category)) ||
           repeat(call, text, true, span);
}

static cv_span send(struct cv_marker *marker, const char *text)
{
    marker->text = text;
    uint64_t id = cv_tracer()->emit(marker);
    return (cv_span){id, cv_style(marker->kind, marker->importance)};
}

static bool is_too_long(const char *text)
{
    return strnlen(text, CV_TEXT_MAX + 1) > CV_TEXT_MAX;
}

__attribute__((noinline)) static cv_span send_cut(struct cv_marker *marker, const char *text)
{
    char buffer[CV_TEXT_BUFFER(CV_TEXT_MAX)];
    cv_text_copy(buffer, CV_TEXT_MAX, text);
    return send(marker, buffer);
}

__attribute__((noinline)) CV_PRINTF_(2, 0) static cv_span
    send_long(struct cv_marker *marker, const char *format, va_list args)
{
    char buffer[CV_TEXT_BUFFER(CV_TEXT_MAX)] = "";
    vsnprintf(buffer, sizeof buffer, format, args);
    cv_text_cut(buffer, CV_TEXT_MAX);
    return send(marker, buffer);
}

static cv_span send_text(struct cv_marker *marker, const char *text)
{
    int saved_errno = errno;
    text = text ? text : "";
    cv_span span = is_too_long(text) ? send_cut(marker, text) : send(marker, text);
    errno = saved_errno;
    return span;
}

CV_PRINTF_(2, 0)
static cv_span send_formatted(struct cv_marker *marker, const char *format, va_list args)
{
    if (!format || !strchr(format, '%'))
        return send_text(marker, format);

    int saved_errno = errno;
    char buffer[SHORT_TEXT];
    va_list first_try;
    va_copy(first_try, args);
    int length = vsnprintf(buffer, sizeof buffer, format, first_try);
    va_end(first_try);

    cv_span span;
    marker->format = length < 0 || is_too_long(format) ? "" : format;
    if (length < 0)
        span = send_text(marker, format);
    else
        span = length < SHORT_TEXT ? send(marker, buffer) : send_long(marker, format, args);
    errno = saved_errno;
    return span;
}

__attribute__((noinline)) static cv_span mark_text(enum cv_kind kind, cv_series *series,
                                                   cv_importance importance, int category,
                                                   const char *text)
{
    cv_span span;
    struct cv_marker marker;
    if (repeat(interpret(kind, series, importance, category), text, false, &span))
        return span;
    return prepare(&marker, kind, series, importance, category) ? send_text(&marker, text)
                                                                : no_span;
}

__attribute__((noinline)) CV_PRINTF_(5, 0) static cv_span
    mark_formatted(enum cv_kind kind, cv_series *series, cv_importance importance, int category,
                   const char *format, va_list args)
{
    cv_span span;
    struct cv_marker marker;
    if (repeat(interpret(kind, series, importance, category), format, false, &span))
        return span;
    return prepare(&marker, kind, series, importance, category)
               ? send_formatted(&marker, format, args)
               : no_span;
}

__attribute__((noinline)) static void send_leave(cv_span span)
{
    const struct cv_module *module = cv_tracer();
    if (!span.id || !module)
        return;
    int saved_errno = errno;
    module->leave(span.detail / CV_IMPORTANCES, span.detail % CV_IMPORTANCES + 1, span.id);
    errno = saved_errno;
}

void cv_span_leave(cv_span span)
{
    struct cv_batch *batch;
    if (!find_batch(&batch) || !cv_batch_leave_near(batch, span.id))
        send_leave(span);
}

void cv_flow_end(cv_flow flow)
{
    cv_span_leave((cv_span){flow.id, flow.detail});
}

static cv_flow as_flow(cv_span span)
{
    return (cv_flow){span.id, span.detail};
}

void cv_counter(cv_series *series, const char *name, double value)
{
    struct cv_marker marker;
    if (!prepare(&marker, CV_KIND_COUNTER, series, CV_IMPORTANCE_NORMAL, 0))
        return;
    marker.value = value;
    send_text(&marker, name);
}

bool cv_marker_is_wanted(enum cv_kind kind, cv_series *series, cv_importance importance,
                         int category)
{
    struct cv_marker marker;
    return prepare(&marker, kind, series, importance, category);
}

cv_span cv_marker_send(enum cv_kind kind, cv_series *series, cv_importance importance, int category,
                       const char *text, const char *format)
{
    struct cv_marker marker;
    if (!prepare(&marker, kind, series, importance, category))
        return no_span;
    marker.format = format;
    return send_text(&marker, text);
}

static const char *usable_format(const char *format)
{
    return format && !is_too_long(format) ? format : "";
}

cv_span cv_span_enter_as(cv_series *series, cv_importance importance, int category,
                         const char *format, const char *text)
{
    return cv_marker_send(CV_KIND_SPAN, series, importance, category, text, usable_format(format));
}

cv_flow cv_flow_begin_as(cv_series *series, const char *format, const char *text)
{
    return as_flow(
        cv_marker_send(CV_KIND_FLOW, series, CV_IMPORTANCE_NORMAL, 0, text, usable_format(format)));
}

bool cv_is_enabled_ex(cv_series *series, cv_importance importance, int category)
{
    const struct cv_module *module = cv_tracer();
    if (!module)
        return false;
    int saved_errno = errno;
    module->prepare_thread();
    errno = saved_errno;

    struct cv_marker marker;
    return prepare(&marker, CV_KIND_SPAN, series, importance, category) ||
           prepare(&marker, CV_KIND_FLAG, series, importance, category) ||
           prepare(&marker, CV_KIND_MESSAGE, series, importance, category);
}

bool cv_is_enabled(cv_series *series)
{
    return cv_is_enabled_ex(series, CV_IMPORTANCE_NORMAL, 0);
}

/*
 * Defines NAME, NAME_v and NAME_text. `parameters` are those before the text, each with its comma;
 * `what` are interpret()'s arguments; `finish` returns the span, or casts it to void.
 */
#define SPREAD(...) __VA_ARGS__
#define DEFINE_FORMS(type, finish, name, parameters, what)                                         \
    type name(SPREAD parameters const char *format, ...)                                           \
    {                                                                                              \
        cv_span span;                                                                              \
        if (!settle(interpret what, format, &span)) {                                              \
            va_list args;                                                                          \
            va_start(args, format);                                                                \
            span = mark_formatted(SPREAD what, format, args);                                      \
            va_end(args);                                                                          \
        }                                                                                          \
        finish(span);                                                                              \
    }                                                                                              \
    type name##_v(SPREAD parameters const char *format, va_list args)                              \
    {                                                                                              \
        cv_span span;                                                                              \
        finish(settle(interpret what, format, &span) ? span                                        \
                                                     : mark_formatted(SPREAD what, format, args)); \
    }                                                                                              \
    type name##_text(SPREAD parameters const char *text)                                           \
    {                                                                                              \
        cv_span span;                                                                              \
        finish(settle(interpret what, text, &span) ? span : mark_text(SPREAD what, text));         \
    }

/* clang-format off */
#define PLAIN (cv_series *series,)
#define EXTENDED (cv_series *series, cv_importance importance, int category,)

DEFINE_FORMS(cv_span, return, cv_span_enter, PLAIN, (CV_KIND_SPAN, series, CV_IMPORTANCE_NORMAL, 0))
DEFINE_FORMS(cv_span, return, cv_span_enter_ex, EXTENDED, (CV_KIND_SPAN, series, importance, category))
DEFINE_FORMS(cv_span, return, cv_scenario_enter, (), (CV_KIND_SCENARIO, NULL, CV_IMPORTANCE_CRITICAL, 0))
DEFINE_FORMS(cv_flow, return as_flow, cv_flow_begin, PLAIN, (CV_KIND_FLOW, series, CV_IMPORTANCE_NORMAL, 0))
DEFINE_FORMS(void, (void), cv_flag, PLAIN, (CV_KIND_FLAG, series, CV_IMPORTANCE_NORMAL, 0))
DEFINE_FORMS(void, (void), cv_flag_ex, EXTENDED, (CV_KIND_FLAG, series, importance, category))
DEFINE_FORMS(void, (void), cv_message, PLAIN, (CV_KIND_MESSAGE, series, CV_IMPORTANCE_NORMAL, 0))
DEFINE_FORMS(void, (void), cv_message_ex, EXTENDED, (CV_KIND_MESSAGE, series, importance, category))
DEFINE_FORMS(void, (void), cv_alert, PLAIN, (CV_KIND_FLAG, series, CV_IMPORTANCE_CRITICAL, CV_CATEGORY_ALERT))
/* clang-format on */
