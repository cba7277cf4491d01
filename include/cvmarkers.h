/* SPDX-License-Identifier: MIT */
/*
 * cvmarkers: mark the phases of a program, to see them beside its threads in cvviz.
 *
 * Each emitting call is a macro. Like assert(), it evaluates its arguments only when someone
 * listens. An exported function of the same name serves other languages. Any call may be made from
 * any thread, and emitting preserves errno. -DCVMARKERS_DISABLE compiles everything away.
 *
 * A call that formats has three forms: NAME takes printf arguments, NAME_v a va_list, and
 * NAME_text a plain string in which '%' means nothing.
 *
 * Safe in a signal handler, even one that interrupts a marker: the _text forms, cv_span_leave,
 * cv_flow_end, cv_counter and cv_is_enabled. The condition is that the thread has loaded the
 * module, recorded a marker or called the function (cv_is_enabled)(NULL) before, outside a handler:
 * LTTng allocates on a thread's first use. The calls that format are as safe as vsnprintf().
 * Creating, destroying and cv_enable are not safe there.
 */
#ifndef CVMARKERS_H
#define CVMARKERS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CV_EXPORT_ __attribute__((__visibility__("default")))
#define CV_PRINTF_(format, first) __attribute__((__format__(__printf__, format, first)))

/* A call through the PLT is one jump more, which shows in a hot loop. */
#if defined(__clang__) || __GNUC__ < 6
#define CV_HOT_
#else
#define CV_HOT_ __attribute__((__noplt__))
#endif

/* The provider of markers whose writer or series is NULL. */
#define CV_DEFAULT_PROVIDER_NAME "Default"
#define CV_DEFAULT_PROVIDER_GUID "8d4925ab-505a-483b-a7e0-6f824a07a6f0"

/* A critical flag in this category is an alert. */
#define CV_CATEGORY_ALERT (-1)

/* Longer texts and names are cut at a UTF-8 character boundary, and end in an ellipsis. */
#define CV_TEXT_MAX 8192
#define CV_NAME_MAX 255

typedef enum cv_importance {
    CV_IMPORTANCE_LOW = 1,
    CV_IMPORTANCE_NORMAL = 2,
    CV_IMPORTANCE_HIGH = 3,
    CV_IMPORTANCE_CRITICAL = 4
} cv_importance;

/* A provider of markers: by convention, one for each program or library. */
typedef struct cv_writer cv_writer;

/* A named group of a provider's markers. Each thread that uses it gets a lane for it. */
typedef struct cv_series cv_series;

/* An entered span. Copy it freely; it owns nothing. All zero means "no span". */
typedef struct cv_span {
    uint64_t id;
    uint64_t detail;
} cv_span;

/* Work that was handed over. Like a span, it owns nothing, and all zero means "no flow". */
typedef struct cv_flow {
    uint64_t id;
    uint64_t detail;
} cv_flow;

#ifndef CVMARKERS_DISABLE

/*
 * Creates a writer, which the caller destroys. With `guid` NULL, the GUID is the UUIDv5 of `name`
 * in the namespace CV_DEFAULT_PROVIDER_GUID. With `name` NULL, the name is the GUID. With both
 * NULL, it is the default provider. Returns NULL and sets errno to EINVAL for a malformed GUID, or
 * to ENOMEM.
 */
CV_EXPORT_ cv_writer *cv_writer_create(const char *guid, const char *name);

/*
 * Creates a series, which the caller destroys. With `writer` NULL it belongs to the default
 * provider. Returns NULL and sets errno to ENOMEM.
 */
CV_EXPORT_ cv_series *cv_series_create(cv_writer *writer, const char *name);

/* These take NULL, and may come in either order. A span may outlive its series. */
CV_EXPORT_ void cv_writer_destroy(cv_writer *writer);
CV_EXPORT_ void cv_series_destroy(cv_series *series);

/* Loads the LTTng module, as CVMARKERS=on does at start-up. Returns whether it is loaded. */
CV_EXPORT_ bool cv_enable(void);

/*
 * For the macros: nonzero once the module is loaded; whether a session takes any marker; and the
 * word of LTTng's by which that was last found true, which spares the call while a session runs.
 */
CV_EXPORT_ extern int cv_loaded;
CV_EXPORT_ bool cv_is_listening(void);
CV_EXPORT_ extern const int *cv_is_listening_hint;

#define CV_LISTENING_()                                                                            \
    (__builtin_expect(__atomic_load_n(&cv_loaded, __ATOMIC_RELAXED), 0) &&                         \
     (__atomic_load_n(__atomic_load_n(&cv_is_listening_hint, __ATOMIC_ACQUIRE),                    \
                      __ATOMIC_RELAXED) ||                                                         \
      cv_is_listening()))

#else

