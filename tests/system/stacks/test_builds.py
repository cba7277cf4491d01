"""One C program, built and shipped in each way that hides its names or its callers."""
import os
import re
import subprocess

import pytest

from product import CVVIZ, SOURCE, cvviz, record, rows, run, wait_until
from profiles import LANGUAGES, functions, lacks, need, place, share, worst_lock
from users import AS_USER

pytestmark = pytest.mark.scheduler

PLACE = place("book_order", "shop.c", "the locking line")


def build(target, *flags, compiler="cc"):
    run(compiler, "-O2", "-g", "-pthread", LANGUAGES / "shop.c", "-o", target, *flags)
    return target


def check_whole(directory):
    lock = max(rows("locks", directory), key=lambda row: row["waits"])
    assert lock["waiter_place"] == PLACE and "serve" in lock["waiter_stack"]
    assert share(directory, "[stack cut]") < 0.05


def lacks_but_absent_pages(directory):
    """A few stacks change before the recorder reads past the buffer. check_whole() bounds them."""
    return [lack for lack in lacks(directory) if "not in memory" not in lack]


@pytest.fixture
def stripped(tmp_path):
    """Its debug file is symbols/shop.debug."""
    (tmp_path / "symbols").mkdir()
    run("objcopy", "--only-keep-debug", build(tmp_path / "shop"), tmp_path / "symbols/shop.debug")
    run("strip", tmp_path / "shop")
    return tmp_path / "shop"


@pytest.mark.parametrize("flags", [
    [], ["-static"], ["-fno-asynchronous-unwind-tables"],
    ["-fno-asynchronous-unwind-tables", "-gz"], ["-Wl,--compress-debug-sections=zstd"]], ids=str)
def test_the_callers_are_found_across_a_buffer_that_was_never_written(tmp_path, out, flags):
    record(out, build(tmp_path / "shop", *flags))
    check_whole(out)
    assert lacks_but_absent_pages(out) == []


def test_a_cut_at_a_page_that_was_never_written_names_that_cause_and_its_remedy(tmp_path):
    def record_unwatched(name, *flags):
        """The recorder wakes when the program has gone, too late to read past the page."""
        script = 'kill -STOP $PPID; "$0"; kill -CONT $PPID'
        record(tmp_path / name, "sh", "-c", script, build(tmp_path / f"{name}-shop", *flags),
               flags=["--frequency", "200"])
        return tmp_path / name

    plain = record_unwatched("plain")
    [lack] = lacks(plain)
    assert "not in memory" in lack and "-fno-omit-frame-pointer" in lack
    remedied = record_unwatched("remedied", "-fno-omit-frame-pointer")
    assert share(plain, "serve") < 0.5 < share(remedied, "serve")


def test_a_libc_without_tables_loses_no_caller(tmp_path, out):
    record(out, build(tmp_path / "shop", compiler=need("musl-gcc")))
    check_whole(out)


def test_a_call_through_molds_plt_has_its_api(tmp_path, out):
    need("mold")
    record(out, build(tmp_path / "shop", "-fuse-ld=mold"))
    assert worst_lock(out, "mutex")["waiter_place"] == PLACE
    assert {"pthread_mutex_lock", "usleep"} <= {row["api"] for row in rows("segments", out)}


