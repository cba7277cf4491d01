"""What the installed library offers to the linker and to CMake."""
import re

import pytest

from manual import exported_names
from product import SOURCE, cvviz, run
from sanitizers import HOST_FLAGS, IS_SANITIZED


@pytest.fixture
def library(prefix):
    return next(prefix.glob("**/libcvmarkers.so"))


def test_the_library_has_its_soname(library):
    assert "soname: [libcvmarkers.so.1]" in run("readelf", "--dynamic", library).stdout


def test_it_exports_just_what_the_headers_declare_and_each_with_a_version(library):
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).stdout
    versioned = [re.fullmatch(r"(\w+)@@CVMARKERS_[\d.]+", symbol) for symbol in symbols.split()
                 if not symbol.startswith("CVMARKERS_")
                 and not (IS_SANITIZED and symbol.endswith("@@CVMARKERS_SANITIZERS"))]
    assert all(versioned) and {match[1] for match in versioned} == exported_names()


def test_a_cmake_project_records_against_a_moved_installation(prefix):
    done = run(SOURCE / "tests/consumer/check", prefix / "bin/cvviz",
               f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(HOST_FLAGS)}")
    assert f"={prefix}/" in done.stdout and done.stdout.count("records its markers") == 3


@pytest.mark.parametrize("request_, word_size, is_found", [
    ("", "", True), ("0.0.1", "", True), ("{version} EXACT", "", True), ("0...{version}", "", True),
    ("99", "", False), ("0.0.1 EXACT", "", False), ("0...<{version}", "", False),
    ("0...0.0.1", "", False), ("", "2", False)])
def test_cmake_takes_only_a_version_that_suits(request_, word_size, is_found, library, tmp_path):
    version = cvviz("--version").stdout.split()[1]
    find = (f'find_package(cvmarkers {request_.format(version=version)} NO_DEFAULT_PATH '
            f'PATHS "{library.parent}/cmake")\n')
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\nproject(probe NONE)\n"
        f"set(CMAKE_SIZEOF_VOID_P {word_size})\n{find}{find}"
        'message(STATUS "found: ${cvmarkers_FOUND}")\n')
    assert f"found: {is_found:d}" in run("cmake", ".", cwd=tmp_path).stdout