/* Handles stay non-NULL, so that a caller's error checks pass. */
static inline cv_writer *cv_writer_create(const char *guid, const char *name)
{
    static uint64_t handle;
    (void)guid;
    (void)name;
    return (cv_writer *)(void *)&handle;
}

static inline cv_series *cv_series_create(cv_writer *writer, const char *name)
{
    return (cv_series *)(void *)cv_writer_create(writer ? "" : name, name);
}

static inline void cv_writer_destroy(cv_writer *writer)
{
    (void)writer;
}

static inline void cv_series_destroy(cv_series *series)
{
    (void)series;
}

static inline bool cv_enable(void)
{
    return false;
}

#define CV_LISTENING_() 0

#endif

/*
 * Below, `series` NULL is the default provider's unnamed series, and a NULL text is an empty one.
 * The forms without _ex use normal importance and category 0.
 */

/* Whether such a marker would be recorded now. Use it to skip costly preparation. */
CV_EXPORT_ bool cv_is_enabled(cv_series *series);
CV_EXPORT_ bool cv_is_enabled_ex(cv_series *series, cv_importance importance, int category);

/* A span is a stretch of time. It is drawn with the thread that entered it. */
CV_EXPORT_ cv_span cv_span_enter(cv_series *series, const char *format, ...) CV_PRINTF_(2, 3);
CV_EXPORT_ cv_span cv_span_enter_v(cv_series *series, const char *format, va_list args)
    CV_PRINTF_(2, 0);
CV_EXPORT_ CV_HOT_ cv_span cv_span_enter_text(cv_series *series, const char *text);
CV_EXPORT_ cv_span cv_span_enter_ex(cv_series *series, cv_importance importance, int category,
                                    const char *format, ...) CV_PRINTF_(4, 5);
CV_EXPORT_ cv_span cv_span_enter_ex_v(cv_series *series, cv_importance importance, int category,
                                      const char *format, va_list args) CV_PRINTF_(4, 0);
CV_EXPORT_ CV_HOT_ cv_span cv_span_enter_ex_text(cv_series *series, cv_importance importance,
                                                 int category, const char *text);

/*
 * For languages that format their own texts. `format` is the same for all spans of one kind, which
 * are compared by it, and is never interpreted. With NULL, it is cv_span_enter_ex_text().
 */
CV_EXPORT_ cv_span cv_span_enter_as(cv_series *series, cv_importance importance, int category,
                                    const char *format, const char *text);

/* A scenario is a phase of the whole program. No provider file removes it. */
CV_EXPORT_ cv_span cv_scenario_enter(const char *format, ...) CV_PRINTF_(1, 2);
CV_EXPORT_ cv_span cv_scenario_enter_v(const char *format, va_list args) CV_PRINTF_(1, 0);
CV_EXPORT_ cv_span cv_scenario_enter_text(const char *text);

/*
 * Ends a span or scenario, in any order and on any thread. Leaving one again, or a zeroed one, does
 * no harm. Its argument is always evaluated.
 */
CV_EXPORT_ CV_HOT_ void cv_span_leave(cv_span span);

/* A flag is a notable instant. */
CV_EXPORT_ void cv_flag(cv_series *series, const char *format, ...) CV_PRINTF_(2, 3);
CV_EXPORT_ void cv_flag_v(cv_series *series, const char *format, va_list args) CV_PRINTF_(2, 0);
CV_EXPORT_ void cv_flag_text(cv_series *series, const char *text);
CV_EXPORT_ void cv_flag_ex(cv_series *series, cv_importance importance, int category,
                           const char *format, ...) CV_PRINTF_(4, 5);
CV_EXPORT_ void cv_flag_ex_v(cv_series *series, cv_importance importance, int category,
                             const char *format, va_list args) CV_PRINTF_(4, 0);
CV_EXPORT_ void cv_flag_ex_text(cv_series *series, cv_importance importance, int category,
                                const char *text);

/* A message is a line of log. */
CV_EXPORT_ void cv_message(cv_series *series, const char *format, ...) CV_PRINTF_(2, 3);
CV_EXPORT_ void cv_message_v(cv_series *series, const char *format, va_list args) CV_PRINTF_(2, 0);
CV_EXPORT_ void cv_message_text(cv_series *series, const char *text);
CV_EXPORT_ void cv_message_ex(cv_series *series, cv_importance importance, int category,
                              const char *format, ...) CV_PRINTF_(4, 5);
CV_EXPORT_ void cv_message_ex_v(cv_series *series, cv_importance importance, int category,
                                const char *format, va_list args) CV_PRINTF_(4, 0);
CV_EXPORT_ void cv_message_ex_text(cv_series *series, cv_importance importance, int category,
                                   const char *text);

