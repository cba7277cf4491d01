import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

import product
from background import console_in
from diagnosis import saved
from machine import Machine
from page import Page, set_screen, start_browser
from product import BUILD, CVVIZ, IS_ROOT, SOURCE, WEATHER, WITH_DEBUG_FILES, record, run
from sanitizers import IS_SANITIZED
from users import as_sudoer

tap_lines = []


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="end with the results as TAP")


def is_worker(config):
    return hasattr(config, "workerinput")


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and nohup hang-ups. Our programs would inherit that.
    if not is_worker(config):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    config.addinivalue_line("markers", "scheduler: needs the kernel's scheduler events")
    config.addinivalue_line("markers", "root: needs to be root")
    if not IS_ROOT and shutil.which("sudo"):
        if run("sudo", "-n", "true", status=None).returncode == 0:
            product.PRIVILEGE.append("--sudo")


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and not IS_ROOT:
        pytest.skip("needs to be root")
    if item.get_closest_marker("scheduler") and not (IS_ROOT or product.PRIVILEGE):
        pytest.skip("scheduler events need root, or sudo without a password prompt")


def pytest_runtest_logreport(report):
    if report.skipped:
        tap_lines.append(f"ok - {report.nodeid} # SKIP {report.longrepr[2]}")
    elif report.failed or report.when == "call":
        tap_lines.append(f"{'not ok' if report.failed else 'ok'} - {report.nodeid}")


def pytest_unconfigure(config):
    if config.getoption("--tap") and not is_worker(config):
        print("", *tap_lines, f"1..{len(tap_lines)}", sep="\n")


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["CVVIZ_RUNTIME_DIR"] = str(tmp_path_factory.mktemp("sockets"))
    for name in list(os.environ):
        if name.startswith(("SUDO_", "SSH_", "CVMARKERS")) or name.endswith("DISPLAY"):
            del os.environ[name]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "recording"


@pytest.fixture(scope="session")
def weather(tmp_path_factory):
    directory = tmp_path_factory.mktemp("weather")
    record(directory, WEATHER, 2, 2, under=WITH_DEBUG_FILES)
    return directory


@pytest.fixture
def public():
    """A directory that other users can reach and write to."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        yield Path(directory)


@pytest.fixture(scope="session")
def prefix():
    """An installation that other users can run, away from the prefix that it was built for."""
    with tempfile.TemporaryDirectory(prefix="cv install ") as stage:
        os.chmod(stage, 0o755)
        plain = Path(stage.replace(" ", "-"))
        run("flock", BUILD, "make", "-C", BUILD, "install", f"DESTDIR={plain}", umask=0o022)
        next(plain.glob("**/bin/cvviz")).parents[1].rename(Path(stage) / "moved")
        shutil.rmtree(plain)
        yield Path(stage) / "moved"


@pytest.fixture(scope="session")
def programs(prefix):
    """A directory of programs that other users can run."""
    directory, example = prefix / "programs", SOURCE / "examples/patterns/example.c"
    directory.mkdir()
    directory.chmod(0o755)
    marked = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcvmarkers"]
    # Under sudo, it could otherwise land on AddressSanitizer's heap (tests/sanitizers/watch.sh).
    fixed = ["-no-pie"] * IS_SANITIZED
    builds = {"examples/weather": [*marked, *fixed, "-lm"],
              "examples/patterns/deadlock": [example],
              "tests/programs/habits": [example, *marked, "-fno-omit-frame-pointer"],
              "tests/programs/no-perf": ["-lseccomp"],
              "tests/programs/waits": []}
    for source, flags in builds.items():
        run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-I", SOURCE, f"{SOURCE / source}.c", *flags,
            "-pthread", "-o", directory / Path(source).name, umask=0o022)
    return directory


@pytest.fixture
def as_user(prefix, public, programs):
    """Runs a shell line as a user who may use sudo."""
    shutil.copy(programs / "weather", public)

    def execute(line, **options):
        line = line.replace("cvviz", shlex.quote(f"{prefix}/bin/cvviz"))
        return run(*as_sudoer(public), "sh", "-c", line, cwd=public,
                   env={"PATH": "/usr/bin:/bin", "MINE": "kept"}, **options)

    return execute


@pytest.fixture
def machine(prefix, public):
    made = Machine(prefix, public)
    yield made
    made.close()


@pytest.fixture
def console(tmp_path):
    with console_in(tmp_path) as opened:
        yield opened


@pytest.fixture
def limited_to():
    """Given a number of cores, the words that run a command in a control group with that quota."""
    version_1 = Path("/sys/fs/cgroup/cpu")
    group = (version_1 if version_1.exists() else version_1.parent) / f"cvviz-test-{os.getpid()}"
    quota = group / ("cpu.cfs_quota_us" if version_1.exists() else "cpu.max")
    try:
        group.mkdir()
    except OSError as refusal:
        pytest.skip(f"cannot make a control group: {refusal}")

    def limit(cores):
        if not quota.exists():
            pytest.skip("new control groups have no cpu controller")
        quota.write_text(str(round(100_000 * cores)))
        return ["sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "sh"]

    yield limit
    group.rmdir()


@pytest.fixture
def serve():
    """Starts cvviz, and gives its process with the URL that it printed as `url`."""
    started = []

    def start(*arguments, **options):
        process = subprocess.Popen([CVVIZ, *arguments], stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, text=True, **options)
        started.append(process)
        process.url = next(line for line in process.stdout if line.startswith("http")).strip()
        return process

    yield start
    for process in started:
        if process.returncode is None:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        assert process.returncode == 0


@pytest.fixture(scope="session")
def showcase():
    return saved("showcase")


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a URL. The test fails if the console has an error at its end."""
    yield lambda url: Page(browser, url)
    errors = [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    browser.get("about:blank")
    set_screen(browser)
    assert errors == []


@pytest.fixture
def view(serve, visit):
    """Opens cvviz view with these arguments, at a fragment of its URL."""
    return lambda *arguments, at="view=threads": visit(f"{serve('view', *arguments).url}#{at}")
