"""Odd but real programs, names and surroundings. The unit tests have odd events."""
import contextlib
import csv
import io
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest

from product import CVVIZ, PROGRAMS, STATES, cvviz, record, record_command, report, rows, run

pytestmark = pytest.mark.scheduler

ODD = PROGRAMS / "odd"

# Each fits a thread's name. The last begins like a character of three bytes.
NAMES = ["a\"b'c\\,;%s", "two\nlines", "</script><b>", "]]>&lt;<!--", "日本 язык", "x\udcff\udce2"]
VALID = [re.sub("[\udc80-\udcff]", "\ufffd", name) for name in NAMES]
ON_ONE_LINE = [name.replace("\n", "\\n") for name in VALID]


@pytest.fixture(scope="module")
def comma(tmp_path_factory):
    """An environment whose locale has a decimal comma."""
    locales = tmp_path_factory.mktemp("locales")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales / "comma")
    environment = {**os.environ, "LOCPATH": str(locales), "LC_ALL": "comma"}
    assert run("printf", "%.1f", 1, env=environment).stdout == "1,0"
    return environment


@pytest.fixture(scope="module")
def named(tmp_path_factory, comma):
    """A recording of odd names, made in that locale, with odd paths to itself and its program."""
    folder = tmp_path_factory.mktemp("odd") / "мои записи 'β' #1 100%?"
    folder.mkdir()
    (folder / "प्रोग्राम 1").symlink_to(ODD)
    record(folder / "記録 1", folder / "प्रोग्राम 1", "names", *NAMES, env=comma)
    return folder / "記録 1"


def output(*arguments, **options):
    """It must be valid UTF-8."""
    return subprocess.run([CVVIZ, *arguments], stdout=subprocess.PIPE, check=True, timeout=120,
                          **options).stdout.decode()


def export(directory, form):
    return output("export", directory, "--format", form, "-o", "-")


@pytest.mark.parametrize("kind, columns", [
    ("threads", ["name"]), ("markers", ["provider", "series", "text"]), ("counters", ["name"]),
    ("channels", ["name", "series"]), ("spans", ["series", "format"]), ("cores", ["name"])])
def test_names_stay_text_in_each_format_of_a_report(named, kind, columns):
    text, table, document = (output("report", kind, named, "--format", form)
                             for form in ("text", "csv", "json"))
    assert [name for name in ON_ONE_LINE if name not in text] == []
    for parsed in (list(csv.DictReader(io.StringIO(table))), json.loads(document)["rows"]):
        for column in columns:
            assert {row[column] for row in parsed} >= set(VALID)


def test_names_stay_text_in_the_summary(named):
    text = output("report", "summary", named)
    assert "प्रोग्राम 1" in text and not re.search("^lines", text, re.MULTILINE)


def test_names_stay_text_in_each_export(named):
    events = json.loads(export(named, "chrome"))["traceEvents"]
    assert {e["args"]["name"] for e in events if e["name"] == "thread_name"} >= set(VALID)
    assert {e["name"] for e in events if e["ph"] == "i"} == set(VALID)
    picture = ElementTree.fromstring(export(named, "svg"))
    assert {text.text for text in picture.findall(".//{*}text")} >= set(ON_ONE_LINE)
    lines = export(named, "folded").splitlines()
    assert all(re.fullmatch(r".*;\[\w+\] \d+", line) for line in lines)
    assert {line.split(";")[0] for line in lines} >= {n.replace(";", ":") for n in ON_ONE_LINE}
    cvviz("export", named, "--format", "sqlite", "-o", named.parent / "база 1")
    with contextlib.closing(sqlite3.connect(named.parent / "база 1")) as database:
        assert {name for name, in database.execute("SELECT name FROM threads")} >= set(VALID)


