// Makes each call of every header. In this file's own texts, the number is that of the call.
#include "every-call.c"

#include <cvmarkers.hpp>
#include <cvmarkersobj.h>

struct String {
    const char *c_str() const
    {
        return "100%d";
    }
};

static void call_ours_in_cpp()
{
    using namespace cvmarkers;
    const importance high = importance::high;
    const writer by_name("Ours"), by_guid(CV_DEFAULT_PROVIDER_GUID, "Named"), no_writer;
    const series group(by_name, "C++"), of_default("Default's"), unnamed;
    failures += !by_guid || no_writer || !by_name.get() || !of_default.get() || unnamed.get();
    const plain_text plain = text("100%d");

    span formatted(group, "span %d", 1), extended(group, high, 7, "span %d", 2);
    span unformatted(group, plain), both(group, high, 7, text(String()));
    span adopted(cv_span_enter(group, "span %d", 3)), none;
    scenario phase("scenario %d", 4), plain_phase(plain), no_phase;
    if (formatted)
        formatted.leave();
    cv_span_leave(extended.release());
    group.flag("flag %d", 5);
    group.flag(high, 7, "flag %d", 6);
    group.flag(plain);
    group.flag(high, 7, plain);
    group.message("message %d", 7);
    group.message(high, 7, "message %d", 8);
    group.message(plain);
    group.message(high, 7, plain);
    group.alert("alert %d", 9);
    group.alert(plain);
    group.begin_flow("flow %d", 10).end();
    cv_flow_end(group.begin_flow(plain).get());
    flow().end();
    if (group.is_enabled() && group.is_enabled(high, 7))
        group.counter("counter", 11);
}

using namespace Concurrency::diagnostic;

static const GUID guid = {0x01234567, 0x89ab, 0xcdef, {0, 1, 2, 3, 4, 5, 6, 0xff}};
static marker_series before_main(&guid, _T("Early"));
static const span whole_run(before_main, _T("whole run"));

template <typename Character>
static void write_all(const concurrency::diagnostic::marker_series &series, const Character *format)
{
    span plain(series, format, 1), important(series, high_importance, format, 2);
    span categorized(series, 7, format, 3), both(series, low_importance, 0, format, 4);
    series.write_flag(format, 5);
    series.write_flag(high_importance, format, 6);
    series.write_flag(0, format, 7);
    series.write_flag(critical_importance, 7, format, 8);
    series.write_message(format, 9);
    series.write_message(high_importance, format, 10);
    series.write_message(7, format, 11);
    series.write_message(low_importance, 0, format, 12);
    if (series.is_enabled() && series.is_enabled(normal_importance, 0))
        series.write_alert(format, 13);
}

int main()
{
    call_ours_in_cpp();
    const marker_series all[] = {{}, {"n"}, {L"w"}, {&guid}, {&guid, "gn"}, {&guid, L"gw"}};
    for (const marker_series &series : all) {
        write_all(series, "object %d");
        write_all(series, L"object %d");
    }
    return call_c();
}
