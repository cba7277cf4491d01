"""Each process's command and parent."""
import subprocess

import pytest

from product import cvviz, record, rows

pytestmark = pytest.mark.scheduler


def by_name(directory, name):
    return [row for row in rows("processes", directory)
            if (row["name"], row["role"]) == (name, "target")]


def test_a_build_says_which_file_each_compiler_has(tmp_path, out):
    for name in ("lexer", "parser"):
        (tmp_path / f"{name}.c").write_text("".join(
            f"int step{i}(int n) {{ return n / {i + 1}; }}\n" for i in range(400)))
    record(out, "make", "-j2", "CC=gcc", "CFLAGS=-O2", "lexer.o", "parser.o", cwd=tmp_path)
    compilers, drivers = by_name(out, "cc1"), by_name(out, "gcc")
    assert sorted(row["short_command"] for row in compilers) == ["cc1 lexer.c", "cc1 parser.c"]
    assert {row["parent_pid"] for row in compilers} == {row["pid"] for row in drivers}
    assert " parser.c " in cvviz("report", "processes", out).stdout
    [summed] = [row for row in rows("processes", out, "--by", "command")
                if (row["command"], row["role"]) == ("cc1", "target")]
    assert (summed["processes"], summed["execution_ns"]) == (
        2, sum(row["execution_ns"] for row in compilers))
    assert any((row["command"] or "").startswith("cc1 ")
               for row in rows("critical-path", out, "--by", "process"))


def test_a_long_command_is_cut_at_its_limit(out):
    record(out, "sh", "-c", "sleep 2 $(yes 0 | head -n 5000); :")
    [row] = by_name(out, "sleep")
    assert row["command"].startswith("sleep 2 0 0") and row["command"].endswith("…")
    assert 3900 < len(row["command"].encode()) <= 4000


def test_a_strangers_command_is_not_recorded(out):
    with subprocess.Popen(["sh", "-c", "for i in $(seq 20); do sleep 0.04321; done"]):
        record(out, "sleep", "0.4")
    assert not [path for path in out.rglob("*")
                if path.is_file() and b"0.04321" in path.read_bytes()]


@pytest.mark.parametrize("kind", ["chrome", "sqlite", "svg", "folded"])
def test_an_export_has_arguments_only_on_request(tmp_path, out, kind):
    until_recorded = f'until grep -qs "sh note[s]" {out}/kernel/commands_0; do sleep 0.1; done'
    record(out, "sh", "-c", f"sh -c '{until_recorded}' notes.txt --password=hunter2; :")
    cvviz("export", out, "--format", kind, "-o", tmp_path / "short")
    cvviz("export", out, "--format", kind, "-o", tmp_path / "full", "--full-commands")
    assert b"hunter2" not in (tmp_path / "short").read_bytes()
    if kind in ("chrome", "sqlite"):
        assert b"sh notes.txt" in (tmp_path / "short").read_bytes()
        assert b"hunter2" in (tmp_path / "full").read_bytes()
