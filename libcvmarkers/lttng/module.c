/* The LTTng module: fires the tracepoint for a marker's kind and importance. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "libcvmarkers/lttng/tracepoints.h"

#define FIRE(name, ...) lttng_ust_tracepoint(cvmarkers, name, __VA_ARGS__)

#define FIRE_AT(importance, name, ...)                                                             \
    switch (importance) {                                                                          \
    case CV_IMPORTANCE_LOW:                                                                        \
        FIRE(name##_low, __VA_ARGS__);                                                             \
        break;                                                                                     \
    case CV_IMPORTANCE_NORMAL:                                                                     \
        FIRE(name##_normal, __VA_ARGS__);                                                          \
        break;                                                                                     \
    case CV_IMPORTANCE_HIGH:                                                                       \
        FIRE(name##_high, __VA_ARGS__);                                                            \
        break;                                                                                     \
    case CV_IMPORTANCE_CRITICAL:                                                                   \
        FIRE(name##_critical, __VA_ARGS__);                                                        \
        break;                                                                                     \
    }

static uint64_t enter(struct cv_identity *self, const struct cv_marker *marker)
{
    uint64_t id = cv_identity_new_span(self);
    if (marker->kind == CV_KIND_SCENARIO)
        FIRE(scenario_enter, self, marker, id);
    else if (marker->kind == CV_KIND_FLOW)
        FIRE(flow_begin, self, marker, id);
    else
        FIRE_AT(marker->importance, span_enter, self, marker, id)
    return id;
}

static uint64_t emit(const struct cv_marker *marker)
{
    struct cv_identity *self = cv_identity();
    switch (marker->kind) {
    case CV_KIND_FLAG:
        FIRE_AT(marker->importance, flag, self, marker)
        return 0;
    case CV_KIND_MESSAGE:
        FIRE_AT(marker->importance, message, self, marker)
        return 0;
    case CV_KIND_ALERT:
        FIRE(alert, self, marker);
        return 0;
    case CV_KIND_COUNTER:
        FIRE(counter, self, marker);
        return 0;
    default:
        return enter(self, marker);
    }
}

static void leave(enum cv_kind kind, cv_importance importance, uint64_t id)
{
    const struct cv_identity *self = cv_identity();
    if (kind == CV_KIND_SCENARIO)
        FIRE(scenario_leave, self, id);
    else if (kind == CV_KIND_FLOW)
        FIRE(flow_end, self, id);
    else
        FIRE_AT(importance, span_leave, self, id)
}

static void announce(const struct cv_source *source)
{
    FIRE(provider, cv_identity(), source);
}

#define WORD(name) &lttng_ust_tracepoint_cvmarkers___##name.state
#define WORD_EACH(name)                                                                            \
    WORD(name##_low), WORD(name##_normal), WORD(name##_high), WORD(name##_critical)
#define WORD_FOR_ALL(name) WORD(name), WORD(name), WORD(name), WORD(name)

CV_EXPORT_ const struct cv_module CV_MODULE_SYMBOL = {
    .enabled =
        {
            [CV_KIND_SPAN] = {WORD_EACH(span_enter)},
            [CV_KIND_FLAG] = {WORD_EACH(flag)},
            [CV_KIND_MESSAGE] = {WORD_EACH(message)},
            [CV_KIND_ALERT] = {WORD_FOR_ALL(alert)},
            [CV_KIND_SCENARIO] = {WORD_FOR_ALL(scenario_enter)},
            [CV_KIND_COUNTER] = {WORD_FOR_ALL(counter)},
            [CV_KIND_FLOW] = {WORD_FOR_ALL(flow_begin)},
        },
    .emit = emit,
    .leave = leave,
    .announce = announce,
};
