/* SPDX-License-Identifier: MIT */
/*
 * The C names of the SDK of Visual Studio's Concurrency Visualizer, on top of <cvmarkers.h>, which
 * includes this file under -DCVMARKERS_VS_COMPAT.
 *
 * These are functions, so their arguments are always evaluated. Their formats are in the dialect of
 * Windows, which the compiler cannot check. If yours are all standard, define
 * CVMARKERS_VS_CHECK_FORMATS to have the narrow ones checked.
 *
 * A program that has its own GUID, HRESULT, UINT or TCHAR declares them first, and defines the
 * usual guard of each or CVMARKERS_VS_OWN_TYPES for all four. Macros that it has defined are left
 * alone.
 */
#ifndef CVMARKERS_VS_H
#define CVMARKERS_VS_H

#include "cvmarkers.h"

#if __SIZEOF_WCHAR_T__ != 4
#error "cvmarkers takes libc's wchar_t: compile without -fshort-wchar"
#endif

#ifdef UNICODE
#define CV_VS_NAME_(name) name##W
#define CV_VS_TEXT_(text) L##text
#define CV_VS_CHARACTER_ wchar_t
#else
#define CV_VS_NAME_(name) name##A
#define CV_VS_TEXT_(text) text
#define CV_VS_CHARACTER_ char
#endif

#ifndef CVMARKERS_VS_OWN_TYPES
#if !defined(GUID_DEFINED) && !defined(GUID)
#define GUID_DEFINED
typedef struct _GUID {
    uint32_t Data1;
    uint16_t Data2, Data3;
    uint8_t Data4[8];
} GUID;
#endif
#if !defined(_HRESULT_DEFINED) && !defined(HRESULT)
#define _HRESULT_DEFINED
typedef int32_t HRESULT;
#endif
#if !defined(_UINT_DEFINED) && !defined(UINT)
#define _UINT_DEFINED
typedef unsigned int UINT;
#endif
#if !defined(_TCHAR_DEFINED) && !defined(TCHAR)
#define _TCHAR_DEFINED
typedef CV_VS_CHARACTER_ TCHAR;
#endif
#endif

#ifndef S_OK
#define S_OK 0
#endif
#ifndef S_FALSE
#define S_FALSE 1
#endif
/* 0x80070057 and 0x8007000e, written so that they stay negative in an HRESULT of any width. */
#ifndef E_INVALIDARG
#define E_INVALIDARG (INT32_MIN + 0x70057)
#endif
#ifndef E_OUTOFMEMORY
#define E_OUTOFMEMORY (INT32_MIN + 0x7000e)
#endif
#ifndef SUCCEEDED
#define SUCCEEDED(result) (CV_VS_CAST_(HRESULT, result) >= 0)
#endif
#ifndef FAILED
#define FAILED(result) (CV_VS_CAST_(HRESULT, result) < 0)
#endif
#ifndef _T
#define _T(text) CV_VS_TEXT_(text)
#endif
#ifndef TEXT
#define TEXT(text) CV_VS_TEXT_(text)
#endif
#ifndef CP_ACP
#define CP_ACP 0
#endif
#ifndef CP_UTF8
#define CP_UTF8 65001
#endif