/* An alert is a critical flag in CV_CATEGORY_ALERT. */
CV_EXPORT_ void cv_alert(cv_series *series, const char *format, ...) CV_PRINTF_(2, 3);
CV_EXPORT_ void cv_alert_v(cv_series *series, const char *format, va_list args) CV_PRINTF_(2, 0);
CV_EXPORT_ void cv_alert_text(cv_series *series, const char *text);

/*
 * A counter is a value over time. The threads of a process share the one of each series and name.
 */
CV_EXPORT_ void cv_counter(cv_series *series, const char *name, double value);

/* A flow begins where work is handed over, and ends where it is picked up, on any thread. */
CV_EXPORT_ cv_flow cv_flow_begin(cv_series *series, const char *format, ...) CV_PRINTF_(2, 3);
CV_EXPORT_ cv_flow cv_flow_begin_v(cv_series *series, const char *format, va_list args)
    CV_PRINTF_(2, 0);
CV_EXPORT_ cv_flow cv_flow_begin_text(cv_series *series, const char *text);
CV_EXPORT_ cv_flow cv_flow_begin_as(cv_series *series, const char *format, const char *text);

/* Its argument is always evaluated. */
CV_EXPORT_ void cv_flow_end(cv_flow flow);

/* Define CVMARKERS_NO_MACROS to call the functions above directly. */
#if !defined(CVMARKERS_NO_MACROS) || defined(CVMARKERS_DISABLE)

static inline cv_span cv_no_span_(void)
{
    cv_span none = {0, 0};
    return none;
}

static inline void cv_span_leave_(cv_span span)
{
#ifdef CVMARKERS_DISABLE
    (void)span;
#else
    if (__builtin_expect(span.id != 0, 0))
        cv_span_leave(span);
#endif
}

static inline cv_flow cv_no_flow_(void)
{
    cv_flow none = {0, 0};
    return none;
}

static inline void cv_flow_end_(cv_flow flow)
{
#ifdef CVMARKERS_DISABLE
    (void)flow;
#else
    if (__builtin_expect(flow.id != 0, 0))
        cv_flow_end(flow);
#endif
}

static inline void cv_span_leave_scope_(const cv_span *span)
{
    cv_span_leave_(*span);
}

/*
 * gcc can pass a function's arguments on. So a rejected span makes no call, and one with a constant
 * text makes the cheaper call that takes no arguments to format.
 */
#if defined(__OPTIMIZE__) && !defined(__clang__) && !defined(CVMARKERS_DISABLE)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"

/*
 * A series begins with a word for each importance. A bit in it says that the provider file rejects
 * the category of that number. A clear bit says nothing.
 */
static inline bool cv_series_rejects_(const cv_series *series, cv_importance importance,
                                      int category)
{
    const uint64_t *words = (const uint64_t *)(const void *)series;
    unsigned index = (unsigned)importance - 1;
    return series && index < 4 && (unsigned)category < 64 &&
           (__atomic_load_n(words + index, __ATOMIC_RELAXED) >> category & 1) != 0;
}

#define CV_FORWARDS_(format, first)                                                                \
    static inline __attribute__((__always_inline__)) CV_PRINTF_(format, first)
#define CV_IS_TEXT_(format)                                                                        \
    (__builtin_constant_p(format && !__builtin_strchr(format, '%')) && format &&                   \
     !__builtin_strchr(format, '%'))

CV_FORWARDS_(2, 3) cv_span cv_span_enter_(cv_series *series, const char *format, ...)
{
    if (cv_series_rejects_(series, CV_IMPORTANCE_NORMAL, 0))
        return cv_no_span_();
    if (CV_IS_TEXT_(format))
        return cv_span_enter_text(series, format);
    return cv_span_enter(series, format, __builtin_va_arg_pack());
}

CV_FORWARDS_(4, 5)
cv_span cv_span_enter_ex_(cv_series *series, cv_importance importance, int category,
                          const char *format, ...)
{
    if (cv_series_rejects_(series, importance, category))
        return cv_no_span_();
    if (CV_IS_TEXT_(format))
        return cv_span_enter_ex_text(series, importance, category, format);
    return cv_span_enter_ex(series, importance, category, format, __builtin_va_arg_pack());
}

#pragma GCC diagnostic pop
#else
#define cv_span_enter_ (cv_span_enter)
#define cv_span_enter_ex_ (cv_span_enter_ex)
#endif

#if defined(CVMARKERS_DISABLE) && !defined(__cplusplus) && !defined(__clang__)
/* In C, gcc 14 checks no format in the dead part of an expression, but does in a dead statement. */
#define CV_EMIT_(call)                                                                             \
    __extension__({                                                                                \
        if (0)                                                                                     \
            (void)(call);                                                                          \
    })
