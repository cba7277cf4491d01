/* SPDX-License-Identifier: MIT */
/*
 * cvmarkers for C++11 and later. It needs no exceptions, RTTI or C++ library.
 *
 * These are functions, so their arguments are always evaluated. While nobody listens they test one
 * word and format nothing. CV_LAZY skips the arguments too.
 * They are variadic functions, not templates, because only those have their formats checked by gcc.
 */
#ifndef CVMARKERS_HPP
#define CVMARKERS_HPP

#include "cvmarkers.h"

/* In a variadic function whose last named parameter is `format`: runs `call` with its `args`. */
#define CV_WITH_ARGS_(call)                                                                        \
    do {                                                                                           \
        if (CV_LISTENING_()) {                                                                     \
            va_list args;                                                                          \
            va_start(args, format);                                                                \
            call;                                                                                  \
            va_end(args);                                                                          \
        }                                                                                          \
    } while (false)

/*
 * Evaluates an expression only while someone listens, and otherwise gives an empty span or flow:
 *
 *     auto span = CV_LAZY(cvmarkers::span(tiles, "%s", describe().c_str()));
 */
#define CV_LAZY(...) (CV_LISTENING_() ? (__VA_ARGS__) : decltype(__VA_ARGS__)())

namespace cvmarkers
{
#ifdef CVMARKERS_DISABLE
/* Keeps the linker from mixing these empty functions with those of a file that has markers. */
inline namespace disabled
{
#endif

enum class importance {
    low = CV_IMPORTANCE_LOW,
    normal = CV_IMPORTANCE_NORMAL,
    high = CV_IMPORTANCE_HIGH,
    critical = CV_IMPORTANCE_CRITICAL
};

struct plain_text {
    const char *characters;
};

/* Stands for a format and its arguments: a string in which '%' means nothing. It is not copied. */
inline plain_text text(const char *characters)
{
    return {characters};
}

template <typename String> auto text(const String &string) -> decltype(plain_text{string.c_str()})
{
    return {string.c_str()};
}

namespace detail
{
inline cv_importance to_c(importance level)
{
    return static_cast<cv_importance>(level);
}

/* Owns a handle of the C interface, and ends it once. All zero is none. */
template <typename Handle, typename Ending> class owner
{
  public:
    owner() = default;
    explicit constexpr owner(Handle handle) : handle_(handle)
    {
    }
    owner(owner &&other) noexcept : handle_(other.release())
    {
    }
    owner &operator=(owner &&other) noexcept
    {
        reset(other.release());
        return *this;
    }
    ~owner()
    {
        reset(Handle());
    }

    Handle get() const
    {
        return handle_;
    }

    Handle release()
    {
        Handle held = handle_;
        handle_ = Handle();
        return held;
    }

    void reset(Handle handle)
    {
        Handle held = handle_;
        handle_ = handle;
        Ending::end(held);
    }

  private:
    Handle handle_ = Handle();
};

struct ending {
    static void end(cv_writer *handle)
    {
        cv_writer_destroy(handle);
    }
    static void end(cv_series *handle)
    {
        cv_series_destroy(handle);
    }
    static void end(cv_span handle)
    {
        cv_span_leave(handle);
    }
};
} // namespace detail

/* A provider of markers. An empty one, also after a move or a failure, is the default provider. */
class writer
{
  public:
    writer() = default;
    explicit writer(const char *name) : owned_(cv_writer_create(nullptr, name))
    {
    }
    writer(const char *guid, const char *name) : owned_(cv_writer_create(guid, name))
    {
    }

    /* False if it is empty. After a constructor, errno then says why: EINVAL is a bad GUID. */
    explicit operator bool() const
    {
        return get() != nullptr;
    }
    cv_writer *get() const
    {
        return owned_.get();
    }

  private:
    detail::owner<cv_writer *, detail::ending> owned_;
};

/* Work that was handed over. It is copied along with the work, so no destructor ends it. */
class flow
{
  public:
    flow() = default;
    explicit flow(cv_flow begun) : handle_(begun)
    {
    }

    void end() const
    {
        cv_flow_end(handle_);
    }
    cv_flow get() const
    {
        return handle_;
    }

  private:
    cv_flow handle_ = cv_flow();
};

/* A group of markers, which may outlive its writer. An empty one is the default series. */
class series
{
  public:
    series() = default;
    explicit series(const char *name) : owned_(cv_series_create(nullptr, name))
    {
    }
    series(const writer &provider, const char *name)
        : owned_(cv_series_create(provider.get(), name))
    {
    }

    cv_series *get() const
    {
        return owned_.get();
    }

    /* For the macros of the C interface. Not of a temporary, which would leave it dangling. */
    operator cv_series *() const &
    {
        return get();
    }
    operator cv_series *() const && = delete;

    bool is_enabled() const
    {
        return cv_is_enabled(get());
    }
    bool is_enabled(importance level, int category) const
    {
        return cv_is_enabled_ex(get(), detail::to_c(level), category);
    }

    CV_PRINTF_(2, 3) void flag(const char *format, ...) const
    {
        CV_WITH_ARGS_(cv_flag_v(get(), format, args));
    }
    CV_PRINTF_(4, 5) void flag(importance level, int category, const char *format, ...) const
    {
        CV_WITH_ARGS_(cv_flag_ex_v(get(), detail::to_c(level), category, format, args));
    }
    void flag(plain_text plain) const
    {
        cv_flag_text(get(), plain.characters);
    }
    void flag(importance level, int category, plain_text plain) const
    {
        cv_flag_ex_text(get(), detail::to_c(level), category, plain.characters);
    }

    CV_PRINTF_(2, 3) void message(const char *format, ...) const
    {
        CV_WITH_ARGS_(cv_message_v(get(), format, args));
    }
    CV_PRINTF_(4, 5) void message(importance level, int category, const char *format, ...) const
    {
        CV_WITH_ARGS_(cv_message_ex_v(get(), detail::to_c(level), category, format, args));
    }
    void message(plain_text plain) const
    {
        cv_message_text(get(), plain.characters);
    }
    void message(importance level, int category, plain_text plain) const
    {
        cv_message_ex_text(get(), detail::to_c(level), category, plain.characters);
    }

    CV_PRINTF_(2, 3) void alert(const char *format, ...) const
    {
        CV_WITH_ARGS_(cv_alert_v(get(), format, args));
    }
    void alert(plain_text plain) const
    {
        cv_alert_text(get(), plain.characters);
    }

    void counter(const char *name, double value) const
    {
        cv_counter(get(), name, value);
    }

    CV_PRINTF_(2, 3) flow begin_flow(const char *format, ...) const
    {
        cv_flow begun = cv_flow();
        CV_WITH_ARGS_(begun = cv_flow_begin_v(get(), format, args));
        return flow(begun);
    }
    flow begin_flow(plain_text plain) const
    {
        return flow(cv_flow_begin_text(get(), plain.characters));
    }

  private:
    detail::owner<cv_series *, detail::ending> owned_;
};

/* A stretch of time, left by its destructor on whichever thread it was moved to. */
class span
{
  public:
    span() = default;

    /* Takes over what a macro of the C interface entered. */
    explicit span(cv_span entered) : owned_(entered)
    {
    }

    CV_PRINTF_(3, 4) span(const series &group, const char *format, ...)
    {
        CV_WITH_ARGS_(owned_.reset(cv_span_enter_v(group.get(), format, args)));
    }
    CV_PRINTF_(5, 6)
    span(const series &group, importance level, int category, const char *format, ...)
    {
        CV_WITH_ARGS_(owned_.reset(
            cv_span_enter_ex_v(group.get(), detail::to_c(level), category, format, args)));
    }
    span(const series &group, plain_text plain)
        : owned_(cv_span_enter_text(group.get(), plain.characters))
    {
    }
    span(const series &group, importance level, int category, plain_text plain)
        : owned_(
              cv_span_enter_ex_text(group.get(), detail::to_c(level), category, plain.characters))
    {
    }

    /* Whether it was recorded and is still open. */
    explicit operator bool() const
    {
        return owned_.get().id != 0;
    }

    /* Leaves it early. Assigning to a span also leaves the one that it held. */
    void leave()
    {
        owned_.reset(cv_span());
    }

    /* Gives it up, still open, for cv_span_leave(). */
    cv_span release()
    {
        return owned_.release();
    }

  private:
    detail::owner<cv_span, detail::ending> owned_;
};

/* A phase of the whole program. No provider file removes it. */
class scenario : public span
{
  public:
    scenario() = default;
    CV_PRINTF_(2, 3) explicit scenario(const char *format, ...)
    {
        CV_WITH_ARGS_(span::operator=(span(cv_scenario_enter_v(format, args))));
    }
    explicit scenario(plain_text plain) : span(cv_scenario_enter_text(plain.characters))
    {
    }
};

#ifdef CVMARKERS_DISABLE
} // namespace disabled
#endif
} // namespace cvmarkers

#undef CV_WITH_ARGS_

#endif
