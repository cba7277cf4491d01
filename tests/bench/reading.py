"""How fast a recording is read, and how fast the viewer's server answers."""
import importlib
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import (BUILD, CVVIZ, HERE, Bench, Check, Failure, Report, Skip, items,
                     need_program, need_root, row, run, show, summary)

LOAD = BUILD / "tests/bench/reading-load"
MILLION = 1_000_000
SWITCHES = ("switches", MILLION)

# A DWARF recording has 13 kB a switch, so a million would not fit most machines' page cache.
PROFILED_SWITCHES = ("switches", 100_000)

# The peers take tens of seconds a round.
MOST_ROUNDS = 3

# A window of 1920 x 1080 with nothing but lanes in it.
PIXELS, LANES = 1700, 48
ANONYMOUS = "MiB of anonymous memory"
Figures = dict[str, float]


def timed(*command: object, **options: Any) -> Figures:
    start = time.monotonic()
    before = os.times()
    run(*command, **options)
    after = os.times()
    return {"s": time.monotonic() - start,
            "s of CPU": (after.children_user + after.children_system
                         - before.children_user - before.children_system)}


def first_report(kind: str, recording: Path) -> Figures:
    return timed(CVVIZ, "report", kind, recording, "--no-cache")


def count_in_warning(report: Report, pattern: str) -> int:
    return sum(int(count) for text in report["warnings"] for count in re.findall(pattern, text))


def account_for_markers(report: Report, spans: int) -> None:
    """Each enter and each leave that the program made is in the report, or is counted as lost."""
    shown = items(report)
    read = (2 * shown["markers"] - shown.get("never_left", 0)
            + count_in_warning(report, r"^Leaves without a span.*: (\d+)"))
    lost = count_in_warning(report, r"^(\d+) marker events")
    if read + lost != 2 * spans:
        raise Failure(f"of {2 * spans:,} marker events, the report has {read:,} and counts "
                      f"{lost:,} as lost. Its warnings: {report['warnings']}")


def record(bench: Bench, mode: str, count: int, needs_stacks: bool = True) -> Path:
    """A recording that lost events would be less to read, so it is refused."""
    need_root("recording the scheduler")
    directory, spans = bench.record(LOAD, mode, count,
                                    flags=("--capture", "full", "--buffer-size", "128M"))
    report = summary(directory)
    lost = report["lost_events"] + needs_stacks * report["lost_stacks"]
    print(f"  {mode} {count:,}: {items(report)['markers']:,} markers, {lost:,} events lost")
    account_for_markers(report, int(spans))
    if lost > count / 100:
        raise Failure("the recording lost over 1% of its events: measure on a quieter machine")
    os.sync()
    return directory.rename(bench.fresh(f"{mode}-{count}"))


