/*
 * Makes each call of the C headers, in the common subset of C99 and C++11. Each text names its
 * call. Variables that only markers use show whether CVMARKERS_DISABLE leaves them "unused".
 */
#define CVMARKERS_VS_COMPAT
#include <cvmarkers.h>

/* A va_list is spent by the call that reads it. */
#define WITH_ARGS(call)                                                                            \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, series);                                                                    \
        call;                                                                                      \
        va_end(args);                                                                              \
    } while (0)

static void call_with_lists(cv_series *series, ...)
{
    const cv_importance high = CV_IMPORTANCE_HIGH;
    WITH_ARGS(cv_span_leave(cv_span_enter_v(series, "span_v %d", args)));
    WITH_ARGS(cv_span_leave(cv_span_enter_ex_v(series, high, 7, "span_ex_v %d", args)));
    WITH_ARGS(cv_span_leave(cv_scenario_enter_v("scenario_v %d", args)));
    WITH_ARGS(cv_flag_v(series, "flag_v %d", args));
    WITH_ARGS(cv_flag_ex_v(series, high, 7, "flag_ex_v %d", args));
    WITH_ARGS(cv_message_v(series, "message_v %d", args));
    WITH_ARGS(cv_message_ex_v(series, high, 7, "message_ex_v %d", args));
    WITH_ARGS(cv_alert_v(series, "alert_v %d", args));
    WITH_ARGS(cv_flow_end(cv_flow_begin_v(series, "flow_v %d", args)));
}

static void call_ours(int number)
{
    const cv_importance high = CV_IMPORTANCE_HIGH;
    const char *text = "text";
    double value;
    cv_writer *writer = cv_writer_create(NULL, "Ours");
    cv_series *series = cv_series_create(writer, "C");
#if !defined(CVMARKERS_NO_MACROS) || defined(CVMARKERS_DISABLE)
    CV_SPAN_SCOPE(series, "scope %d", number);
    CV_SPAN_SCOPE(series, "scope");
#endif
    cv_span span = cv_span_enter(series, "span %d", number);
    cv_flow flow = cv_flow_begin(series, "flow %d", number);
    cv_span_leave(span);
    cv_flow_end(flow);
    cv_span_leave(cv_span_enter_text(series, text));
    cv_span_leave(cv_span_enter_ex(series, high, 7, "span_ex %d", number));
    cv_span_leave(cv_span_enter_ex_text(series, high, 7, text));
    cv_span_leave(cv_scenario_enter("scenario %d", number));
    cv_span_leave(cv_scenario_enter_text(text));
    cv_flow_end(cv_flow_begin_text(series, text));
    cv_flow_end(cv_flow_begin_as(series, "{}", text));
    cv_span_leave(cv_span_enter_as(series, high, 7, "{}", text));
    cv_flag(series, "flag %d", number);
    cv_flag_text(series, text);
    cv_flag_ex(series, high, 7, "flag_ex %d", number);
    cv_flag_ex_text(series, high, 7, text);
    cv_message(series, "message %d", number);
    cv_message_text(series, text);
    cv_message_ex(series, high, 7, "message_ex %d", number);
    cv_message_ex_text(series, high, 7, text);
    cv_alert(series, "alert %d", number);
    cv_alert_text(series, text);
    value = number / 2.0;
    cv_counter(series, "counter", value);
    if (cv_is_enabled(series) && cv_is_enabled_ex(series, high, 7) && cv_enable())
        call_with_lists(series, number);
    cv_series_destroy(series);
    cv_writer_destroy(writer);
}

static int failures;

static void check(HRESULT result)
{
    failures += FAILED(result);
}

static void leave(HRESULT result, const PCV_SPAN *span)
{
    check(result);
    check(CvLeaveSpan(*span));
}

