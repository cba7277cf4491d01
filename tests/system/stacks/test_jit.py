"""Perf maps and jitdump files, from a small JIT of our own."""
import os

import pytest

from product import NOBODY, record, rows, run
from profiles import LANGUAGES, lacks, share, tree

pytestmark = pytest.mark.scheduler

QUERIES = ["first_query", "second_query"]


@pytest.fixture(scope="module")
def jit(tmp_path_factory):
    program = tmp_path_factory.mktemp("built") / "jit"
    run("cc", "-O1", "-g", "-fno-omit-frame-pointer", "-fno-stack-protector", "-D_GNU_SOURCE",
        LANGUAGES / "jit.c", "-o", program)
    return program


def queries_that_slept(directory):
    return [name for row in rows("segments", directory, "--state", "sleep")
            for name in row["stack"] or [] if name in QUERIES]


def test_a_perf_map_names_an_address_by_time_and_is_left_to_its_owner(jit, out):
    os.remove(record(out, jit, "map").stdout.strip())
    assert queries_that_slept(out) == QUERIES
    named = [row for row in tree("execution", out) if row["function"] in QUERIES]
    assert sorted(row["function"] for row in named) == QUERIES
    assert share(out, "main") > 0.8


def test_a_jitdump_file_has_lines_too(jit, tmp_path, out):
    record(out, jit, "dump", cwd=tmp_path)
    assert queries_that_slept(out) == QUERIES
    assert sorted((row["function"], row["file"], row["line"]) for row in tree("execution", out)
                  if row["function"] in QUERIES) == [("first_query", "report.sql", 10),
                                                     ("second_query", "report.sql", 11)]


@pytest.mark.root
def test_a_map_is_found_in_the_processs_own_namespaces(jit, out):
    with open(jit, "rb") as program:
        record(out, "unshare", "--mount", "--pid", "--fork", "sh", "-c",
               "mount -t tmpfs none /tmp && cat >/tmp/jit && chmod +x /tmp/jit && /tmp/jit map",
               stdin=program)
    assert queries_that_slept(out) == QUERIES


@pytest.mark.root
def test_another_users_map_is_not_read(jit, out):
    os.remove(record(out, jit, "map", NOBODY).stdout.strip())
    assert queries_that_slept(out) == []


def test_code_without_a_map_is_one_function_with_its_callers_and_the_remedy(jit, out):
    record(out, jit, "none")
    assert share(out, "[unnamed JIT code]") > 0.8 and share(out, "main") > 0.8
    assert "perf-PID.map" in lacks(out)[0]
