/* SPDX-License-Identifier: MIT */
/*
 * The C++ names of the SDK of Visual Studio's Concurrency Visualizer. Each call takes narrow and
 * wide text, whether or not UNICODE is defined. New code is better served by <cvmarkers.hpp>.
 */
#ifndef CVMARKERSOBJ_H
#define CVMARKERSOBJ_H

#ifndef __cplusplus
#error "<cvmarkersobj.h> is for C++. In C, include <cvmarkers.h> with -DCVMARKERS_VS_COMPAT."
#endif

#include "cvmarkers-vs.h"

/*
 * Defines the narrow and the wide overload of `head`(PARAMETERS format, ...). Each of `parameters`
 * has its comma. `position` is that of the format, counting `this`.
 */
#define CV_VS_OVERLOAD_(check, type, is_wide, head, position, parameters, qualifier, keep, what)   \
    check(position, (position) + 1) head(CV_VS_SPREAD_ parameters const type *format, ...)         \
        qualifier                                                                                  \
    {                                                                                              \
        if (CV_LISTENING_() && format) {                                                           \
            va_list args;                                                                          \
            va_start(args, format);                                                                \
            keep cv_vs_emit(CV_VS_SPREAD_ what, is_wide, format, args);                            \
            va_end(args);                                                                          \
        }                                                                                          \
    }
#define CV_VS_OVERLOADS_(...)                                                                      \
    CV_VS_OVERLOAD_(CV_VS_CHECK_A_, char, false, __VA_ARGS__)                                      \
    CV_VS_OVERLOAD_(CV_VS_CHECK_W_, wchar_t, true, __VA_ARGS__)
#define CV_VS_WRITE_(name, position, parameters, kind, level, category)                            \
    CV_VS_OVERLOADS_(void name, position, parameters, const, , (kind, series_, level, category))
#define CV_VS_SPAN_OF_(position, parameters, level, category)                                      \
    CV_VS_OVERLOADS_(span, position, (const marker_series &series, CV_VS_SPREAD_ parameters), ,    \
                     span_ =, (CV_VS_SPAN_, series.series_, level, category))

namespace Concurrency
{
namespace diagnostic
{
#ifdef CVMARKERS_DISABLE
/* Keeps the linker from mixing these empty functions with those of a file that has markers. */
inline namespace disabled
{
#endif

enum marker_importance {
    critical_importance = CvImportanceCritical,
    high_importance = CvImportanceHigh,
    normal_importance = CvImportanceNormal,
    low_importance = CvImportanceLow
};

/* If it cannot be created, its markers go to the default provider's unnamed series. */
class marker_series
{
  public:
    marker_series()
    {
        create(&CvDefaultProviderGuid, "", CP_UTF8);
    }
    marker_series(const char *name)
    {
        create(&CvDefaultProviderGuid, name, CP_UTF8);
    }
    marker_series(const wchar_t *name)
    {
        create(&CvDefaultProviderGuid, name, CV_VS_WIDE_);
    }
    marker_series(const GUID *guid)
    {
        create(guid, "", CP_UTF8);
    }
    marker_series(const GUID *guid, const char *name)
    {
        create(guid, name, CP_UTF8);
    }
    marker_series(const GUID *guid, const wchar_t *name)
    {
        create(guid, name, CV_VS_WIDE_);
    }
    marker_series(const marker_series &) = delete;
    marker_series &operator=(const marker_series &) = delete;

    ~marker_series()
    {
        cv_series_destroy(series_);
        cv_writer_destroy(provider_);
    }

    bool is_enabled() const
    {
        return CvIsEnabled(provider_) == S_OK;
    }

    bool is_enabled(marker_importance level, int category = CvDefaultCategory) const
    {
        return CvIsEnabledEx(provider_, static_cast<CV_IMPORTANCE>(level), category) == S_OK;
    }

    /* clang-format off */
    CV_VS_WRITE_(write_flag, 2, (), CV_VS_FLAG_, normal_importance, CvDefaultFlagCategory)
    CV_VS_WRITE_(write_flag, 3, (marker_importance level,), CV_VS_FLAG_, level, CvDefaultFlagCategory)
    CV_VS_WRITE_(write_flag, 3, (int category,), CV_VS_FLAG_, normal_importance, category)
    CV_VS_WRITE_(write_flag, 4, (marker_importance level, int category,), CV_VS_FLAG_, level, category)
    CV_VS_WRITE_(write_message, 2, (), CV_VS_MESSAGE_, normal_importance, CvDefaultCategory)
    CV_VS_WRITE_(write_message, 3, (marker_importance level,), CV_VS_MESSAGE_, level, CvDefaultCategory)
    CV_VS_WRITE_(write_message, 3, (int category,), CV_VS_MESSAGE_, normal_importance, category)
    CV_VS_WRITE_(write_message, 4, (marker_importance level, int category,), CV_VS_MESSAGE_, level, category)
    CV_VS_WRITE_(write_alert, 2, (), CV_VS_FLAG_, critical_importance, CvAlertCategory)

  private:
    friend class span;
    /* clang-format on */

    void create(const GUID *guid, const void *name, unsigned code_page)
    {
        CvInitProvider(guid ? guid : &CvDefaultProviderGuid, &provider_);
        cv_vs_create_series_(provider_, name ? name : L"", code_page, &series_);
    }

    PCV_PROVIDER provider_ = nullptr;
    PCV_MARKERSERIES series_ = nullptr;
};

/* It ends in its destructor, which may run on another thread and after that of its series. */
class span
{
  public:
    span(const span &) = delete;
    span &operator=(const span &) = delete;
    ~span()
    {
        cv_span_leave(span_);
    }

    /* clang-format off */
    CV_VS_SPAN_OF_(3, (), normal_importance, CvDefaultCategory)
    CV_VS_SPAN_OF_(4, (marker_importance level,), level, CvDefaultCategory)
    CV_VS_SPAN_OF_(4, (int category,), normal_importance, category)
    CV_VS_SPAN_OF_(5, (marker_importance level, int category,), level, category)

  private:
    cv_span span_ = cv_span();
    /* clang-format on */
};

#ifdef CVMARKERS_DISABLE
} // namespace disabled
#endif
} // namespace diagnostic
} // namespace Concurrency

namespace concurrency = Concurrency;

#undef CV_VS_OVERLOAD_
#undef CV_VS_OVERLOADS_
#undef CV_VS_WRITE_
#undef CV_VS_SPAN_OF_

#endif
