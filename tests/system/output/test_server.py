"""cvviz view: who it answers, and how it invites its user."""
import contextlib
import http.client
import json
import os
import random
import shutil
import signal
import socket
import statistics
import struct
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from product import PRIVILEGE, WEATHER, cvviz, record, report, rows, run, wait_until
from scripted_trace import ScriptedTrace


def get(url, route="", path=None, **headers):
    parts = urllib.parse.urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    connection.request("GET", path or parts.path + route, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def request_for(url, route):
    parts = urllib.parse.urlsplit(url)
    return (f"GET {parts.path}{route} HTTP/1.1\r\nHost: {parts.netloc}\r\n"
            "Connection: close\r\n\r\n").encode()


def connect(url, request):
    connection = socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(url).port), 30)
    # A refusal can come before all of the request has gone.
    with contextlib.suppress(ConnectionError):
        connection.sendall(request)
    return connection


def read_answer(connection):
    with connection, http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


def exchange(url, request):
    return read_answer(connect(url, request))


@pytest.fixture
def url(serve, weather):
    return serve("view", weather, "--no-open").url


def test_it_listens_on_the_loopback_alone(url):
    port = f":{urllib.parse.urlsplit(url).port:04X}"
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in sockets if row[1].endswith(port) and row[3] == "0A"] == [
        "0100007F" + port]


def test_it_wants_its_own_random_token(url, serve, weather):
    assert get(url)[0] == 200
    other = urllib.parse.urlsplit(serve("view", weather).url).path
    for path in ("/", "/api/recording", other, other + "api/recording"):
        assert get(url, path=path)[0] == 403


def test_the_token_must_be_whole_and_first(url):
    token = urllib.parse.urlsplit(url).path.strip("/")
    almost = token[:-1] + ("1" if token.endswith("0") else "0")
    for path in (f"/{almost}/", f"/{token[:-1]}/", f"/{token}0/", f"/x/../{token}/", f"/?{token}/"):
        status, said = get(url, path=path)
        assert status == 403 and "with its token" in said and token not in said


def test_the_host_must_be_the_loopback_on_any_port(url):
    for host in ("localhost:9", "127.0.0.1:65000", "[::1]:1", "LOCALHOST"):
        assert get(url, "api/recording", Host=host, Origin=f"http://{host}")[0] == 200, host
    for host in ("example.com", "localhost.example.com:80", "127.0.0.1.example.com", "",
                 "localhost@example.com"):
        assert get(url, "api/recording", Host=host)[0] == 403, host
    for origin in ("http://example.com", "null", "http://127.0.0.1:1", ""):
        assert get(url, "api/recording", Origin=origin)[0] == 403, origin
    assert exchange(url, request_for(url, "").replace(b"Host:", b"Other:"))[0] in (400, 403)


REFUSALS = {
    400: ["api/lanes?threads=99999", "api/lanes?pixels=0", "api/lanes?pixels=16385",
          "api/lanes?from=9&to=1", "api/report/none", "api/report/threads?sort=none",
          "api/report/threads?hide=3-1", "api/report/execution?search=a",
          "api/recording?providers=x", "api/segment?thread=0", "api/cores?first=9999",
          "api/manual?page=../../README"],
    403: ["api/source?file=/etc/passwd"],
    404: ["../../etc/passwd", "%2e%2e%2f%2e%2e%2fetc/passwd", "/etc/passwd", "../index.html",
          "api/../index.html", "manifest.ini", "api/nothing", "recordings/x/api/status"],
}


def test_a_bad_request_is_refused(url):
    for status, routes in REFUSALS.items():
        assert {route: get(url, route)[0] for route in routes} == dict.fromkeys(routes, status)
    assert exchange(url, request_for(url, "").replace(b"GET", b"PUT"))[0] == 405


def test_a_request_may_have_half_a_megabyte_but_not_two(url):
    route = "api/providers?file=%23"
    assert exchange(url, request_for(url, route + "x" * 500_000)) == (
        200, b'{"problem": null, "text": ""}')
    assert exchange(url, request_for(url, route + "x" * 2_000_000))[0] == 414
    assert get(url)[0] == 200


def test_100_requests_at_once_get_the_answers_that_each_gets_alone(url):
    filters = ["", "&providers=[*]%0Aimportance=high", "&providers=[*]%0Aenabled=no"]
    routes = [f"api/{route}?pixels=50{text}" for text in filters
              for route in ("recording", "report/markers", "report/summary", "cores")]
    alone = {route: exchange(url, request_for(url, route)) for route in routes}
    assert {status for status, _ in alone.values()} == {200} and len(set(alone.values())) > 4

    asked = [routes[i % len(routes)] for i in range(100)]
    connections = [connect(url, request_for(url, route)[:-1]) for route in asked]
    for connection in connections:
        connection.sendall(b"\n")
    with ThreadPoolExecutor(len(asked)) as pool:
        assert list(pool.map(read_answer, connections)) == [alone[route] for route in asked]


