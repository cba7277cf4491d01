/*
 * libcvmarkers/vs: what <cvmarkers-vs.h> and <cvmarkersobj.h>, which have the names of Visual
 * Studio's marker SDK, cannot do through the calls of <cvmarkers.h>.
 *
 * This file maps their calls to ordinary markers. vs-text.c turns wide strings, code pages and
 * Windows' printf formats into UTF-8. vs-spans.c gives each open span a handle of one word.
 *
 * - A text is converted only if its marker is wanted, and without regard to the host's locale.
 * - Leaving a handle twice does no harm.
 */
#include <errno.h>
#include <string.h>

#include "libcvmarkers/marker.h"
#include "libcvmarkers/series.h"
#include "vs-spans.h"
#include "vs-text.h"

/* Most texts fit this, which spares small thread stacks the full buffers. */
enum { SHORT_TEXT = 256 };

struct call {
    enum cv_kind kind;
    cv_series *series;
    cv_importance importance;
    int category;
    bool is_wide;
    const void *format;
    cv_span span; /* the result */
};

/* The level that has no name, 3, is Windows' "warning". */
static cv_importance importance_of(int level)
{
    if (level <= CvImportanceCritical)
        return CV_IMPORTANCE_CRITICAL;
    if (level < CvImportanceNormal)
        return CV_IMPORTANCE_HIGH;
    return level == CvImportanceNormal ? CV_IMPORTANCE_NORMAL : CV_IMPORTANCE_LOW;
}

int cv_vs_series_create(cv_writer *writer, const void *name, unsigned code_page, cv_series **series)
{
    if (!cv_vs_knows_code_page(code_page))
        return 1;
    char bytes[CV_TEXT_BUFFER(CV_NAME_MAX)];
    cv_vs_text_add(&(struct cv_vs_text){bytes, CV_NAME_MAX, 0}, name, code_page);
    *series = cv_series_create(writer, bytes);
    if (!*series)
        return -1;
    (*series)->code_page = code_page == CV_VS_WIDE_ ? CP_UTF8 : code_page;
    return 0;
}

bool cv_vs_is_enabled(const cv_writer *writer, int level, const int *category)
{
    const struct cv_module *module = cv_tracer();
    if (!module)
        return false;
    cv_importance importance = importance_of(level);
    const struct cv_rule *rule =
        cv_providers_match(*module->providers, writer->guid.text, writer->name);
    if (category ? !cv_rule_keeps(rule, importance, *category) : !rule->enabled)
        return false;
    return cv_tracepoint_is_on(module->enabled[CV_KIND_SPAN][importance - 1]) ||
           cv_tracepoint_is_on(module->enabled[CV_KIND_FLAG][importance - 1]) ||
           cv_tracepoint_is_on(module->enabled[CV_KIND_MESSAGE][importance - 1]);
}

/* Returns false, and sends nothing, if larger buffers would keep more. */
static bool send_through(struct call *call, struct cv_vs_text format, struct cv_vs_text text,
                         va_list args)
{
    unsigned code_page = call->series ? call->series->code_page : CP_UTF8;
    cv_vs_text_add(&format, call->format, call->is_wide ? CV_VS_WIDE_ : code_page);
    cv_vs_text_format(&text, format.bytes, call->is_wide, code_page, args);
    if (text.limit < CV_TEXT_MAX && (cv_vs_text_is_full(&format) || cv_vs_text_is_full(&text)))
        return false;
    bool has_format = !cv_vs_text_is_full(&format) && strchr(format.bytes, '%');
    call->span = cv_marker_send(call->kind, call->series, call->importance, call->category,
                                text.bytes, has_format ? format.bytes : "");
    return true;
}

__attribute__((noinline)) static void send_long(struct call *call, va_list args)
{
    char format[CV_TEXT_BUFFER(CV_TEXT_MAX)], text[sizeof format];
    send_through(call, (struct cv_vs_text){format, CV_TEXT_MAX, 0},
                 (struct cv_vs_text){text, CV_TEXT_MAX, 0}, args);
}

static bool send_short(struct call *call, va_list args)
{
    char format[CV_TEXT_BUFFER(SHORT_TEXT)], text[sizeof format];
    return send_through(call, (struct cv_vs_text){format, SHORT_TEXT, 0},
                        (struct cv_vs_text){text, SHORT_TEXT, 0}, args);
}

cv_span cv_vs_emit(cv_vs_kind kind, cv_series *series, int level, int category, bool is_wide,
                   const void *format, va_list args)
{
    static const enum cv_kind kinds[] = {[CV_VS_SPAN_] = CV_KIND_SPAN,
                                         [CV_VS_FLAG_] = CV_KIND_FLAG,
                                         [CV_VS_MESSAGE_] = CV_KIND_MESSAGE};
    struct call call = {kinds[kind], series, importance_of(level), category, is_wide, format, {0}};
    if (!cv_marker_is_wanted(call.kind, series, call.importance, category))
        return call.span;
    int saved_errno = errno;
    if (!send_short(&call, args))
        send_long(&call, args);
    errno = saved_errno;
    return call.span;
}

int cv_vs_span_enter(cv_series *series, int level, int category, bool is_wide, const void *format,
                     va_list args, PCV_SPAN *span)
{
    cv_span entered = cv_vs_emit(CV_VS_SPAN_, series, level, category, is_wide, format, args);
    if (!entered.id)
        return 0;
    int saved_errno = errno;
    *span = cv_vs_spans_put(entered);
    errno = saved_errno;
    if (*span)
        return 0;
    /* Nobody else could leave it, and it would seem to last to the end of the recording. */
    cv_span_leave(entered);
    return -1;
}

void cv_vs_span_leave(PCV_SPAN span)
{
    cv_span_leave(cv_vs_spans_take(span));
}