/* With `suffix` empty, these are the names that follow UNICODE. */
#define CALL_VARIADIC(suffix, T)                                                                   \
    leave(CvEnterSpan##suffix(series, &span, T("EnterSpan %d"), 1), &span);                        \
    leave(CvEnterSpanEx##suffix(series, CvImportanceLow, 5, &span, T("EnterSpanEx %d"), 1),        \
          &span);                                                                                  \
    check(CvWriteFlag##suffix(series, T("WriteFlag %d"), 1));                                      \
    check(CvWriteFlagEx##suffix(series, CvImportanceHigh, 6, T("WriteFlagEx %d"), 1));             \
    check(CvWriteMessage##suffix(series, T("WriteMessage %d"), 1));                                \
    check(CvWriteMessageEx##suffix(series, CvImportanceCritical, 7, T("WriteMessageEx %d"), 1));   \
    check(CvWriteAlert##suffix(series, T("WriteAlert %d"), 1))

#define CALL_LISTED(suffix, T)                                                                     \
    WITH_ARGS(leave(CvEnterSpanV##suffix(series, &span, T("EnterSpan %d"), args), &span));         \
    WITH_ARGS(leave(                                                                               \
        CvEnterSpanExV##suffix(series, CvImportanceLow, 5, &span, T("EnterSpanEx %d"), args),      \
        &span));                                                                                   \
    WITH_ARGS(check(CvWriteFlagV##suffix(series, T("WriteFlag %d"), args)));                       \
    WITH_ARGS(                                                                                     \
        check(CvWriteFlagExV##suffix(series, CvImportanceHigh, 6, T("WriteFlagEx %d"), args)));    \
    WITH_ARGS(check(CvWriteMessageV##suffix(series, T("WriteMessage %d"), args)));                 \
    WITH_ARGS(check(CvWriteMessageExV##suffix(series, CvImportanceCritical, 7,                     \
                                              T("WriteMessageEx %d"), args)));                     \
    WITH_ARGS(check(CvWriteAlertV##suffix(series, T("WriteAlert %d"), args)))

#define NARROW(text) text
#define WIDE(text) L##text

static void write_to(PCV_MARKERSERIES series, ...)
{
    PCV_SPAN span;
    CALL_VARIADIC(A, NARROW);
    CALL_VARIADIC(W, WIDE);
    CALL_VARIADIC(, _T);
    CALL_LISTED(A, NARROW);
    CALL_LISTED(W, WIDE);
    CALL_LISTED(, TEXT);
}

static void call_theirs(void)
{
    static const GUID guid = {
        0x9f34bddd, 0xeae4, 0x40c9, {0xb6, 0x68, 0x91, 0xd7, 0x8f, 0xc0, 0xb3, 0x16}};
    const TCHAR name[MaxSeriesNameLengthInChars] = _T("Generic");
    const UINT code_page = CP_ACP;
    PCV_PROVIDER providers[3] = {NULL};
    PCV_MARKERSERIES series[6] = {NULL};
    check(CvInitProvider(&guid, &providers[0]));
    check(CvInitProvider(&CvDefaultProviderGuid, &providers[1]));
    check(CvCreateMarkerSeriesA(providers[0], "Narrow", &series[0]));
    check(CvCreateMarkerSeriesW(providers[0], L"Wide", &series[1]));
    check(CvCreateMarkerSeries(providers[0], name, &series[2]));
    check(CvCreateMarkerSeriesWithCodePageA(providers[1], "Paged", code_page, &series[3]));
    check(CvCreateMarkerSeriesW(providers[0], CvDefaultMarkerSeries, &series[4]));
    check(CvCreateDefaultMarkerSeriesOfDefaultProvider(&providers[2], &series[5]));
    check(CvIsEnabled(providers[0]));
    failures += !SUCCEEDED(CvIsEnabledEx(providers[0], CvImportanceNormal, CvDefaultCategory));
    for (int i = 0; i < 3; i++)
        check(CvReleaseProvider(providers[i]));
    for (int i = 0; i < 6; i++) {
        write_to(series[i], 1);
        check(CvReleaseMarkerSeries(series[i]));
    }
}

#ifdef __cplusplus
static int call_c(void)
#else
int main(void)
#endif
{
    call_ours(1);
    call_theirs();
    return failures;
}
