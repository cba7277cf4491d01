"""OpenMP's constructs become spans unasked, under GCC's runtime and LLVM's."""
import os

import pytest

from diagnosis import saved
from product import cvviz, record, report, rows, run
from profiles import need
from spans import SPANS, count, depths, holds, named, per_thread, record_unchanged

BUILDS = {"gcc": ["gcc"], "gcc-bound-early": ["gcc", "-fno-plt", "-Wl,-z,now,-z,relro"],
          "clang": ["clang"]}


def build(directory, compiler, *flags):
    run(need(compiler), "-O2", "-g", "-fopenmp", *flags, SPANS / "openmp.c", "-o",
        directory / "program")
    return directory / "program"


def at(function, comment):
    lines = (SPANS / "openmp.c").read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if f"/* {comment} */" in line)
    return f"{function} (openmp.c:{number})"


@pytest.mark.parametrize("words", BUILDS.values(), ids=BUILDS)
def test_each_construct_is_a_span_named_by_its_line(tmp_path, out, words):
    markers = record_unchanged(out, build(tmp_path, *words))
    counts = count(markers)
    assert {row["provider"] for row in markers} == {"OpenMP"}
    for region in (at("sum", "sum"), at("hand_out", "hand out"), at("meet", "meet")):
        assert per_thread(markers, f"parallel {region}") == [10]
        assert per_thread(markers, f"share of {region}") == [10, 10, 10]
        assert [sum(holds(whole, share) for share in named(markers, f"share of {region}"))
                for whole in named(markers, f"parallel {region}")] == [3] * 10
    inside = [text for text in counts if " meet " in text and at("meet", "meet") not in text]
    assert sorted(text.partition(" meet ")[0] for text in inside) == [
        "barrier", "critical", "critical", "wait for critical", "wait for critical"]
    for text in inside:
        assert per_thread(markers, text) == [10, 10, 10]
        assert depths(markers, text, f"share of {at('meet', 'meet')}") == {1: 30}
    assert {f"barrier {at('meet', 'midway')}", f"critical {at('meet', 'unnamed')}"} < set(inside)
    sections = named(markers, f"critical {at('meet', 'unnamed')}")
    sections.sort(key=lambda row: row["start_ns"])
    assert all(one["start_ns"] < other["start_ns"] for one, other in zip(sections, sections[1:]))
    outer, inner = at("nest", "outer"), at("nest", "inner")
    assert depths(markers, f"parallel {inner}", f"share of {outer}") == {1: 2}
    assert counts[f"share of {inner}"] == 4


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_library_that_is_loaded_later_has_spans_too(tmp_path, out, compiler):
    library = build(tmp_path, compiler, "-shared", "-fPIC")
    markers = record_unchanged(out, "python3", "-c",
                               f"import ctypes; exit(ctypes.CDLL('{library}').main(1, None))")
    assert count(markers)[f"share of {at('sum', 'sum')}"] == 30


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_finding_names_the_loop(compiler):
    finding = rows("findings", saved(f"openmp-spans-{compiler}"))[0]
    assert finding["pattern"] == "load-imbalance"
    assert '"parallel ' in finding["evidence"] and "(triangle.c:" in finding["evidence"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_very_many_short_regions_are_held_to_the_rate(tmp_path, out, compiler):
    record(out, build(tmp_path, compiler), 1_000_000)
    spans = report("spans", out)
    regions = next(row for row in spans["rows"] if row["format"].startswith("parallel"))
    seconds = len(rows("markers", out, "--text", "over the rate"))
    assert seconds > 0 and 19_000 <= regions["count"] - 1000 * seconds <= 20_000
    assert any("over 20000 times" in warning for warning in spans["warnings"])


def test_a_provider_file_applies(tmp_path, out):
    (tmp_path / "few").write_text("[OpenMP]\ncategories = 1\n")
    record(out, build(tmp_path, "gcc"), flags=["--providers", tmp_path / "few"], status=3)
    assert [text.split()[0] for text in count(rows("markers", out))] == ["parallel"] * 5


def test_the_users_own_tool_stays(tmp_path, out):
    tool = tmp_path / "tool.so"
    run(need("clang"), "-shared", "-fPIC", SPANS / "own-tool.c", "-o", tool)
    done = record(out, build(tmp_path, "clang"), status=3,
                  env={**os.environ, "OMP_TOOL_LIBRARIES": str(tool)})
    assert "own tool" in done.stdout and rows("markers", out) == []


def test_no_runtime_setup_leaves_the_runtime_alone(tmp_path, out):
    assert record_unchanged(out, build(tmp_path, "gcc"), flags=["--no-runtime-setup"]) == []


def test_a_program_without_openmp_or_nvtx_loads_nothing_of_ours(out):
    assert "cvmarkers" not in record(out, "cat", "/proc/self/maps").stdout
    assert "probes" not in cvviz("report", "summary", out).stdout
