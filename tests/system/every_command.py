"""Opens a trace in each command that reads one."""
import contextlib
import json
import re
import sqlite3
import urllib.request
from xml.etree import ElementTree

from product import cvviz, report, rows


def check_reports(trace):
    kinds = re.findall(r"^  ([a-z][a-z-]+)  +[a-z]", cvviz("report", "--help").stdout, re.M)
    assert {"summary", "critical-path", "tasks"} <= set(kinds)
    assert {report(kind, trace)["capture"] for kind in kinds} == {"imported"}


def check_exports(trace, directory, threads):
    def export(form):
        cvviz("export", trace, "--format", form, "-o", directory / form)
        return directory / form

    assert json.loads(export("chrome").read_text())["traceEvents"]
    assert ElementTree.parse(export("svg")).getroot().tag.endswith("svg")
    assert "</html>" in export("html").read_text()
    assert re.fullmatch(r"(.+ \d+\n)*", export("folded").read_text())
    with contextlib.closing(sqlite3.connect(export("sqlite"))) as database:
        assert database.execute("select count(*) from threads").fetchone() == (len(threads),)


def check_every_command(trace, directory, serve):
    threads = rows("threads", trace)
    check_reports(trace)
    check_exports(trace, directory, threads)
    assert json.loads(cvviz("diff", trace, trace, "--format", "json").stdout)["rows"]
    with urllib.request.urlopen(serve("view", trace, "--no-open").url + "api/recording") as answer:
        assert len(json.load(answer)["threads"]) >= len(threads) > 0
