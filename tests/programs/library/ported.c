/* What code from Windows does with the SDK's C names. The argument picks a part. */
#define CVMARKERS_VS_COMPAT
#include <cvmarkers.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static PCV_PROVIDER provider;
static PCV_MARKERSERIES series;

static void formats(void)
{
    static const wchar_t broken[] = {0xd83d, 0xde00, 0xd83d, 'x', 0x110000, 0};
    static const wchar_t unterminated[] = {L'é', L'é'};
    int untouched = 0;
    CvWriteFlagW(series, L"Größe € 😀");
    CvWriteFlagW(series, L"%s %ls %ws %S %hs %hS", L"é", L"è", L"ê", "á", "à", "â");
    CvWriteFlagA(series, "%s %hs %S %ls %ws", "á", "à", L"é", L"è", L"ê");
    CvWriteFlagW(series, L"%c%lc%C%hc", L'é', L'€', 'a', 'b');
    CvWriteFlagA(series, "%c%C%wc", 'a', L'é', L'€');
    CvWriteFlagW(series, L"%I64d %I64x %I32d %Iu", INT64_MIN, UINT64_MAX, -1, (size_t)7);
    CvWriteFlagA(series, "%hhd %hu %ld %lld %zu %jd", 255, -1, -2L, -3LL, (size_t)4, (intmax_t)5);
    CvWriteFlagW(series, L"%+05d|%-4x|%#o|%*d|%*d|%.3d|%%", 1, 255U, 8U, 3, 1, -3, 2, 3);
    CvWriteFlagW(series, L"%.2f %8.1e %Lg %lf %p", 0.125, 1500.0, 2.5L, 1.0, (void *)16);
    CvWriteFlagW(series, L"%4s|%-4s|%.2s|%*.*S|%3c", L"é", L"é", unterminated, 3, 1, "ab", L'é');
    CvWriteFlagW(series, L"%s %S %s", (wchar_t *)NULL, (char *)NULL, broken);
    CvWriteFlagW(series, L"%d %n %s", 1, &untouched, L"x");
    CvWriteFlagA(series, "%d is 100%", untouched);
    CvWriteFlagW(series, L"");
}

static void lengths(void)
{
    static wchar_t euros[CvMaxTextLengthInChars + 1];
    wmemset(euros, L'€', CvMaxTextLengthInChars);
    CvWriteFlagW(series, euros);
    CvWriteFlagW(series, L"%s%d", euros, 1);
    CvWriteFlagW(series, L"%.100s%d", euros, 1);
    CvWriteFlagW(series, L"%2000000000d", 1);
    CvWriteFlagW(series, L"%8191s", L"abc");
    CvWriteFlagW(series, L"%8193s", L"abc");
    CvWriteFlagW(series, L"%-9000s", L"abc");
}

static void write_in_code_page(UINT code_page, const char *text)
{
    PCV_MARKERSERIES paged;
    HRESULT result = CvCreateMarkerSeriesWithCodePageA(provider, text, code_page, &paged);
    printf("%x ", (unsigned)result);
    CvWriteFlagA(paged, text);
    CvWriteFlagW(paged, L"é %S", text);
    CvReleaseMarkerSeries(paged);
}

static void code_pages(void)
{
    write_in_code_page(1252, "\x80\xe9\x81");
    write_in_code_page(932, "\x93\xfa\x95\x5c");
    write_in_code_page(28592, "\xb3");
    write_in_code_page(1258, "\xe0");
    write_in_code_page(CP_UTF8, "ü");
    write_in_code_page(4242, "x");
}

static void results(void)
{
    PCV_SPAN span = (PCV_SPAN)&span, other;
    PCV_PROVIDER no_provider;
    PCV_MARKERSERIES no_series;
    errno = EDOM;
    const HRESULT entered = CvEnterSpanExW(series, CvImportanceHigh, 3, &span, L"%s", L"é");
    const HRESULT written = CvWriteFlagA(series, "flag");
    const HRESULT left = CvLeaveSpan(span);
    printf("ok=%d span=%d errno=%d any=%d high=%d normal=%d other=%d\n",
           entered == S_OK && written == S_OK && left == S_OK && CvLeaveSpan(NULL) == S_OK,
           span != NULL, errno == EDOM, CvIsEnabled(provider),
           CvIsEnabledEx(provider, CvImportanceHigh, 3),
           CvIsEnabledEx(provider, CvImportanceNormal, 3),
           CvIsEnabledEx(provider, CvImportanceHigh, 4));
    const HRESULT refused[] = {CvInitProvider(NULL, &no_provider),
                               CvInitProvider(&CvDefaultProviderGuid, NULL),
                               CvReleaseProvider(NULL),
                               CvCreateMarkerSeriesA(NULL, "", &no_series),
                               CvCreateMarkerSeriesW(provider, NULL, &no_series),
                               CvCreateMarkerSeriesA(provider, "", NULL),
                               CvCreateDefaultMarkerSeriesOfDefaultProvider(NULL, &no_series),
                               CvReleaseMarkerSeries(NULL),
                               CvIsEnabled(NULL),
                               CvIsEnabledEx(NULL, CvImportanceLow, 0),
                               CvEnterSpanA(NULL, &other, ""),
                               CvEnterSpanA(series, NULL, ""),
                               CvEnterSpanW(series, &other, NULL),
                               CvWriteMessageW(NULL, L""),
                               CvWriteAlertA(series, NULL)};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        printf("%x ", (unsigned)refused[i]);
}

enum { THREADS = 4, ROUNDS = 500 };

/* Each thread leaves the span that it finds here, which is mostly another thread's. */
static PCV_SPAN passed;

static void *pass_spans(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        wchar_t format[32];
        PCV_SPAN span;
        swprintf(format, 32, L"%ls %%d", L"étape");
        CvEnterSpanW(series, &span, format, i);
        CvLeaveSpan(__atomic_exchange_n(&passed, span, __ATOMIC_ACQ_REL));
    }
    return unused;
}

static void handles(void)
{
    PCV_SPAN twice, next;
    CvEnterSpanA(series, &twice, "left twice");
    CvLeaveSpan(twice);
    CvEnterSpanA(series, &next, "never left");
    CvLeaveSpan(twice);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, pass_spans, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CvLeaveSpan(passed);
}

static void exhaustion(void)
{
    PCV_SPAN first, span;
    int open = 0;
    HRESULT result = CvEnterSpanA(series, &first, "");
    for (; result == S_OK && open < 1000000; open++)
        result = CvEnterSpanA(series, &span, "");
    CvLeaveSpan(first);
    printf("%d %x %x", open, (unsigned)result, (unsigned)CvEnterSpanA(series, &span, ""));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {{"formats", formats}, {"lengths", lengths}, {"code-pages", code_pages},
                 {"results", results}, {"handles", handles}, {"exhaustion", exhaustion}};
    setlocale(LC_ALL, "");
    CvCreateDefaultMarkerSeriesOfDefaultProvider(&provider, &series);
    for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof *parts; i++)
        if (strcmp(argv[1], parts[i].name) == 0)
            parts[i].run();
    CvReleaseProvider(provider);
    return CvReleaseMarkerSeries(series);
}