#define CV_START_(call, none) (CV_EMIT_(call), none)
#elif defined(CVMARKERS_DISABLE)
#define CV_EMIT_(call) (0 ? (call) : (void)0)
/* Without optimization, clang keeps the dead branch of a ?: that gives a struct. */
#define CV_START_(call, none) ((void)(0 && ((void)(call), 0)), none)
#else
#define CV_EMIT_(call) (CV_LISTENING_() ? (call) : (void)0)
#define CV_START_(call, none) (CV_LISTENING_() ? (call) : (none))
#endif
#define CV_ENTER_(call) CV_START_(call, cv_no_span_())
#define CV_BEGIN_(call) CV_START_(call, cv_no_flow_())
#define CV_PASTE_(a, b) a##b
#define CV_UNIQUE_(prefix, number) CV_PASTE_(prefix, number)

/* Enters a span, and leaves it at the end of the enclosing block. */
#define CV_SPAN_SCOPE(...)                                                                         \
    const cv_span CV_UNIQUE_(cv_scope_, __COUNTER__)                                               \
        __attribute__((__cleanup__(cv_span_leave_scope_), __unused__)) =                           \
            cv_span_enter(__VA_ARGS__)

#define cv_is_enabled(...) (CV_LISTENING_() && cv_is_enabled(__VA_ARGS__))
#define cv_is_enabled_ex(...) (CV_LISTENING_() && cv_is_enabled_ex(__VA_ARGS__))
#define cv_span_leave(...) cv_span_leave_(__VA_ARGS__)

#define cv_span_enter(...) CV_ENTER_(cv_span_enter_(__VA_ARGS__))
#define cv_span_enter_v(...) CV_ENTER_(cv_span_enter_v(__VA_ARGS__))
#define cv_span_enter_text(...) CV_ENTER_(cv_span_enter_text(__VA_ARGS__))
#define cv_span_enter_ex(...) CV_ENTER_(cv_span_enter_ex_(__VA_ARGS__))
#define cv_span_enter_ex_v(...) CV_ENTER_(cv_span_enter_ex_v(__VA_ARGS__))
#define cv_span_enter_ex_text(...) CV_ENTER_(cv_span_enter_ex_text(__VA_ARGS__))
#define cv_span_enter_as(...) CV_ENTER_(cv_span_enter_as(__VA_ARGS__))
#define cv_scenario_enter(...) CV_ENTER_(cv_scenario_enter(__VA_ARGS__))
#define cv_scenario_enter_v(...) CV_ENTER_(cv_scenario_enter_v(__VA_ARGS__))
#define cv_scenario_enter_text(...) CV_ENTER_(cv_scenario_enter_text(__VA_ARGS__))

#define cv_flag(...) CV_EMIT_(cv_flag(__VA_ARGS__))
#define cv_flag_v(...) CV_EMIT_(cv_flag_v(__VA_ARGS__))
#define cv_flag_text(...) CV_EMIT_(cv_flag_text(__VA_ARGS__))
#define cv_flag_ex(...) CV_EMIT_(cv_flag_ex(__VA_ARGS__))
#define cv_flag_ex_v(...) CV_EMIT_(cv_flag_ex_v(__VA_ARGS__))
#define cv_flag_ex_text(...) CV_EMIT_(cv_flag_ex_text(__VA_ARGS__))
#define cv_message(...) CV_EMIT_(cv_message(__VA_ARGS__))
#define cv_message_v(...) CV_EMIT_(cv_message_v(__VA_ARGS__))
#define cv_message_text(...) CV_EMIT_(cv_message_text(__VA_ARGS__))
#define cv_message_ex(...) CV_EMIT_(cv_message_ex(__VA_ARGS__))
#define cv_message_ex_v(...) CV_EMIT_(cv_message_ex_v(__VA_ARGS__))
#define cv_message_ex_text(...) CV_EMIT_(cv_message_ex_text(__VA_ARGS__))
#define cv_alert(...) CV_EMIT_(cv_alert(__VA_ARGS__))
#define cv_alert_v(...) CV_EMIT_(cv_alert_v(__VA_ARGS__))
#define cv_alert_text(...) CV_EMIT_(cv_alert_text(__VA_ARGS__))
#define cv_counter(...) CV_EMIT_(cv_counter(__VA_ARGS__))

#define cv_flow_begin(...) CV_BEGIN_(cv_flow_begin(__VA_ARGS__))
#define cv_flow_begin_v(...) CV_BEGIN_(cv_flow_begin_v(__VA_ARGS__))
#define cv_flow_begin_text(...) CV_BEGIN_(cv_flow_begin_text(__VA_ARGS__))
#define cv_flow_begin_as(...) CV_BEGIN_(cv_flow_begin_as(__VA_ARGS__))
#define cv_flow_end(...) cv_flow_end_(__VA_ARGS__)

#endif

#ifdef __cplusplus
}
#endif

#endif

/* Outside the guard, for a file that defines this after another header has included us. */
#ifdef CVMARKERS_VS_COMPAT
#include "cvmarkers-vs.h"
#endif
