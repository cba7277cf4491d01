/*
 * libcvmarkers/lttng: the module that links LTTng-UST, which the library loads on request.
 *
 * This file fires the tracepoint for a marker's kind and importance (tracepoints.h). Under cvviz
 * record --batch, batching.c first tries to put the marker into the thread's slot of the recorder's
 * pool (pool.c). identity.c has the thread's ids, and registry.c tells the recorder whether the
 * process is recorded. host/ keeps LTTng from harming the program.
 *
 * - A process has one module, however many copies of the library it has, and never unloads it.
 * - Once a thread has emitted a marker, it may emit others in a signal handler.
 * - A marker that cannot go into a batch becomes a plain tracepoint.
 */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "libcvmarkers/lttng/tracepoints.h"

#include <lttng/ust-thread.h>

#include "batching.h"
#include "libcvmarkers/lttng/host/ending.h"
#include "libcvmarkers/lttng/host/fork.h"
#include "libcvmarkers/lttng/host/registration.h"
#include "libcvmarkers/providers/providers.h"

static const struct cv_providers *providers;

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

static uint64_t enter(struct cv_payload *self, const struct cv_marker *marker, uint64_t id)
{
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
    if (cv_fork_has_outlived_session())
        return 0;
    uint64_t id = cv_batching_add(marker);
    if (id)
        return id;
    struct cv_payload payload, *self = &payload;
    struct cv_identity *identity = cv_payload_begin(self);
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
        return enter(self, marker, cv_identity_new_span(identity));
    }
}

static void leave(enum cv_kind kind, cv_importance importance, uint64_t id)
{
    if (cv_fork_has_outlived_session() || cv_batching_leave(kind, id))
        return;
    struct cv_payload payload, *self = &payload;
    cv_payload_begin(self);
    if (kind == CV_KIND_SCENARIO)
        FIRE(scenario_leave, self, id);
    else if (kind == CV_KIND_FLOW)
        FIRE(flow_end, self, id);
    else
        FIRE_AT(importance, span_leave, self, id)
}

bool cv_tracepoints_take_batches(void)
{
    return lttng_ust_tracepoint_enabled(cvmarkers, batch);
}

bool cv_tracepoints_fire_batch(struct cv_slot *slot, uint32_t taken, uint32_t used)
{
    struct cv_payload payload;
    cv_payload_begin(&payload);
    payload.is_written = false;
    FIRE(batch, &payload, slot, taken, used);
    return payload.is_written;
}

bool cv_tracepoints_are_on(void)
{
    return lttng_ust_tracepoint_enabled(cvmarkers, provider);
}

/* The constructors of the tracepoints come before it, by their priority or their place. */
__attribute__((constructor)) static void end_registration(void)
{
    cv_registration_end();
}

/* A bad file must not stop the host, and a library has nowhere to say so: all is kept. */
__attribute__((constructor)) static void load_providers(void)
{
    const char *path = secure_getenv("CVMARKERS_PROVIDERS");
    struct cv_providers_error ignored;
    if (path && *path)
        providers = cv_providers_load(path, &ignored);
}

static const struct cv_rule *find_rule(struct cv_source *source)
{
    static _Atomic uint32_t sources;
    __atomic_store_n(&source->number, ++sources, __ATOMIC_RELAXED);
    const struct cv_rule *rule = cv_providers_match(providers, source->guid, source->provider);
    /* The trace shows that the provider exists, though the file may reject all of its markers. */
    if (cv_rule_names_provider(rule)) {
        struct cv_payload payload;
        cv_payload_begin(&payload);
        FIRE(provider, &payload, source);
    }
    return cv_rule_for_series(rule, source->series);
}

static void prepare_thread(void)
{
    struct cv_identity *self = cv_identity();
    if (!self->is_prepared)
        lttng_ust_init_thread();
    self->is_prepared = true;
    cv_batching_prepare_thread();
}

/*
 * A thread that has just passed `state` finds no probes. LTTng reads both with volatile loads,
 * which ThreadSanitizer does not take for atomic.
 */
__attribute__((no_sanitize("thread"))) void cv_tracepoints_silence(void)
{
    for (struct lttng_ust_tracepoint *const *each = __start_lttng_ust_tracepoints_ptrs;
         each < __stop_lttng_ust_tracepoints_ptrs; each++) {
        CMM_STORE_SHARED((*each)->state, 0);
        CMM_STORE_SHARED((*each)->probes, NULL);
    }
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
    .batch_offset = &cv_batching_offset,
    .providers = &providers,
    .find_rule = find_rule,
    .prepare_thread = prepare_thread,
};