def test_connections_that_stall_or_break_leave_it_up_and_nothing_behind(serve, weather):
    process = serve("view", weather)
    url, request = process.url, request_for(process.url, "api/report/markers")

    def descriptors():
        return len(os.listdir(f"/proc/{process.pid}/fd"))

    whole = exchange(url, request)
    before = descriptors()
    stalled = [connect(url, request[:length]) for length in range(100)]
    for _ in range(20):
        half_closed = connect(url, request)
        half_closed.shutdown(socket.SHUT_WR)
        assert read_answer(half_closed) == whole
        with connect(url, request) as reset:
            reset.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    for connection in stalled:
        connection.shutdown(socket.SHUT_WR)
    wait_until(lambda: descriptors() <= before)
    assert exchange(url, request) == whole and whole[0] == 200
    for connection in stalled:
        connection.close()


def test_the_page_gets_the_terminals_tables(url, weather):
    served = json.loads(get(url, "api/report/threads?from=1000000&to=90000000")[1])
    assert served == report("threads", weather, "--from", "1ms", "--to", "90ms")


@pytest.mark.scheduler
def test_only_source_files_that_a_stack_names_are_given_out(serve, out, tmp_path):
    for name in ("secret.txt", "unnamed.c", "named.c"):
        (tmp_path / name).write_text("private")
    (tmp_path / "link.c").symlink_to("secret.txt")
    calls = "".join(f'\n#line 1 "{tmp_path / name}"\nusleep(20000);'
                    for name in ("secret.txt", "link.c", "named.c"))
    (tmp_path / "main.c").write_text(f"#include <unistd.h>\nint main(void) {{{calls}}}\n")
    run("cc", "-g", "-o", tmp_path / "program", tmp_path / "main.c")
    record(out, tmp_path / "program")
    url = serve("view", out).url

    def source(name):
        return get(url, "api/source?file=" + urllib.parse.quote(str(tmp_path / name)))

    assert json.loads(source("named.c")[1])["text"] == "private"
    assert source("unnamed.c")[0] == 403
    for name in ("secret.txt", "link.c"):
        assert "not a source file" in source(name)[1] and "private" not in source(name)[1]

    def answer_for(encoding):
        (tmp_path / "named.c").write_text("café\nnext", encoding=encoding)
        return json.loads(source("named.c")[1])

    assert answer_for("utf-8")["text"] == "café\nnext"
    assert answer_for("latin-1")["text"] == "caf\ufffd\nnext"
    assert "not UTF-8 text" in answer_for("utf-16")["problem"]


def test_a_folder_serves_nothing_outside_itself(serve, weather, tmp_path):
    shutil.copytree(weather, tmp_path / "folder/inside")
    shutil.copytree(weather, tmp_path / "outside")
    url = serve("view", tmp_path / "folder").url
    assert get(url, "recordings/inside/api/recording")[0] == 200
    for name in ("..", "outside", "..%2Foutside", ""):
        assert get(url, f"recordings/{name}/api/recording")[0] == 404


def test_a_taken_port_is_explained(url, weather):
    done = cvviz("view", weather, "--port", urllib.parse.urlsplit(url).port, status=1)
    assert "another --port" in done.stderr


@pytest.fixture
def desktop(tmp_path):
    """An environment with a display, whose browser notes its arguments in the file "opened"."""
    (tmp_path / "xdg-open").write_text(f'#!/bin/sh\necho "$*" >"{tmp_path}/opened"\n')
    (tmp_path / "xdg-open").chmod(0o755)
    (tmp_path / "my home").mkdir()
    return {**os.environ, "DISPLAY": ":0", "BROWSER": "", "HOME": str(tmp_path / "my home"),
            "XDG_CONFIG_HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}


def opened_file(tmp_path):
    opened = tmp_path / "opened"
    uri = wait_until(lambda: opened.exists() and opened.read_text()).strip()
    assert uri.startswith("file:///")
    return Path(urllib.parse.unquote(uri.removeprefix("file://")))


def test_run_leads_the_browser_to_the_viewer_by_a_private_file(serve, desktop, browser, tmp_path):
    process = serve("run", *PRIVILEGE, "--", WEATHER, env=desktop, cwd=tmp_path, umask=0)
    redirect = opened_file(tmp_path)
    token = urllib.parse.urlsplit(process.url).path.strip("/")
    assert token not in (tmp_path / "opened").read_text()
    assert redirect.stat().st_mode & 0o777 == 0o600
    browser.get(redirect.as_uri())
    wait_until(lambda: browser.current_url.startswith(process.url) and "weather" in browser.title)
    browser.get("about:blank")
    wait_until(lambda: not redirect.exists())
    assert len(json.loads(get(process.url, "api/recording")[1])["threads"]) == 3


@pytest.mark.parametrize("downloads, place, ending", [
    ("Downloads", "Downloads", signal.SIGINT),
    (".hidden", "", signal.SIGTERM),
    ("../outside", "", signal.SIGHUP)])
def test_the_file_is_where_a_confined_browser_reads_and_goes_with_the_server(
        serve, weather, desktop, tmp_path, downloads, place, ending):
    home = Path(desktop["HOME"]).resolve()
    (home / downloads).mkdir()
    (tmp_path / "user-dirs.dirs").write_text(f'XDG_DOWNLOAD_DIR="$HOME/{downloads}"\n')
    process = serve("view", weather, env=desktop)
    redirect = opened_file(tmp_path)
    assert redirect.parent == home / place and redirect.name[0] != "." and redirect.exists()
    process.send_signal(ending)
    process.communicate(timeout=30)
    assert not redirect.exists()


def test_without_a_place_for_the_file_no_browser_gets_the_token(serve, weather, desktop, tmp_path):
    process = serve("view", weather, env={**desktop, "HOME": str(tmp_path / "none")})
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=30)[1]
    assert "cannot create a file for the browser" in said and "open the URL" in said
    assert not (tmp_path / "opened").exists()


