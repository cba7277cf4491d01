"""The markers of Python and Rust."""
import os
import shutil
import sys

import pytest

from product import BUILD, SOURCE, documented_block, record, rows, run
from profiles import need
from sanitizers import RUST_FLAGS
from spans import SPANS, count, depths, end, named, per_thread, record_unchanged

PAGE = "docs/reference/bindings.md"
IN_TREE = {**os.environ, "PYTHONPATH": str(SOURCE / "bindings/python")}


def describe(markers, text):
    row, = named(markers, text)
    return row["type"], row["provider"], row["series"], row["importance"], row["category"]


def test_python(out):
    markers = record_unchanged(out, sys.executable, SPANS / "markers.py", env=IN_TREE)
    assert count(markers) == {
        **{f"step {i}": 2 for i in range(10)}, "decorated": 43, "shared": 3, "fetch": 3, "whole": 1,
        "job 0": 1, "job 1": 1, "raises": 1, "100% of caf\u00e9": 1, "%d": 1, "late": 1,
        "queued": 1}
    assert per_thread(markers, "decorated") == [3, 20, 20]
    assert depths(markers, "decorated", "decorated") == {0: 21, 1: 21, 2: 1}
    assert {row["format"]: row["count"] for row in rows("spans", out)}["step %d"] == 20
    for text in ("fetch", "shared"):
        tasks = sorted(named(markers, text), key=lambda row: row["start_ns"])
        assert tasks[-1]["start_ns"] < end(tasks[0]) < end(tasks[1]) < end(tasks[2])
    assert {row["receiver_tid"] for row in markers if row["type"] == "flow"} == {
        row["tid"] for row in named(markers, "step 0")}
    assert describe(markers, "100% of caf\u00e9") == ("flag", "Renderer", "Tiles", "high", 7)
    assert describe(markers, "late")[3:] == ("critical", -1)
    assert named(markers, "queued")[0]["value"] == 2.5


def test_the_manuals_python_example(out):
    record(out, sys.executable, "-c", documented_block(PAGE, "import cvmarkers"), env=IN_TREE)
    assert count(rows("markers", out))["load"] == 3


def test_python_without_the_library_does_nothing():
    hide = "import ctypes, runpy; ctypes.PyDLL = lambda name: ctypes.CDLL('/nowhere/' + name); "
    done = run(sys.executable, "-c", f"{hide}runpy.run_path('{SPANS}/markers.py')", env=IN_TREE,
               status=3)
    assert (done.stdout, done.stderr) == ("6 descend\n", "")


def test_python_formats_nothing_while_nobody_listens():
    script = """if True:
        import cvmarkers
        class Loud:
            def __str__(self): print("formatted")
        with cvmarkers.span("%s", Loud()):
            cvmarkers.flag("%s", Loud())
        print(cvmarkers._library.library is not None)"""
    environment = {**IN_TREE, "LD_LIBRARY_PATH": str(BUILD / "libcvmarkers/.libs")}
    assert run(sys.executable, "-c", script, env=environment).stdout == "True\n"


def test_pip_installs_the_package_with_its_types(tmp_path, out):
    shutil.copytree(SOURCE / "bindings/python", tmp_path / "python")
    run(sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--target",
        tmp_path / "site", tmp_path / "python")
    assert (tmp_path / "site/cvmarkers/py.typed").exists()
    record(out, sys.executable, "-c", "import cvmarkers; cvmarkers.flag('here')",
           env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
    assert count(rows("markers", out)) == {"here": 1}


@pytest.fixture(scope="module")
def crab(tmp_path_factory):
    directory, libraries = tmp_path_factory.mktemp("crab"), BUILD / "libcvmarkers/.libs"
    (directory / "example.rs").write_text(documented_block(PAGE, "use cvmarkers"))
    (directory / "Cargo.toml").write_text(f"""
        package = {{ name = "crab", version = "0.0.0", edition = "2021" }}
        bin = [{{ name = "crab", path = "{SPANS}/markers.rs" }},
               {{ name = "example", path = "example.rs" }}]
        dependencies.cvmarkers.path = "{SOURCE}/bindings/rust"
        """)
    run(need("cargo"), "build", "--offline", cwd=directory, env={
        **os.environ,
        "RUSTFLAGS": f"-D warnings -L {libraries} -C link-arg=-Wl,-rpath,{libraries}{RUST_FLAGS}"})
    return directory / "target/debug/crab"


def test_rust(crab, out):
    markers = record_unchanged(out, crab)
    assert count(markers) == {
        **{f"frame {i}": 1 for i in range(10)}, **{f"tile {i + 1}": 1 for i in range(10)},
        "whole": 1, "sent": 1, "job 11": 1, "100%s of 12": 1, "line 13": 1, "late 14": 1,
        "queued": 1}
    assert depths(markers, "tile 4", "frame 3") == {1: 1}
    assert {"frame {i}": 10, "tile {}": 10}.items() <= {
        row["format"]: row["count"] for row in rows("spans", out)}.items()
    sent, job = named(markers, "sent") + named(markers, "job 11")
    assert sent["receiver_tid"] == job["receiver_tid"] != sent["tid"]
    assert describe(markers, "100%s of 12") == ("flag", "Renderer", "Tiles", "high", 7)
    assert named(markers, "queued")[0]["value"] == 15


def test_the_manuals_rust_example(crab, out):
    record(out, crab.with_name("example"))
    assert set(count(rows("markers", out))) == {"frame 7", "job", "queued", "done"}


def test_rust_evaluates_nothing_while_nobody_listens(crab):
    assert run(crab, status=3).stderr == "0 evaluated\n"