@pytest.mark.parametrize("is_exported", [False, True])
def test_names_stay_text_in_the_page(named, view, visit, is_exported):
    path = named.parent / "σελίδα 1.html"
    if is_exported:
        cvviz("export", named, "--format", "html", "-o", path)
    page = visit(f"{path.as_uri()}#view=threads") if is_exported else view(named)
    for entry, heading in [("Markers", "Text"), ("Per-Thread Summary", "Thread")]:
        page.click(entry, "#side button")
        assert {row[heading] for row in page.table()} >= set(VALID)
    assert VALID[0] in page.names() and page.script("return document.querySelector('b')") is None


@pytest.mark.parametrize("name, shown", zip(NAMES, VALID), ids=range(len(NAMES)))
def test_an_odd_name_selects_its_thread_and_its_span(named, name, shown):
    assert [row["name"] for row in rows("threads", named, "--thread", name, "--span", name)] == [
        shown]


def test_a_broken_name_can_be_matched_by_its_end(named):
    assert [row["name"] for row in rows("threads", named, "--thread", "*\udce2")] == VALID[-1:]


def test_a_decimal_comma_changes_no_output(named, comma):
    assert {row["last"] for row in rows("counters", named)} == {1234.5}
    commands = [["report", "counters", "--format", form] for form in ("text", "csv", "json")]
    commands += [["export", "-o", "-", "--format", form] for form in ("svg", "chrome", "html")]
    for command in commands:
        words = [*command, named, "--from", "0.5ms"]
        assert output(*words, env=comma) == output(*words)


@pytest.mark.parametrize("trace", ["kernel", "markers"])
@pytest.mark.parametrize("seconds", [-3600, 86400])
def test_a_step_of_the_wall_clock_between_the_traces_moves_nothing(named, out, trace, seconds):
    shutil.copytree(named, out)
    metadata, = (out / trace).rglob("metadata")
    stepped, count = re.subn(rb"(?<=\toffset = )\d+",
                             lambda offset: b"%d" % (int(offset[0]) + seconds * 10**9),
                             metadata.read_bytes())
    metadata.write_bytes(stepped)
    assert count == 1 and rows("spans", out) == rows("spans", named)


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as end:
        yield end


@pytest.mark.parametrize("command", [["report", "segments"],
                                     ["export", "--format", "chrome", "-o", "-"]])
def test_a_closed_pipe_ends_a_command_as_it_does_any_filter(named, command):
    def outcome(**options):
        with closed_pipe() as pipe:
            done = subprocess.run([CVVIZ, *command, named], stdout=pipe, stderr=subprocess.PIPE,
                                  text=True, timeout=120, **options)
        return done.returncode, done.stderr

    assert outcome() == (-signal.SIGPIPE, "")
    status, message = outcome(restore_signals=False)  # Python ignores SIGPIPE.
    assert status == 1 and "Broken pipe" in message


def test_a_closed_pipe_costs_no_recording(out):
    with closed_pipe() as pipe:
        done = subprocess.run(record_command(out, ODD, "names", "n"), stdout=pipe, stderr=pipe,
                              timeout=120)
    assert done.returncode == 0 and len(rows("markers", out)) == 7


def test_short_threads_each_have_their_life_and_their_marker(out):
    record(out, ODD, "short-threads", 300)
    document = report("threads", out)
    threads = [row for row in document["rows"] if not row["main"]]
    assert (len(threads), document["lost_events"]) == (300, 0)
    for thread, flag in zip(threads, rows("markers", out), strict=True):
        assert flag["thread"] == thread["thread"]
        assert thread["start_ns"] <= flag["start_ns"] <= thread["end_ns"]
        assert sum(thread[f"{s}_ns"] for s in STATES) == thread["end_ns"] - thread["start_ns"]


def test_two_hundred_threads_on_one_lock_are_each_seen_waiting_for_it(out):
    record(out, ODD, "crowd", 200)
    waits = [row for row in rows("segments", out) if row["object"] == "crowded_lock"]
    assert len({row["thread"] for row in waits}) == 200
    assert all(row["waker_thread"] is not None for row in waits)
    lock = rows("locks", out)[0]
    assert (lock["object"], lock["waits"], lock["wait_ns"]) == (
        "crowded_lock", len(waits), sum(row["duration_ns"] for row in waits))