#ifdef __cplusplus
#define CV_VS_CAST_(type, value) static_cast<type>(value)
extern "C" {
#else
#define CV_VS_CAST_(type, value) ((type)(value))
#endif

/* A provider is a writer and a series is a series, so the calls of <cvmarkers.h> take them too. */
typedef cv_writer *PCV_PROVIDER;
typedef cv_series *PCV_MARKERSERIES;
typedef struct cv_vs_span *PCV_SPAN;

typedef enum CV_IMPORTANCE {
    CvImportanceCritical = 1,
    CvImportanceHigh = 2,
    CvImportanceNormal = 4,
    CvImportanceLow = 5
} CV_IMPORTANCE;

#define CvDefaultMarkerSeries L""
#define CvDefaultCategory 0
#define CvDefaultFlagCategory 1
#define CvAlertCategory (-1)

/* For the callers' buffers. The limits that hold are CV_NAME_MAX and CV_TEXT_MAX. */
#define MaxSeriesNameLengthInChars 32
#define CvMaxTextLengthInChars 8192

__attribute__((__unused__)) static const GUID CvDefaultProviderGuid = {
    0x8d4925ab, 0x505a, 0x483b, {0xa7, 0xe0, 0x6f, 0x82, 0x4a, 0x07, 0xa6, 0xf0}};

/* From here to CvInitProvider is the support for the names, and not for programs to call. */

typedef enum cv_vs_kind { CV_VS_SPAN_, CV_VS_FLAG_, CV_VS_MESSAGE_ } cv_vs_kind;

/* Windows' number for UTF-32, which here stands for a string of wchar_t. */
#define CV_VS_WIDE_ 12000U

#ifndef CVMARKERS_DISABLE

/* These two return 0, or 1 for a code page that libc does not know, or -1 if memory ran out. */
CV_EXPORT_ int cv_vs_series_create(cv_writer *writer, const void *name, unsigned code_page,
                                   cv_series **series);
CV_EXPORT_ int cv_vs_span_enter(cv_series *series, int level, int category, bool is_wide,
                                const void *format, va_list args, PCV_SPAN *span);
CV_EXPORT_ void cv_vs_span_leave(PCV_SPAN span);

/* `level` is a CV_IMPORTANCE. A span that this enters is the caller's to leave. */
CV_EXPORT_ cv_span cv_vs_emit(cv_vs_kind kind, cv_series *series, int level, int category,
                              bool is_wide, const void *format, va_list args);

/* With `category` NULL, whether any category is kept. */
CV_EXPORT_ bool cv_vs_is_enabled(const cv_writer *writer, int level, const int *category);

#else

static inline int cv_vs_series_create(cv_writer *writer, const void *name, unsigned code_page,
                                      cv_series **series)
{
    (void)name, (void)code_page;
    *series = cv_series_create(writer, "");
    return 0;
}

static inline int cv_vs_span_enter(cv_series *series, int level, int category, bool is_wide,
                                   const void *format, va_list args, PCV_SPAN *span)
{
    (void)series, (void)level, (void)category, (void)is_wide, (void)format, (void)args, (void)span;
    return 0;
}

static inline void cv_vs_span_leave(PCV_SPAN span)
{
    (void)span;
}

static inline cv_span cv_vs_emit(cv_vs_kind kind, cv_series *series, int level, int category,
                                 bool is_wide, const void *format, va_list args)
{
    (void)kind, (void)series, (void)level, (void)category, (void)is_wide, (void)format, (void)args;
    return cv_no_span_();
}

static inline bool cv_vs_is_enabled(const cv_writer *writer, int level, const int *category)
{
    (void)writer, (void)level, (void)category;
    return false;
}

#endif

static inline HRESULT cv_vs_result_(int outcome)
{
    return outcome == 0 ? S_OK : outcome > 0 ? E_INVALIDARG : E_OUTOFMEMORY;
}

static inline char *cv_vs_put_hex_(char *out, unsigned long value, int digits)
{
    while (digits-- > 0)
        *out++ = "0123456789abcdef"[value >> 4 * digits & 15];
    return out;
}

static inline HRESULT cv_vs_create_series_(PCV_PROVIDER provider, const void *name,
                                           unsigned code_page, PCV_MARKERSERIES *series)
{
    if (series)
        *series = NULL;
    if (!provider || !name || !series)
        return E_INVALIDARG;
    return cv_vs_result_(cv_vs_series_create(provider, name, code_page, series));
}

static inline HRESULT cv_vs_enter_(PCV_MARKERSERIES series, int level, int category, PCV_SPAN *span,
                                   bool is_wide, const void *format, va_list args)
{
    if (span)
        *span = NULL;
    if (!series || !span || !format)
        return E_INVALIDARG;
    if (!CV_LISTENING_())
        return S_OK;
    return cv_vs_result_(cv_vs_span_enter(series, level, category, is_wide, format, args, span));
}

static inline HRESULT cv_vs_write_(cv_vs_kind kind, PCV_MARKERSERIES series, int level,
                                   int category, bool is_wide, const void *format, va_list args)
{
    if (!series || !format)
        return E_INVALIDARG;
    if (CV_LISTENING_())
        cv_vs_emit(kind, series, level, category, is_wide, format, args);
    return S_OK;
}

/* It reads the GUID by its fields, because a program's own type may have wider ones. */
static inline HRESULT CvInitProvider(const GUID *guid, PCV_PROVIDER *provider)
{
    char text[] = CV_DEFAULT_PROVIDER_GUID;
    int i;
    if (provider)
        *provider = NULL;
    if (!guid || !provider)
        return E_INVALIDARG;
    cv_vs_put_hex_(text, guid->Data1, 8);
    cv_vs_put_hex_(text + 9, guid->Data2, 4);
    cv_vs_put_hex_(text + 14, guid->Data3, 4);
    for (i = 0; i < 8; i++)
        cv_vs_put_hex_(&text[(i < 2 ? 19 : 20) + 2 * i], guid->Data4[i], 2);
    *provider =
        cv_writer_create(__builtin_strcmp(text, CV_DEFAULT_PROVIDER_GUID) ? text : NULL, NULL);
    return *provider ? S_OK : E_OUTOFMEMORY;
}

/* Its series live on. */
static inline HRESULT CvReleaseProvider(PCV_PROVIDER provider)
{
    if (!provider)
        return E_INVALIDARG;
    cv_writer_destroy(provider);
    return S_OK;
}

static inline HRESULT CvCreateMarkerSeriesA(PCV_PROVIDER provider, const char *name,
                                            PCV_MARKERSERIES *series)
{
    return cv_vs_create_series_(provider, name, CP_UTF8, series);
}

static inline HRESULT CvCreateMarkerSeriesW(PCV_PROVIDER provider, const wchar_t *name,
                                            PCV_MARKERSERIES *series)
{
    return cv_vs_create_series_(provider, name, CV_VS_WIDE_, series);
}

/* The code page is that of the name and of the narrow texts of the series. CP_ACP is UTF-8. */
static inline HRESULT CvCreateMarkerSeriesWithCodePageA(PCV_PROVIDER provider, const char *name,
                                                        unsigned code_page,
                                                        PCV_MARKERSERIES *series)
{
    return cv_vs_create_series_(provider, code_page == CV_VS_WIDE_ ? NULL : name, code_page,
                                series);
}

static inline HRESULT CvCreateDefaultMarkerSeriesOfDefaultProvider(PCV_PROVIDER *provider,
                                                                   PCV_MARKERSERIES *series)
{
    HRESULT result;
    if (!provider || !series)
        return E_INVALIDARG;
    *provider = cv_writer_create(NULL, NULL);
    *series = NULL;
    result = *provider ? CvCreateMarkerSeriesA(*provider, "", series) : E_OUTOFMEMORY;
    if (result != S_OK) {
        cv_writer_destroy(*provider);
        *provider = NULL;
    }
    return result;
}

static inline HRESULT CvReleaseMarkerSeries(PCV_MARKERSERIES series)
{
    if (!series)
        return E_INVALIDARG;
    cv_series_destroy(series);
    return S_OK;
}

/* S_OK if any marker of the provider would be recorded now, otherwise S_FALSE. */
static inline HRESULT CvIsEnabled(PCV_PROVIDER provider)
{
    if (!provider)
        return E_INVALIDARG;
    return CV_LISTENING_() && cv_vs_is_enabled(provider, CvImportanceCritical, NULL) ? S_OK
                                                                                     : S_FALSE;
}

static inline HRESULT CvIsEnabledEx(PCV_PROVIDER provider, CV_IMPORTANCE level, int category)
{
    if (!provider)
        return E_INVALIDARG;
    return CV_LISTENING_() && cv_vs_is_enabled(provider, CV_VS_CAST_(int, level), &category)
               ? S_OK
               : S_FALSE;
}

/* On any thread. NULL, and a span that was left already, are harmless. */
static inline HRESULT CvLeaveSpan(PCV_SPAN span)
{
    if (span)
        cv_vs_span_leave(span);
    return S_OK;
}

#ifdef CVMARKERS_VS_CHECK_FORMATS
#define CV_VS_CHECK_A_(format, first) CV_PRINTF_(format, first)
#else
#define CV_VS_CHECK_A_(format, first)
#endif
#define CV_VS_CHECK_W_(format, first)

/*
 * Defines NAME{A,W}(PARAMETERS, format, ...) and NAMEV{A,W}(PARAMETERS, format, va_list), which
 * call `function` with `arguments` and the text. `position` is that of the format.
 */
#define CV_VS_SPREAD_(...) __VA_ARGS__
#define CV_VS_DEFINE_PAIR_(name, name_v, check, type, is_wide, position, parameters, function,     \
                           arguments)                                                              \
    check(position, 0) static inline HRESULT name_v(CV_VS_SPREAD_ parameters, const type *format,  \
                                                    va_list args)                                  \
    {                                                                                              \
        return function(CV_VS_SPREAD_ arguments, is_wide, format, args);                           \
    }                                                                                              \
    check(position, (position) + 1) static inline HRESULT name(CV_VS_SPREAD_ parameters,           \
                                                               const type *format, ...)            \
    {                                                                                              \
        HRESULT result;                                                                            \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        result = function(CV_VS_SPREAD_ arguments, is_wide, format, args);                         \
        va_end(args);                                                                              \
        return result;                                                                             \
    }
