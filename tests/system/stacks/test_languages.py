"""One small program in each language, on its real runtime."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from product import cvviz, record, rows, run, wait_until
from profiles import LANGUAGES, functions, lacks, line_with, need, place, share, tree, worst_lock

pytestmark = pytest.mark.scheduler


def check_profiles(directory, running, waiting):
    assert share(directory, running) > 0.15
    assert any(re.search(waiting, name) for name in functions("blocking", directory))
    assert share(directory, "[stack cut]") < 0.05


def maps_left_by(directory):
    return [row["pid"] for row in rows("processes", directory)
            if Path(f"/tmp/perf-{row['pid']}.map").exists()]


def find_python(wanted):
    candidates = [*Path.home().glob(".pyenv/versions/3.*/bin/python3.*[0-9]"),
                  *(path for folder in os.get_exec_path()
                    for path in Path(folder).glob("python3.*[0-9]") if "shims" not in folder)]
    found = [path for path in candidates if wanted(int(path.name.split(".")[1]))]
    return found[0] if found else pytest.skip("no Python of that version is installed")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("classes")
    run(need("javac"), "-d", directory, LANGUAGES / "Shop.java")
    return directory


def test_java(classes, out):
    done = record(out, "java", "-cp", classes, "Shop",
                  env={**os.environ, "JAVA_TOOL_OPTIONS": "-Dmine=kept"})
    check_profiles(out, "Shop.priceBasket(long, int)", r"Shop.*\.(bookOrder|run)")
    assert len([line for line in done.stderr.splitlines() if "--no-runtime-setup" in line]) == 1
    assert re.search("Picked up JAVA_TOOL_OPTIONS: .*PreserveFramePointer.* -Dmine=kept",
                     done.stderr)
    assert maps_left_by(out) == [] and lacks(out) == []
    assert any("Shop.priceBasket(long, int)" in (row["holder_stack"] or [])
               for row in rows("locks", out) if row["kind"] == "lock")


def test_java_without_the_setup_says_what_would_give_names(classes, out):
    done = record(out, "java", "-cp", classes, "Shop", flags=["--no-runtime-setup"])
    assert "Picked up" not in done.stderr
    assert share(out, "[unnamed JIT code]") > 0.15
    assert "Compiler.perfmap" in lacks(out)[0]


def test_node(tmp_path, out):
    record(out, need("node"), LANGUAGES / "shop.js", cwd=tmp_path)
    check_profiles(out, "priceBasket", "^bookOrder$")
    frame = next(row for row in tree("execution", out) if row["function"] == "priceBasket")
    assert (frame["file"], frame["line"]) == (str(LANGUAGES / "shop.js"),
                                              line_with("shop.js", "function priceBasket"))
    assert maps_left_by(out) == [] and list(tmp_path.iterdir()) == [out]


def test_a_node_that_lacks_the_options_still_starts(tmp_path, out):
    node = tmp_path / "node"
    node.write_text('#!/bin/sh\ncase "$NODE_OPTIONS" in *--perf*) exit 9;; esac\n')
    node.chmod(0o755)
    record(out, node, status=0)


def test_an_attach_says_what_would_give_the_names(out):
    with subprocess.Popen([need("node"), "-e", "console.log(); for (;;) Math.random()"],
                          stdout=subprocess.PIPE) as node:
        try:
            wait_until(node.stdout.readline)
            done = cvviz("record", "--pid", node.pid, "--duration", "500ms", "-o", out)
        finally:
            node.kill()
    assert "--perf-basic-prof" in done.stderr and "--perf-basic-prof" in lacks(out)[0]


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["plain", "stripped"])
def test_go(tmp_path, out, flags):
    run(need("go"), "build", *flags, "-o", tmp_path / "shop", LANGUAGES / "shop.go",
        env={**os.environ, "GOCACHE": str(tmp_path.parent / "go-cache"), "HOME": str(tmp_path)})
    record(out, tmp_path / "shop")
    check_profiles(out, "main.priceBasket", r"^main\.bookOrder$")
    assert place("main.bookOrder", "shop.go", "Nanosleep") in {
        row["place"] for row in rows("segments", out, "--state", "sleep")}
    assert "lock in main.bookOrder" in [row["object"] for row in rows("locks", out)]


@pytest.mark.parametrize("arguments", [[], ["fork"]], ids=["threads", "fork"])
def test_python(out, arguments):
    record(out, find_python(lambda minor: minor >= 12), LANGUAGES / "shop.py", *arguments)
    check_profiles(out, "price_basket", "^book_order$")
    assert maps_left_by(out) == []


def test_an_older_python_starts_and_is_told_what_would_give_the_names(out):
    done = record(out, find_python(lambda minor: minor < 12), LANGUAGES / "shop.py")
    assert "Python 3.12 or later" in done.stderr and "Python 3.12 or later" in lacks(out)[0]


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(tmp_path, out, flags):
    run(need("rustc"), "-O", "-g", *flags, LANGUAGES / "shop.rs", "-o", tmp_path / "shop")
    record(out, tmp_path / "shop")
    check_profiles(out, "shop::price_basket", "^shop::book_order$")
    assert place("shop::book_order", "shop.rs", "the locking line") in {
        row["waiter_place"] for row in rows("locks", out)}
    assert not [name for name in functions("execution", out)
                if re.search(r"^_[ZR]|::h[0-9a-f]{16}$", name)]


@pytest.fixture(scope="module", params=["g++", "clang++"])
def cpp(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("cpp")
    built = run(need(request.param), "-std=c++17", "-O2", "-g", "-pthread", "-fopenmp",
                LANGUAGES / "shop.cc", "-o", directory / "shop", status=None)
    if re.search(r"omp\.h|-lg?omp", built.stderr) and built.returncode:
        pytest.skip("this compiler's OpenMP runtime is not installed")
    assert built.returncode == 0, built.stderr
    record(directory / "recording", directory / "shop")
    return directory / "recording"


def text_profile(directory, *flags):
    return cvviz("report", "execution", directory, "--noise", 0, *flags).stdout


def test_cpp_names_are_short_unless_two_would_look_alike(cpp):
    text = text_profile(cpp)
    assert re.search(r" Shop<…>::book_order +\d", text)
    assert len(set(re.findall(r"Shop<…>::price_basket\(.*?\) ", text))) == 2
    assert "char_traits" not in cvviz("report", "summary", cpp).stdout


def test_the_full_names_are_in_json_and_under_an_option(cpp):
    [full] = [name for name in functions("execution", cpp) if "::book_order(" in name]
    assert full.startswith("market::retail::Shop<std::") and full in text_profile(
        cpp, "--full-names")


def test_a_lambda_and_an_openmp_body_are_named_by_the_function_that_holds_them(cpp):
    names = [line.split("  ")[0] for line in map(str.strip, text_profile(cpp).splitlines())]
    assert any("open_doors" in name and "lambda" in name for name in names)
    assert not [name for name in names
                if re.search(r"^operator\(\)|(}|doors)::operator\(\)|omp_", name)]
    assert sum(row["exclusive_samples"] for row in tree("execution", cpp)
               if "take_stock" in row["function"]) > 20


def test_a_place_is_the_users_line_under_the_inlined_standard_library(cpp):
    assert worst_lock(cpp, "mutex")["waiter_place"].endswith(
        place("", "shop.cc", "the locking line"))


def test_a_program_of_the_system_owns_its_libraries(tmp_path, out):
    shutil.copy(shutil.which("bash"), tmp_path / "input")
    record(out, "xz", "-9", "input", cwd=tmp_path)
    assert "liblzma" in cvviz("report", "execution", out, "--my-code").stdout
