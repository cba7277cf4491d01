"""What lttng-modules and perf wrote on Debian's kernel. tests/qemu/init says what ran there."""
import collections
import gzip
import os
import re
import shutil
from pathlib import Path

import pytest

from every_command import check_every_command
from product import cvviz, report, rows, run
from sanitizers import BABELTRACE

WORKERS = ("--thread", "worker *")


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """make check-qemu names its fresh results in CV_GUEST."""
    if "CV_GUEST" in os.environ:
        return Path(os.environ["CV_GUEST"])
    directory = tmp_path_factory.mktemp("guest")
    run("tar", "-xf", Path(__file__).parents[1] / "guest-traces.tar.xz", "-C", directory)
    return directory


@pytest.fixture
def copy(guest, tmp_path):
    return shutil.copytree(guest / "lttng", tmp_path / "lttng")


def waits(trace, *flags):
    return {(row["state"], row["api"], row["object"]) for row in rows("segments", trace, *flags)}


@pytest.mark.parametrize("name", ["lttng", "perf-raw"])
def test_it_opens_in_every_command(guest, name, tmp_path, serve):
    check_every_command(guest / name, tmp_path, serve)


def test_markers_land_on_their_threads_from_a_pid_namespace_too(guest):
    threads = {row["thread"]: row for row in rows("threads", guest / "lttng")}
    markers = collections.Counter((row["pid"], threads[row["thread"]]["name"], row["type"])
                                  for row in rows("markers", guest / "lttng") if not row["open"])
    pids = {row["pid"] for row in threads.values() if row["name"] == "weather"}
    assert len(pids) == 2
    assert markers == {(pid, *kind): count for pid in pids for kind, count in {
        ("weather", "flag"): 1, ("worker 0", "span"): 4, ("worker 1", "span"): 4,
        ("worker 1", "alert"): 1}.items()}
    assert {(row["execution_ns"] > 0, row["unknown_ns"])
            for row in rows("spans", guest / "lttng")} == {(True, 0)}


@pytest.mark.parametrize("program, file", [("head", "/tmp/before"), ("cat", "/tmp/after")])
def test_a_wait_has_its_file_from_the_state_dump_or_an_open(guest, program, file):
    assert ("io", "read", file) in waits(guest / "lttng", "--thread", program)


def test_a_disk_request_has_its_file(guest):
    assert [(row["name"], row["device"], row["file"], row["write_bytes"])
            for row in rows("disk", guest / "lttng")] == [("dd", "vda", "/dev/vda", 16384)]


def test_frames_of_a_binary_that_is_not_here_are_offsets(guest):
    read = report("segments", guest / "lttng", *WORKERS)
    assert any(re.fullmatch(r"weather\+0x\w+", name) for row in read["rows"]
               for name in row["stack"] or [])
    assert any("/opt/cv/bin/weather" in warning for warning in read["warnings"])


def test_kallsyms_gives_reasons_that_no_system_call_does_and_only_if_it_fits(copy):
    def read():
        blocked = report("segments", copy, "--state", "blocked")
        warnings = [text for text in blocked["warnings"] if "kallsyms" in text]
        return len(blocked["rows"]), "".join(warnings)

    symbols = (copy / "kallsyms").read_bytes()
    few, warning = read()
    assert not warning

    (copy / "kallsyms").unlink()
    many, warning = read()
    assert many > few and "nothing names them" in warning

    copy.with_suffix(".kallsyms.gz").write_bytes(gzip.compress(symbols, 1))
    assert read() == (few, "")

    (copy / "kallsyms").write_bytes(re.sub(
        rb"(?m)^\w+", lambda address: b"%x" % (int(address[0], 16) + 0x200000), symbols))
    of_another_boot, warning = read()
    assert of_another_boot == many and "kallsyms does not fit" in warning


def test_the_filter_takes_the_directory_of_the_symbols(guest):
    def count_blocked(*params):
        return run(*BABELTRACE, guest / "lttng",
                   "--component=flt.cvmarkers.timeline", '--params=process="weather"',
                   *params).stdout.count('state = "blocked"')

    assert count_blocked(f'--params=symbols="{guest}/lttng"') < count_blocked()


@pytest.mark.parametrize("name", ["perf-raw", "perf-named"])
def test_perf_has_system_calls_and_forks(guest, name):
    threads = {row["name"]: row for row in rows("threads", guest / name, "--process", "weather")}
    assert set(threads) == {"weather", "worker 0", "worker 1"}
    before_it_ran = f"--to={threads['worker 0']['start_ns'] + 1}ns"
    path = rows("critical-path", guest / name, "--thread", "worker 0", before_it_ran)
    assert [row["name"] for row in path[-2:]] == ["weather", "worker 0"]

    barrier = max(rows("locks", guest / name, "--process", "weather"), key=lambda row: row["waits"])
    # At each of 8 meetings, two of three threads wait, unless the third is very quick.
    assert 8 <= barrier["waits"] <= 16
    assert ("synchronization", "futex", barrier["object"]) in waits(guest / name, *WORKERS)


def write_as_ctf_2(trace, directory):
    run("babeltrace2", trace, "--component=sink.ctf.fs",
        f'--params=path="{directory}",ctf-version="2"')
    # Version 2.1.1 declares the clock once for each channel, and then refuses that.
    for metadata in directory.glob("**/metadata"):
        metadata.write_bytes(b"\x1e".join(dict.fromkeys(metadata.read_bytes().split(b"\x1e"))))
    shutil.copy(trace / "kallsyms", directory)


def test_ctf_2_reads_like_ctf_1_or_is_refused_with_the_version_that_it_needs(guest, out):
    if run("babeltrace2", "--version").stdout.split()[1].startswith("2.0."):
        out.mkdir()
        (out / "metadata").write_text('\x1e{"type": "preamble", "version": 2}')
        assert "needs babeltrace2 2.1" in cvviz("report", "threads", out, status=1).stderr
        return
    write_as_ctf_2(guest / "lttng", out)
    for kind in ("segments", "markers", "disk"):
        assert rows(kind, out) == rows(kind, guest / "lttng")

    stream = next(out.glob("**/main_0"))
    stream.write_bytes(stream.read_bytes()[:-1])
    read = report("markers", out)
    assert len(read["rows"]) == 20 and any("main_0 is cut" in text for text in read["warnings"])
