"""The public headers under each compiler, the C++ classes, and Visual Studio's names."""
import collections
import os
import re
import shlex
import shutil

import pytest

from product import BUILD, SOURCE, documented_block, marker, record, rows, run
from sanitizers import HOST_FLAGS

SOURCES = SOURCE / "tests/programs/library"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", f"-I{SOURCE}/include"]
LIBRARY = BUILD / "libcvmarkers/.libs"
STANDARDS = ["c99", "c11", "c17", "c++11", "c++14", "c++17", "c++20"]
DEFAULT_GUID = "8d4925ab-505a-483b-a7e0-6f824a07a6f0"
WEATHER_GUID = "9f34bddd-eae4-40c9-b668-91d78fc0b316"
OBJECT_GUID = "01234567-89ab-cdef-0001-0203040506ff"


@pytest.fixture(params=["gcc", "clang"])
def compiler(request):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    return request.param


def compile_as(compiler, standard, *arguments, **options):
    language = ["-x", "c"]
    if "++" in standard:
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        language = ["-x", "c++", "-fno-exceptions", "-fno-rtti"]
    return run(compiler, f"-std={standard}", *language, *STRICT, *arguments, **options)


def build(directory, source, *flags):
    compile_as("gcc", "c++11" if source.suffix == ".cc" else "c11", source, *flags, *HOST_FLAGS,
               "-pthread", f"-L{LIBRARY}", f"-Wl,-rpath,{LIBRARY}", "-lcvmarkers",
               "-o", directory / source.stem)
    return directory / source.stem


def every_call(standard):
    return SOURCES / ("every-call.cc" if "++" in standard else "every-call.c")


def fields(found, *names):
    return [tuple(row[name] for name in names) for row in found]


def end(span):
    return span["start_ns"] + span["duration_ns"]


def test_the_program_makes_every_call():
    def names(*command):
        text = run("gcc", "-E", "-P", "-DCVMARKERS_NO_MACROS", f"-I{SOURCE}/include", *command)
        return collections.Counter(re.findall(r"\b(cv_(?!vs_)\w*[a-z]|Cv\w+) ?\(", text.stdout))

    declared = names(SOURCE / "include/cvmarkers-vs.h")
    assert len([name for name in declared if name.startswith("Cv")]) == 38
    assert set(declared) - set(names(every_call("c")) - declared) == {"cv_is_listening"}


@pytest.mark.parametrize("standard", STANDARDS)
def test_every_call_compiles_without_a_warning(compiler, standard, tmp_path):
    source, program = every_call(standard), tmp_path / "program"
    # Some warnings come only from the optimizer.
    first = standard in ("c99", "c++11")
    stage = ["-O2", "-c", "-o", tmp_path / "object"] if first else ["-fsyntax-only"]
    assert compile_as(compiler, standard, source, *stage).stderr == ""
    done = compile_as(compiler, standard, source, "-DCVMARKERS_DISABLE", "-O0", "-o", program)
    assert done.stderr == run(program).stdout == ""


@pytest.mark.parametrize("standard", ["c99", "c++11"])
@pytest.mark.parametrize("flags", ["-DUNICODE -DCVMARKERS_VS_CHECK_FORMATS -Wconversion -Wundef",
                                   "-DCVMARKERS_NO_MACROS"])
def test_every_call_compiles_with_the_other_switches(compiler, standard, flags):
    done = compile_as(compiler, standard, every_call(standard), "-fsyntax-only", *flags.split())
    assert done.stderr == ""


def test_each_header_stands_alone(compiler):
    headers = sorted((SOURCE / "include").glob("cvmarkers*"))
    assert len(headers) == 4
    for header in headers:
        done = compile_as(compiler, "c++11", "-fsyntax-only", "-Wold-style-cast", "-",
                          input=f"#include <{header.name}>\n")
        assert done.stderr == ""


WRONG_IN_C = [
    "cv_span_enter(0, @)", "cv_span_enter_ex(0, CV_IMPORTANCE_LOW, 0, @)", "cv_scenario_enter(@)",
    "cv_flag(0, @)", "cv_flag_ex(0, CV_IMPORTANCE_LOW, 0, @)", "cv_message(0, @)",
    "cv_message_ex(0, CV_IMPORTANCE_LOW, 0, @)", "cv_alert(0, @)", "cv_flow_begin(0, @)",
    "CV_SPAN_SCOPE(0, @)", "CvWriteFlagA(0, @)", "CvEnterSpanExA(0, CvImportanceLow, 0, 0, @)"]