def test_assembly_keeps_its_callers(tmp_path, out):
    (tmp_path / "noise.yuv").write_bytes(os.urandom(320 * 240 * 3 // 2 * 20))
    record(out, need("x264"), "--quiet", "--preset", "slow", "--input-res", "320x240", "-o",
           "noise.mkv", "noise.yuv", cwd=tmp_path)
    assert share(out, "[stack cut]") < 0.1


def test_minidebuginfo_names_a_stripped_program(stripped, out):
    run("sh", "-ec", "objcopy -S -K price_basket -K book_order symbols/shop.debug mini; xz mini; "
        "objcopy --add-section .gnu_debugdata=mini.xz shop", cwd=stripped.parent)
    record(out, stripped)
    assert {"price_basket", "book_order"} <= functions("execution", out)


def build_id_path(program):
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"


@pytest.mark.root
def test_a_debug_file_is_found_inside_the_processs_container(stripped, out):
    record(out, "unshare", "--mount", "sh", "-ec",
           "mkdir -p /usr/lib/debug; mount -t tmpfs none /usr/lib/debug; "
           f"install -D symbols/shop.debug /usr/lib/debug/{build_id_path(stripped)}; ./shop",
           cwd=stripped.parent)
    check_whole(out)


@pytest.mark.parametrize("how", ["deleted", "memfd"])
def test_a_library_without_a_path_has_its_lines(tmp_path, out, how):
    run("cc", "-D_GNU_SOURCE", LANGUAGES / "loader.c", "-o", tmp_path / "loader", "-ldl")
    record(out, tmp_path / "loader", build(tmp_path / "libshop.so", "-shared", "-fPIC"), how)
    check_whole(out)


@pytest.mark.root
def test_a_user_gets_the_exported_names_of_a_deleted_library(prefix, public):
    run("cc", "-D_GNU_SOURCE", LANGUAGES / "loader.c", "-o", public / "loader", "-ldl", umask=0o22)
    build(public / "libshop.so", "-shared", "-fPIC").chmod(0o755)
    run(*AS_USER, prefix / "bin/cvviz", "record", "-o", "recording", "--", "./loader",
        "./libshop.so", "deleted", cwd=public, env={"PATH": "/usr/bin:/bin", "HOME": str(public)})
    assert any(row["stack"].count("main") == 2 for row in rows("segments", public / "recording")
               if row["stack"])


@pytest.fixture
def near_debuginfod(stripped, tmp_path):
    """The words that run a command as a user whose server has the program's debug file."""
    # debuginfod listens on every address, so it gets a network that has only the loopback.
    server = subprocess.Popen(["unshare", "--net", "sh", "-c",
                               'ip link set lo up; echo; exec "$@" >/dev/null 2>&1', "sh",
                               need("debuginfod"), "-d", ":memory:", "-F", tmp_path / "symbols"],
                              stdout=subprocess.PIPE, env={"PATH": os.environ["PATH"]})
    server.stdout.readline()
    near = ["nsenter", f"--net=/proc/{server.pid}/ns/net", "env",
            "DEBUGINFOD_URLS=http://127.0.0.1:8002"]
    try:
        wait_until(lambda: run("sh", "-c", 'rm -rf probe; exec "$@"', "sh", *near,
                               f"DEBUGINFOD_CACHE_PATH={tmp_path}/probe", "debuginfod-find",
                               "debuginfo", stripped, status=None, cwd=tmp_path).returncode == 0)
        yield [*near, f"DEBUGINFOD_CACHE_PATH={tmp_path}/downloads"]
    finally:
        server.kill()
        server.communicate()


@pytest.mark.root
def test_debug_files_are_downloaded_only_on_request(near_debuginfod, stripped, tmp_path, out):
    record(out, stripped, under=near_debuginfod)
    assert "price_basket" not in functions("execution", out)
    assert not (tmp_path / "downloads").exists()

    record(tmp_path / "asked", stripped, under=near_debuginfod, flags=["--debuginfod"])
    check_whole(tmp_path / "asked")
    run(*near_debuginfod, CVVIZ, "symbolize", out, "-o", tmp_path / "later", "--debuginfod")
    check_whole(tmp_path / "later")


@pytest.mark.parametrize("flags", [[], ["--ring", "64M"]], ids=["whole", "ring"])
def test_symbolize_names_what_the_summary_said_was_missing(stripped, tmp_path, out, flags):
    record(out, stripped, flags=flags)
    [lack] = lacks_but_absent_pages(out)
    assert "functions of shop without names" in lack and "cvviz symbolize" in lack
    before = rows("threads", out)

    cvviz("symbolize", out, "-o", tmp_path / "named", "--symbol-path", tmp_path / "symbols")
    check_whole(tmp_path / "named")
    assert lacks_but_absent_pages(tmp_path / "named") == []
    assert lacks_but_absent_pages(out) == [lack]
    assert [row["execution_ns"] for row in rows("threads", tmp_path / "named")] == [
        row["execution_ns"] for row in before]
    assert "already" in cvviz("symbolize", out, "-o", tmp_path / "named", status=1).stderr


def test_symbolize_keeps_a_released_recording_whole(out):
    released = SOURCE / "tests/system/recordings/0.1.0-plain"
    cvviz("symbolize", released, "-o", out)
    for kind in ("segments", "markers", "locks"):
        assert rows(kind, out) == rows(kind, released)
