"""An export does not name the machine's other processes."""
import base64
import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import zlib

import pytest

from product import PRIVILEGE, cvviz, record, rows
from scripted_trace import ScriptedTrace

FORMATS = ["html", "svg", "chrome", "folded", "sqlite", "archive"]
RIVALS = ["zq-spinner", "zq-hog", "zq-waker"]


def export(directory, form, tmp_path, *flags):
    """All bytes of the file, and those that it has packed."""
    cvviz("export", directory, "--format", form, "-o", tmp_path / form, *flags)
    data = (tmp_path / form).read_bytes()
    if form == "html":
        packed = re.search(rb'id="offline-data">([^<]*)<', data)[1]
        data += zlib.decompress(base64.b64decode(packed))
    if form == "archive":
        data = subprocess.run(["zstd", "-d"], input=data, capture_output=True, check=True).stdout
    return data


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Three rivals take the program's core, and a fourth wakes it. A warning names one."""
    directory = tmp_path_factory.mktemp("crowded")
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    for name in [*RIVALS, "zq-program"]:
        shutil.copy(shutil.which("sh"), directory / name)
    os.mkfifo(directory / "pipe")
    spin = "while :; do :; done"
    scripts = [("zq-spinner", spin), ("zq-hog", spin), ("zq-hog", spin),
               ("zq-waker", "exec >pipe; while sleep 0.05; do echo; done")]
    rivals = [subprocess.Popen([*pinned, directory / name, "-c", script], cwd=directory)
              for name, script in scripts]
    try:
        record(directory / "out", *pinned, directory / "zq-program", "-c",
               "for n in 1 2 3 4 5; do read x; done <pipe;"
               "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done", cwd=directory)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    manifest = directory / "out/manifest.ini"
    warning = f"zq-spinner (pid {rivals[0].pid}) was not recorded."
    manifest.write_text(re.sub(r"(?m)^warnings ?=", f"warnings={warning};", manifest.read_text()))
    assert warning in cvviz("report", "summary", directory / "out").stdout
    return directory / "out"


@pytest.mark.scheduler
@pytest.mark.parametrize("form", FORMATS)
def test_no_format_names_a_rival(crowded, form, tmp_path):
    data = export(crowded, form, tmp_path)
    assert set(re.findall(rb"zq-(?:program|spinner|hog|waker)", data)) == {b"zq-program"}


@pytest.mark.scheduler
@pytest.mark.parametrize("form", ["html", "sqlite", "archive"])
def test_the_names_are_kept_on_request(crowded, form, tmp_path):
    data = export(crowded, form, tmp_path, "--name-others")
    assert [name for name in RIVALS if name.encode() in data] == RIVALS


@pytest.mark.scheduler
def test_the_figures_stay_and_distinct_processes_stay_distinct(crowded, tmp_path):
    export(crowded, "sqlite", tmp_path)
    named = rows("processes", crowded)
    stored = query(tmp_path / "sqlite", "SELECT name, pid, execution_ns FROM processes")
    assert [row[1:] for row in stored] == [(row["pid"], row["execution_ns"]) for row in named]
    pairs = {(row["name"], alias) for row, (alias, _, _) in zip(named, stored)
             if row["name"] in RIVALS}
    assert len(pairs) == len({alias for _, alias in pairs}) == len(RIVALS)
    assert all(re.fullmatch(r"other-\d+", alias) for _, alias in pairs)
    assert any(text.startswith(dict(pairs)["zq-spinner"] + " (pid")
               for text, in query(tmp_path / "sqlite", "SELECT text FROM warnings"))


@pytest.mark.scheduler
def test_an_archive_has_no_arguments_no_host_name_and_the_same_figures(crowded, tmp_path):
    secrets = [b"while [ $i -lt 60000", b'hostname = "%s"' % os.uname().nodename.encode()]
    data = export(crowded, "archive", tmp_path)
    assert [secret for secret in secrets if secret in data] == []
    packed, original = ([(row["pid"], row["execution_ns"]) for row in rows("processes", recording)]
                        for recording in (tmp_path / "archive", crowded))
    assert packed == original
    assert secrets[0] in export(crowded, "archive", tmp_path, "--full-commands")


TRACED_RIVAL = """
import threading
def spin():
    with open("/proc/thread-self/comm", "w") as name:
        name.write("zq-traced-ust")
    print(flush=True)
    while True: pass
threading.Thread(target=spin).start()
"""


@pytest.mark.scheduler
def test_in_an_archive_lttngs_thread_in_another_process_keeps_its_role(out, tmp_path):
    with subprocess.Popen([sys.executable, "-c", TRACED_RIVAL], stdout=subprocess.PIPE) as rival:
        try:
            rival.stdout.readline()
            record(out, "sleep", "0.3")
        finally:
            rival.kill()
    assert b"zq-traced" not in export(out, "archive", tmp_path)
    assert "tracer" in {row["role"] for row in rows("processes", tmp_path / "archive")
                        if row["pid"] == rival.pid}


@pytest.mark.scheduler
def test_a_process_that_is_selected_keeps_its_name(crowded, tmp_path):
    data = export(crowded, "sqlite", tmp_path, "--process", "zq-waker")
    assert b"zq-waker" in data and b"zq-hog" not in data


@pytest.mark.scheduler
def test_of_the_whole_machine_only_the_selected_process_is_named(out, tmp_path):
    spinners = [subprocess.Popen([shutil.copy(shutil.which("sh"), tmp_path / name), "-c",
                                  "while :; do :; done"]) for name in ("zq-program", "zq-hog")]
    try:
        cvviz("record", *PRIVILEGE, "--all", "--duration", "500ms", "-o", out)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert b"zq-hog" in export(out, "sqlite", tmp_path)
    data = export(out, "sqlite", tmp_path, "--process", "zq-program")
    assert b"zq-program" in data and b"zq-hog" not in data


def test_the_files_of_others_in_an_imported_trace_are_left_out(out, tmp_path):
    app, rival = 7, 8
    script = ScriptedTrace()

    def switch(leaver, comer):
        names = {0: "idle", app: "app", rival: "zq-rival"}
        script.add("sched_switch", prev_comm=names[leaver], prev_tid=leaver, prev_state=1,
                   next_comm=names[comer], next_tid=comer)

    for pid, name in ((app, "app"), (rival, "zq-rival")):
        script.add("lttng_statedump_process_state", tid=pid, pid=pid, name=name)
    switch(0, app)
    switch(app, rival)
    script.call("close", fd=20)
    script.call("open", 3, filename="/zq-diary")
    script.add("syscall_entry_read", fd=3)
    switch(rival, 0)
    switch(0, rival)
    script.add("syscall_exit_read", ret=1)
    script.add("syscall_entry_write", fd=4)
    script.add("sched_waking", tid=app)
    script.add("sched_wakeup", tid=app, comm="app")
    switch(rival, app)
    switch(app, 0)
    script.write(out)

    named = export(out, "sqlite", tmp_path, "--process", "app", "--name-others")
    assert b"zq-rival" in named and b"/zq-diary" in named
    for form in set(FORMATS) - {"archive"}:
        assert b"zq-" not in export(out, form, tmp_path, "--process", "app")
    assert "names all its processes" in cvviz("export", out, "--format", "svg", "-o", "-").stderr