WRONG_IN_CPP = [
    "ours.flag(@)", "ours.flag(low, 0, @)", "ours.message(@)", "ours.message(low, 0, @)",
    "ours.alert(@)", "ours.begin_flow(@)", "cvmarkers::span a(ours, @)",
    "cvmarkers::span b(ours, low, 0, @)", "cvmarkers::scenario c(@)", "theirs.write_alert(@)",
    "theirs.write_flag(low_importance, 1, @)", "span d(theirs, 1, @)"]
CPP_START = ("using namespace concurrency::diagnostic; marker_series theirs; "
             "cvmarkers::series ours; auto low = cvmarkers::importance::low;")


@pytest.mark.parametrize("flags", [[], ["-DCVMARKERS_DISABLE"]], ids=["enabled", "disabled"])
@pytest.mark.parametrize("standard, headers, start, calls", [
    ("c99", ["cvmarkers-vs.h"], "", WRONG_IN_C),
    ("c++11", ["cvmarkers.hpp", "cvmarkersobj.h"], CPP_START, WRONG_IN_CPP)], ids=["c", "c++"])
def test_a_wrong_format_argument_is_an_error(compiler, standard, headers, start, calls, flags):
    lines = [f"int main(void) {{ {start}"] + [call.replace("@", '"%s", 1') + ";" for call in calls]
    done = compile_as(compiler, standard, "-fsyntax-only", "-DCVMARKERS_VS_CHECK_FORMATS", *flags,
                      *(f"-include{header}" for header in headers), "-",
                      input="\n".join(lines) + "}\n", status=1)
    blamed = re.findall(r"^<stdin>:(\d+):\d+: error: format", done.stderr, re.M)
    assert [int(line) for line in blamed] == list(range(2, len(calls) + 2))


def test_formats_in_the_dialect_of_windows_compile(compiler):
    assert compile_as(compiler, "c11", "-fsyntax-only", SOURCES / "ported.c").stderr == ""


def traced(directory, event, *names):
    """These fields of each such event, as babeltrace2 prints them."""
    printed = run("babeltrace2", directory / "markers").stdout
    return [tuple(re.search(f' {name} = "?([^",]*?)"?(,| }})', line)[1] for name in names)
            for line in re.findall(f"cvmarkers:{event}.*", printed)]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    directory = tmp_path_factory.mktemp("every-call")
    record(directory / "out", build(directory, every_call("c++"), "-DUNICODE"))
    return directory / "out"


@pytest.fixture(scope="module")
def all_markers(everything):
    return [row for row in rows("markers", everything) if row["type"] not in ("flow", "counter")]


def test_the_classes_record_flows_and_counters(everything):
    begun = traced(everything, "flow_begin", "series", "text", "span_id")
    assert [text for series, text, _ in begun if series == "C++"] == ["flow 10", "100%d"]
    assert sorted(traced(everything, "flow_end", "span_id")) == sorted(row[2:] for row in begun)
    assert traced(everything, "counter", "series", "value") == [("C++", "11"), ("C", "0.5")]


def test_the_classes_record_the_other_markers(all_markers):
    found = [row for row in all_markers if row["series"] == "C++"]
    normal, high, plain = ("normal", 0), ("high", 7), "100%d"
    assert fields(found, "type", "importance", "category", "text") == [
        ("span", *normal, "span 1"), ("span", *high, "span 2"), ("span", *normal, plain),
        ("span", *high, plain), ("span", *normal, "span 3"),
        ("flag", *normal, "flag 5"), ("flag", *high, "flag 6"), ("flag", *normal, plain),
        ("flag", *high, plain), ("message", *normal, "message 7"), ("message", *high, "message 8"),
        ("message", *normal, plain), ("message", *high, plain),
        ("alert", "critical", -1, "alert 9"), ("alert", "critical", -1, plain)]
    assert {("scenario", "scenario 4"), ("scenario", plain)} < set(
        fields(all_markers, "type", "text"))
    assert not any(row["open"] for row in all_markers)


