"""
Tracy as a peer. Its client listens and broadcasts, so it runs only in a network namespace of its
own. There this file is its reader, which discards what comes: without one, a zone costs more.
"""
import os
import re
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from harness import HERE, Skip, need_program, need_root, run

PORT = 8086


def prefix() -> Path:
    path = Path(os.environ.get("TRACY_PREFIX", "/usr"))
    if not (path / "include/tracy/tracy/Tracy.hpp").exists():
        raise Skip("set TRACY_PREFIX to where conda-forge's tracy-profiler-client is installed")
    return path


def build(directory: Path) -> Path:
    need_root("a network namespace")
    need_program("ip", "iproute2")
    run("c++", "-O2", "-DTRACY_ENABLE", "-DTRACY_IMPORTS", f"-I{prefix()}/include/tracy",
        HERE / "programs/zones.cc", f"-L{prefix()}/lib", f"-Wl,-rpath,{prefix()}/lib",
        "-lTracyClient", "-pthread", "-o", directory / "zones")
    return directory / "zones"


def run_alone(*command: object) -> str:
    return run("unshare", "--net", sys.executable, "-B", __file__, *command)


def connect(client: subprocess.Popen[bytes]) -> socket.socket:
    header = (prefix() / "include/tracy/common/TracyProtocol.hpp").read_text()
    version = int(re.findall(r"ProtocolVersion = (\d+)", header)[0])
    while client.poll() is None:
        try:
            reader = socket.create_connection(("127.0.0.1", PORT))
        except ConnectionRefusedError:
            time.sleep(0.02)
            continue
        reader.sendall(b"TracyPrf" + struct.pack("<I", version))
        return reader
    sys.exit("Tracy's client ended before it listened")


def main(command: list[str]) -> int:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Tracy's client runs only where there is nothing but loopback")
    run("ip", "link", "set", "lo", "up")
    # As root it would trace and sample the whole system too, which is no part of a zone's cost.
    quiet = os.environ | {"TRACY_NO_SYS_TRACE": "1", "TRACY_NO_SAMPLING": "1"}
    with subprocess.Popen(command, env=quiet) as client, connect(client) as reader:
        discarded = bytearray(1 << 20)
        while reader.recv_into(discarded):
            pass
    return client.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
