"""NVTX's annotations become markers unasked."""
import os
from pathlib import Path

import pytest

from product import record, rows, run
from profiles import need
from spans import SPANS, count, depths, end, named, record_unchanged


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    places = [*os.environ.get("NVTX_INCLUDE", "").split(":"), "/usr/include",
              "/usr/local/cuda/include"]
    found = [place for place in places if (Path(place) / "nvtx3/nvToolsExt.h").exists()]
    if not found:
        pytest.skip("NVTX's header is missing: name its include directory in NVTX_INCLUDE")
    built = tmp_path_factory.mktemp("nvtx") / "program"
    run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-idirafter", found[0], SPANS / "nvtx.c", "-pthread",
        "-ldl", "-o", built)
    return built


def test_each_annotation_is_a_marker(program, out):
    markers = record_unchanged(out, program)
    assert count(markers) == {"frame": 20, "100%s decode": 20, "half": 20, "read": 1, "seek": 1,
                              "outlasts the read": 1, "upload": 1, "caf\u00e9": 1,
                              "Disk: Reads": 1, "Uploader of textures": 1}
    assert {row["provider"] for row in markers} == {"NVTX"}
    assert depths(markers, "100%s decode", "frame") == {1: 20}
    assert depths(markers, "half", "100%s decode") == {1: 20}
    one = {row["text"]: row for row in markers}
    assert [(one[text]["type"], one[text]["series"], one[text]["category"])
            for text in ("read", "seek", "frame")] == [
        ("span", "Disk", 7), ("flag", "Disk", 0), ("span", "", 0)]
    assert end(one["read"]) < end(one["outlasts the read"])
    uploader = one["caf\u00e9"]["tid"]
    assert one["upload"]["receiver_tid"] == uploader != one["upload"]["tid"]
    assert [row["name"] for row in rows("threads", out)
            if row["tid"] == uploader] == ["Uploader of textures"]


def test_a_provider_file_applies(program, tmp_path, out):
    (tmp_path / "few").write_text("[NVTX]\ncategories = 7\n")
    record(out, program, flags=["--providers", tmp_path / "few"], status=3)
    markers = rows("markers", out)
    assert len(named(markers, "read")) == 1 and named(markers, "frame") == []


def test_the_users_own_library_stays(program, tmp_path, out):
    tool = tmp_path / "tool.so"
    run(need("clang"), "-shared", "-fPIC", SPANS / "own-tool.c", "-o", tool)
    done = record(out, program, env={**os.environ, "NVTX_INJECTION64_PATH": str(tool)}, status=3)
    assert "own tool" in done.stdout and rows("markers", out) == []