def test_spans_end_once_wherever_they_are_moved(out, tmp_path):
    record(out, build(tmp_path, SOURCES / "raii.cc"))
    found = {row["text"]: row for row in rows("markers", out)}
    at = {text: row["start_ns"] for text, row in found.items()}
    assert end(found["replaced"]) < at["after replaced"] < end(found["early"]) < at["after early"]
    assert all(end(found[f"kept {i}"]) > at["after growing"] for i in range(3))
    assert at["on the worker"] < end(found["handed over"])
    assert traced(out, "flow_end", "tid") == [(str(found["on the worker"]["tid"]),)]
    assert found["handed over"]["tid"] != found["on the worker"]["tid"]
    assert not any(row["open"] for row in found.values())
    assert fields([found["early"], found["moved from"]], "provider", "series") == [
        ("Moves", "Series"), ("Default", "")]
    assert len(traced(out, "span_enter")) == len(traced(out, "span_leave")) == 7


def test_the_lazy_macro_evaluates_only_while_someone_listens(out, tmp_path):
    program = build(tmp_path, SOURCES / "raii.cc")
    assert (run(program).stdout, record(out, program).stdout) == ("0\n", "2\n")
    assert {"lazy 1", "lazy flag 2"} < {row["text"] for row in rows("markers", out)}


def test_the_example_of_the_cpp_page(out, tmp_path):
    (tmp_path / "example.cc").write_text(documented_block("docs/reference/cpp.md", "int main"))
    record(out, build(tmp_path, tmp_path / "example.cc"))
    assert {("scenario", "render"), ("span", "tile 0"), ("span", "tile 2"),
            ("flag", "100% done")} < set(fields(rows("markers", out), "type", "text"))
    assert len(traced(out, "flow_end")) == len(traced(out, "counter")) == 3


def test_the_c_names_record(all_markers):
    calls = [("span", "normal", 0, "EnterSpan"), ("span", "low", 5, "EnterSpanEx"),
             ("flag", "normal", 1, "WriteFlag"), ("flag", "high", 6, "WriteFlagEx"),
             ("message", "normal", 0, "WriteMessage"), ("message", "critical", 7, "WriteMessageEx"),
             ("alert", "critical", -1, "WriteAlert")]
    ours, default = (WEATHER_GUID, WEATHER_GUID), ("Default", DEFAULT_GUID)
    channels = [(*ours, "Narrow"), (*ours, "Wide"), (*ours, "Generic"), (*default, "Paged"),
                (*ours, ""), (*default, "")]
    found = [row for row in all_markers if row["text"].startswith(("Enter", "Write"))]
    assert fields(found, "provider", "guid", "series", "type", "importance", "category", "text",
                  "format") == [(*channel, *call, f"{name} 1", f"{name} %d")
                                for channel in channels for *call, name in calls * 6]


def test_the_cpp_names_record(all_markers):
    calls = [("span", "normal", 0), ("span", "high", 0), ("span", "normal", 7), ("span", "low", 0),
             ("flag", "normal", 1), ("flag", "high", 1), ("flag", "normal", 0),
             ("flag", "critical", 7), ("message", "normal", 0), ("message", "high", 0),
             ("message", "normal", 7), ("message", "low", 0), ("alert", "critical", -1)]
    channels = [(DEFAULT_GUID, name) for name in ("", "n", "w")] + [
        (OBJECT_GUID, name) for name in ("", "gn", "gw")]
    found = [row for row in all_markers if row["format"] == "object %d"]
    assert fields(found, "guid", "series", "type", "importance", "category", "text") == [
        (*channel, *call, f"object {number}")
        for channel in channels for number, call in list(enumerate(calls, 1)) * 2]


def test_a_series_and_a_span_from_before_main(all_markers):
    first = all_markers[0]
    assert fields([first], "guid", "series", "text") == [(OBJECT_GUID, "Early", "whole run")]
    assert end(first) > all_markers[-1]["start_ns"]


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    return build(tmp_path_factory.mktemp("ported"), SOURCES / "ported.c")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_formats_mean_what_they_do_on_windows(ported, out, locale):
    record(out, "env", f"LC_ALL={locale}", ported, "formats")
    found = rows("markers", out)
    assert [row["text"] for row in found] == [
        "Größe € 😀", "é è ê á à â", "á à é è ê", "é€ab", "aé€",
        "-9223372036854775808 ffffffffffffffff -1 7", "-1 65535 -2 -3 4 5",
        "+0001|ff  |010|  1|2  |003|%", "0.12  1.5e+03 2.5 1.000000 0x10", "   é|é   |éé|  a|  é",
        "(null) (null) 😀\ufffdx\ufffd", "1 %n %s", "0 is 100%", ""]
    assert found[5]["format"] == "%I64d %I64x %I32d %Iu"