def record_events(bench: Bench, count: int) -> Path:
    """A span is two events. The scheduler's few come on top."""
    return record(bench, "spans", count // 2)


def record_with_perf(bench: Bench, load: tuple[str, int], *words: str) -> Path:
    need_program("perf", "linux-perf")
    data = bench.fresh("perf.data")
    run("perf", *words, "--no-buildid-cache", "-m", "128M", "-o", data, "--", LOAD, *load)
    os.sync()
    return data


def race(bench: Bench, kind: str, recording: Path, peer: str, *operands: object) -> float:
    got = bench.alternate({"cvviz": lambda: first_report(kind, recording),
                           peer: lambda: timed(*peer.split(), *operands)},
                          min(bench.rounds, MOST_ROUNDS))
    return got[peer]["s"] / got["cvviz"]["s"]


@row("read-events")
def read_events(bench: Bench) -> Iterator[Check]:
    """First report threads on 10M events"""
    need_program("babeltrace2", "babeltrace2")
    recording = record_events(bench, 10 * MILLION)
    yield Check("as fast as babeltrace2",
                race(bench, "threads", recording, "babeltrace2 -o dummy", recording), ">=", 10)


@row("read-switches")
def read_switches(bench: Bench) -> Iterator[Check]:
    """First report threads on 1M switches"""
    recording = record(bench, *SWITCHES)
    data = record_with_perf(bench, SWITCHES, "sched", "record")
    yield Check("as fast as perf sched timehist",
                race(bench, "threads", recording, "perf sched timehist -s", "-i", data), ">=", 3)


@row("read-blocking")
def read_blocking(bench: Bench) -> Iterator[Check]:
    """The first blocking profile of 100,000 switches"""
    recording = record(bench, *PROFILED_SWITCHES)
    data = record_with_perf(bench, PROFILED_SWITCHES, "record", "--call-graph", "dwarf",
                            "-e", "sched:sched_switch")
    yield Check("as fast as perf report",
                race(bench, "blocking", recording, "perf report --stdio", "-i", data), ">=", 50)


def with_own_cache(bench: Bench) -> dict[str, str]:
    return os.environ | {"XDG_CACHE_HOME": str(bench.scratch)}


@row("long-reports")
def long_reports(bench: Bench) -> Iterator[Check]:
    """The critical path as text, and the sqlite export, of 5M switches that have their index"""
    recording, environment = record(bench, "switches", 5 * MILLION), with_own_cache(bench)
    run(CVVIZ, "report", "threads", recording, env=environment)
    got = bench.alternate({
        "critical-path": lambda: timed("sh", "-c", '"$@" >/dev/null', "sh", CVVIZ, "report",
                                       "critical-path", recording, env=environment),
        "sqlite": lambda: timed(CVVIZ, "export", recording, "--format", "sqlite", "-o",
                                bench.fresh("export.db"), env=environment),
    }, min(bench.rounds, MOST_ROUNDS))
    yield Check("critical-path", got["critical-path"]["s"], "<=", 3, "s")
    yield Check("sqlite", got["sqlite"]["s"], "<=", 15, "s")


def watched_first_report(recording: Path) -> Figures:
    """The kernel keeps no peak of anonymous memory alone, so it is read every 5 ms."""
    start, most = time.monotonic(), 0
    with subprocess.Popen([CVVIZ, "report", "threads", recording, "--no-cache"],
                          stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            most = max([most, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
            time.sleep(0.005)
    if process.returncode != 0:
        raise Failure(f"cvviz report threads exited with {process.returncode}")
    return {"s": time.monotonic() - start, ANONYMOUS: most / 1024}


@contextmanager
def serving(bench: Bench, recording: Path) -> Iterator[str]:
    with subprocess.Popen([CVVIZ, "view", recording, "--no-open"], env=with_own_cache(bench),
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            if not url:
                raise Failure("cvviz view printed no URL")
            yield url
        finally:
            server.send_signal(signal.SIGTERM)


def get(url: str, route: str, parameters: dict[str, object]) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{url}api/{route}?{urllib.parse.urlencode(parameters)}") as answer:
        return answer.read()


def list_viewports(start: int, end: int) -> Iterator[tuple[float, int, int]]:
    """Each zoom level down to a microsecond, at three places: how far in, from and to."""
    width = end - start
    while width >= 1000:
        for place in (0.1, 0.5, 0.9):
            first = start + int((end - start - width) * place)
            yield place, first, first + width
        width //= 4


def list_requests(layout: dict[str, Any], place: float,
                  width: int) -> dict[str, dict[str, dict[str, object]]]:
    """What the page asks to draw each view, with the Threads view scrolled that far."""
    def on_screen(key: str) -> str:
        lanes = layout[f"{key}s"]
        first = max(int((len(lanes) - LANES // 2) * place), 0)
        return ",".join(str(lane[key]) for lane in lanes[first:first + LANES // 2])

    everyone = f"0-{max(thread['thread'] for thread in layout['threads'])}"
    return {"Folded": {"sums": {"groups": everyone}, "report/states": {}},
            "Threads": {"lanes": {"threads": on_screen("thread"), "tracks": on_screen("track")},
                        "scenarios": {}, "disks": {}, "report/states": {}},
            "Cores": {"cores": {}},
            "Utilization": {"report/utilization": {"interval": f"{width * 3 // PIXELS}ns"}}}


def slowest_viewport(bench: Bench, recording: Path) -> float:
    """In milliseconds, for all of a view's requests in turn. Each is a median over the rounds."""
    taken: dict[str, dict[tuple[int, int], list[float]]] = {}
    with serving(bench, recording) as url:
        layout = json.loads(get(url, "recording", {}))
        for place, first, last in bench.rounds * list(
                list_viewports(layout["from_ns"], layout["to_ns"])):
            for view, requests in list_requests(layout, place, last - first).items():
                start = time.monotonic()
                for route, more in requests.items():
                    get(url, route, {"from": first, "to": last, "pixels": PIXELS} | more)
                times = taken.setdefault(view, {}).setdefault((first, last), [])
                times.append((time.monotonic() - start) * 1000)
    slowest = {view: max(map(statistics.median, times.values())) for view, times in taken.items()}
    for view, milliseconds in slowest.items():
        print(f"  {view + ' view':<28}{milliseconds:>12.1f} ms at the slowest viewport")
    return max(slowest.values())


# Presses a key in each frame, as a held key does. Gives the time of each frame's script, and the
# time from each frame to the next, which has the painting and the answers' parsing too.
HOLD_KEYS = """
    const [keys, done] = arguments, scripts = [], starts = [], request = requestAnimationFrame;
    window.requestAnimationFrame = (draw) => request(() => {
      const start = performance.now();
      draw();
      scripts.push(performance.now() - start);
    });
    const press = (i) => {
      if (i === keys.length) return done([scripts, starts.slice(1).map((at, n) => at - starts[n])]);
      document.body.dispatchEvent(new KeyboardEvent("keydown", {key: keys[i], bubbles: true}));
      request((time) => {
        starts.push(time);
        press(i + 1);
      });
    };
    press(0);"""

# It goes in and out twice: a little, where the lanes are dense, and then far.
KEYS = "".join("w" * steps + "d" * 15 + "a" * 15 + "s" * steps for steps in (5, 30))


def check_frames(bench: Bench, recording: Path) -> Check:
    """Zooms in, pans and zooms out again in the Threads view."""
    need_program("chromedriver", "chromium-driver")
    sys.path.append(str(HERE.parent / "system"))
    try:
        page = importlib.import_module("page")
    except ImportError as missing:
        raise Skip(f"{missing} (Debian: python3-selenium)") from missing
    with serving(bench, recording) as url, page.start_browser() as browser:
        get(url, "recording", {})
        page.set_screen(browser, 1920, 1080)
        browser.set_script_timeout(300)
        page.Page(browser, f"{url}#view=threads")
        scripts, intervals = browser.execute_async_script(HOLD_KEYS, KEYS)
    if len(scripts) < len(KEYS) / 2:
        raise Failure(f"{len(KEYS)} keys drew only {len(scripts)} frames")
    show("Chromium", "ms from frame to frame", intervals)
    print(f"  {'Chromium':<28}{1000 / statistics.mean(intervals):>12.1f} frames a second")
    return Check("to draw a frame, at 60 a second", show("Chromium", "ms of script", scripts), "<=",
                 1000 / 60, "ms")


@row("read-100m")
def read_100m(bench: Bench) -> Iterator[Check]:
    """100M events, which take 12 GB of disk"""
    small, large = record_events(bench, 10 * MILLION), record_events(bench, 100 * MILLION)
    got = bench.alternate({"10M events": lambda: watched_first_report(small),
                           "100M events": lambda: watched_first_report(large)},
                          min(bench.rounds, MOST_ROUNDS))
    yield Check("the time of 10M", got["100M events"]["s"] / got["10M events"]["s"], "<=", 12)
    yield Check("anonymous memory", got["100M events"][ANONYMOUS], "<", 1024, "MiB")

    def cached_report() -> Figures:
        return timed(CVVIZ, "report", "threads", large, env=with_own_cache(bench))

    cached_report()
    yield Check("to reopen", bench.alternate({"reopened": cached_report})["reopened"]["s"],
                "<=", 0.2, "s")
    yield Check("for any viewport", slowest_viewport(bench, large), "<=", 50, "ms")
    yield check_frames(bench, large)


@row("view-threads")
def view_threads(bench: Bench) -> Iterator[Check]:
    """Any viewport of 10,000 threads"""
    recording = record(bench, "threads", 10_000, needs_stacks=False)
    yield Check("for any viewport", slowest_viewport(bench, recording), "<=", 50, "ms")
    yield check_frames(bench, recording)


@row("view-switches")
def view_switches(bench: Bench) -> Iterator[Check]:
    """Any viewport of 1M switches among 48 threads, where each pixel of each lane has several"""
    recording = record(bench, "crowd", MILLION, needs_stacks=False)
    yield Check("for any viewport", slowest_viewport(bench, recording), "<=", 50, "ms")