#define CV_VS_DEFINE_(name, ...)                                                                   \
    CV_VS_DEFINE_PAIR_(name##A, name##VA, CV_VS_CHECK_A_, char, false, __VA_ARGS__)                \
    CV_VS_DEFINE_PAIR_(name##W, name##VW, CV_VS_CHECK_W_, wchar_t, true, __VA_ARGS__)

/* clang-format off */
CV_VS_DEFINE_(CvEnterSpan, 3, (PCV_MARKERSERIES series, PCV_SPAN *span),
              cv_vs_enter_, (series, CvImportanceNormal, CvDefaultCategory, span))
CV_VS_DEFINE_(CvEnterSpanEx, 5,
              (PCV_MARKERSERIES series, CV_IMPORTANCE level, int category, PCV_SPAN *span),
              cv_vs_enter_, (series, CV_VS_CAST_(int, level), category, span))
CV_VS_DEFINE_(CvWriteFlag, 2, (PCV_MARKERSERIES series),
              cv_vs_write_, (CV_VS_FLAG_, series, CvImportanceNormal, CvDefaultFlagCategory))
CV_VS_DEFINE_(CvWriteFlagEx, 4, (PCV_MARKERSERIES series, CV_IMPORTANCE level, int category),
              cv_vs_write_, (CV_VS_FLAG_, series, CV_VS_CAST_(int, level), category))
CV_VS_DEFINE_(CvWriteMessage, 2, (PCV_MARKERSERIES series),
              cv_vs_write_, (CV_VS_MESSAGE_, series, CvImportanceNormal, CvDefaultCategory))
CV_VS_DEFINE_(CvWriteMessageEx, 4, (PCV_MARKERSERIES series, CV_IMPORTANCE level, int category),
              cv_vs_write_, (CV_VS_MESSAGE_, series, CV_VS_CAST_(int, level), category))
CV_VS_DEFINE_(CvWriteAlert, 2, (PCV_MARKERSERIES series),
              cv_vs_write_, (CV_VS_FLAG_, series, CvImportanceCritical, CvAlertCategory))
/* clang-format on */

#define CvCreateMarkerSeries CV_VS_NAME_(CvCreateMarkerSeries)
#define CvEnterSpan CV_VS_NAME_(CvEnterSpan)
#define CvEnterSpanV CV_VS_NAME_(CvEnterSpanV)
#define CvEnterSpanEx CV_VS_NAME_(CvEnterSpanEx)
#define CvEnterSpanExV CV_VS_NAME_(CvEnterSpanExV)
#define CvWriteFlag CV_VS_NAME_(CvWriteFlag)
#define CvWriteFlagV CV_VS_NAME_(CvWriteFlagV)
#define CvWriteFlagEx CV_VS_NAME_(CvWriteFlagEx)
#define CvWriteFlagExV CV_VS_NAME_(CvWriteFlagExV)
#define CvWriteMessage CV_VS_NAME_(CvWriteMessage)
#define CvWriteMessageV CV_VS_NAME_(CvWriteMessageV)
#define CvWriteMessageEx CV_VS_NAME_(CvWriteMessageEx)
#define CvWriteMessageExV CV_VS_NAME_(CvWriteMessageExV)
#define CvWriteAlert CV_VS_NAME_(CvWriteAlert)
#define CvWriteAlertV CV_VS_NAME_(CvWriteAlertV)

#ifdef __cplusplus
}
#endif

#endif