def test_long_wide_texts_are_cut_at_a_character(ported, out):
    record(out, ported, "lengths")
    cut = "€" * (8192 // 3) + "…"
    assert [row["text"] for row in rows("markers", out)] == [
        cut, cut, "€" * 100 + "1", " " * 8192 + "…", "abc".rjust(8191), "ab".rjust(8192) + "…",
        "abc".ljust(8192) + "…"]


def test_code_pages_become_utf8(ported, out):
    assert record(out, ported, "code-pages").stdout == "0 0 0 0 0 80070057 "
    assert fields(rows("markers", out), "series", "text") == [
        (name, start + name) for name in ("€é\ufffd", "日表", "ł", "à", "ü") for start in ("", "é ")]


def test_results_are_those_of_the_sdk(ported, tmp_path):
    def recorded(name, rule):
        (tmp_path / "file").write_text(f"[Default]\n{rule}\n")
        flags = ["--providers", tmp_path / "file"]
        return record(tmp_path / name, ported, "results", flags=flags).stdout

    refused = "\n" + "80070057 " * 15
    silent = "ok=1 span=0 errno=1 any=1 high=1 normal=1 other=1" + refused
    assert run(ported, "results").stdout == recorded("off", "enabled = no") == silent
    assert recorded("some", "importance = high\ncategories = 3") == (
        "ok=1 span=1 errno=1 any=0 high=0 normal=1 other=1" + refused)


def test_handles_cross_threads_and_spans_group_by_a_format_made_at_run_time(ported, out):
    record(out, ported, "handles")
    assert [row["text"] for row in rows("markers", out) if row["open"]] == ["never left"]
    assert ("étape %d", 2000) in fields(rows("spans", out), "format", "count")


def test_handles_run_out_and_come_back(ported, out):
    assert record(out, ported, "exhaustion").stdout == "262143 8007000e 0"


OWN_TYPES = """
typedef struct { unsigned long Data1; unsigned short Data2, Data3; unsigned char Data4[8]; } GUID;
typedef long HRESULT;
#define S_OK ((HRESULT)0L)
#define FAILED(result) ((result) < 0)
#define _T(text) text
#include <cvmarkers.h>
int main(void) {
    GUID guid = {0x01234567, 0x89ab, 0xcdef, {0, 1, 2, 3, 4, 5, 6, 0xff}};
    PCV_PROVIDER provider;
    PCV_MARKERSERIES series;
    CvInitProvider(&guid, &provider);
    CvCreateMarkerSeries(provider, _T(""), &series);
    CvWriteFlag(series, _T("own"));
    CvReleaseProvider(provider);
    return CvReleaseMarkerSeries(series) != S_OK || !FAILED(CvIsEnabled(0));
}
"""


@pytest.mark.parametrize("guards", [["-DGUID_DEFINED", "-D_HRESULT_DEFINED"],
                                    ["-DCVMARKERS_VS_OWN_TYPES"]], ids=["usual", "ours"])
def test_a_program_may_have_its_own_types(out, tmp_path, guards):
    (tmp_path / "own.c").write_text(OWN_TYPES)
    record(out, build(tmp_path, tmp_path / "own.c", "-DCVMARKERS_VS_COMPAT", *guards))
    assert marker(out, "own")["guid"] == OBJECT_GUID


def test_pkg_config_gives_the_names():
    flags = run("pkg-config", "--cflags", "--libs", "cvmarkers-vs",
                env={**os.environ, "PKG_CONFIG_PATH": str(BUILD)}).stdout
    assert {"-DCVMARKERS_VS_COMPAT", "-lcvmarkers"} <= set(shlex.split(flags))


def test_the_example_of_the_visual_studio_page(out, tmp_path):
    example = documented_block("docs/reference/visual-studio.md", "int main")
    (tmp_path / "example.cc").write_text(example)
    record(out, build(tmp_path, tmp_path / "example.cc"))
    assert fields(rows("markers", out), "series", "type", "text") == [
        ("Loader", "span", "Reading Größen.csv"), ("Loader", "flag", "12 rows")]