def test_over_ssh_it_prints_the_tunnel_and_opens_nothing(serve, weather, desktop, tmp_path):
    process = serve("view", weather, env={**desktop, "SSH_CONNECTION": "::1 50000 127.0.0.1 22"})
    port = urllib.parse.urlsplit(process.url).port
    process.send_signal(signal.SIGINT)
    assert f"ssh -L {port}:127.0.0.1:{port} " in process.communicate(timeout=30)[1]
    assert not (tmp_path / "opened").exists()


def test_a_folders_recording_is_read_again_once_it_has_changed(serve, weather, tmp_path):
    latest = tmp_path / "folder/latest"
    shutil.copytree(weather, latest)
    url = serve("view", latest.parent).url + "recordings/latest/"

    def command_after_loading():
        assert get(url, "api/status")[0] == 200
        return json.loads(get(url, "api/recording")[1])["command"]

    assert "weather" in command_after_loading()
    shutil.rmtree(latest)
    record(latest, "true")
    assert command_after_loading() == "true"
    shutil.rmtree(latest)
    assert get(url, "api/status")[0] == 404


def test_a_crowded_pixel_of_a_core_has_both_threads_of_a_ping_pong(serve, out):
    script, lengths = ScriptedTrace(), random.Random(1)
    for i in range(2000):
        script.switch(1 + i % 2, 2 - i % 2)
        script.time += lengths.randrange(1_000_000)
    runs = rows("segments", script.write(out), "--thread", "1", "--state", "execution")
    url = serve("view", out).url

    # Of 96 runs, every second one is the same thread's.
    errors = []
    for first, last in zip(runs[100::100], runs[148::100]):
        start, end = first["start_ns"], last["start_ns"]
        answer = json.loads(get(url, f"api/cores?from={start}&to={end}&pixels=1")[1])
        pixel = answer["cores"][0][0]
        assert pixel["estimated"] and len(pixel["shares"]) == 2
        exact = sum(row["duration_ns"] for row in runs if start <= row["start_ns"] < end)
        errors.append(abs(dict(pixel["shares"])[first["thread"]] - exact) / (end - start))
    assert statistics.median(errors) < 0.25


def cpu_ticks(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def answers_under_way(process):
    names = []
    for path in Path(f"/proc/{process.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            names.append((path / "comm").read_text())
    return names.count("answer\n")


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    script = ScriptedTrace()
    for i in range(60_000):
        script.switch(1 + i % 2, 2 - i % 2)
    return script.write(tmp_path_factory.mktemp("long"))


@pytest.fixture
def busy(serve, long_trace):
    """A server with 20 slow answers under way, their connections, and the CPU time of one."""
    process = serve("view", long_trace)
    get(process.url, "api/recording")
    request = request_for(process.url, "api/report/segments?format=text&sort=tid")
    before = cpu_ticks(process)
    with connect(process.url, request) as half_closed:
        half_closed.shutdown(socket.SHUT_WR)
        status, table = read_answer(half_closed)
    assert status == 200 and table.count(b"\n") > 100_000
    cost = cpu_ticks(process) - before
    connections = [connect(process.url, request) for _ in range(20)]
    wait_until(lambda: answers_under_way(process) == len(connections))
    yield process, connections, cost
    for connection in connections:
        connection.close()


def test_it_stops_work_for_clients_that_have_left(busy):
    process, connections, cost = busy
    for connection in connections:
        connection.close()
    before = cpu_ticks(process)
    wait_until(lambda: answers_under_way(process) == 0)
    assert cpu_ticks(process) - before < cost * len(connections) / 3


def test_it_does_not_finish_its_answers_before_it_ends(busy):
    process, connections, cost = busy
    process.terminate()
    before = cpu_ticks(process)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert cpu_ticks(process) - before < cost * len(connections) / 3
