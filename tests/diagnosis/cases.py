"""The cases of make check-diagnosis. Each label is model-labelled, from how the program is written.

A command is a shell line. It runs in a directory that setup.py has filled, on two cores.
"""
from dataclasses import dataclass


@dataclass
class Case:
    name: str
    command: str
    patterns: str = ""  # any of these is right as the first finding; none for a healthy case
    subject: str = ""  # a regular expression for a subject that can be acted on
    twin: str = ""  # the command without the fault
    is_endless: bool = False  # it is ended after a while
    rival: str = ""  # a command that runs meanwhile. The fault may then come second.


def fault(name: str, command: str, patterns: str, subject: str, **rest: object) -> Case:
    """For a program of ours, which takes the word "fixed"."""
    return Case(name, command, patterns, subject, f"{command} fixed", **rest)


def idle(name: str, command: str) -> Case:
    return Case(name, command, is_endless=True)


LOCK, UNEVEN, SERIAL = "lock-contention", "load-imbalance", "serial-phase"
STAGE, FEW, DISK = "bottleneck-stage", "too-few-threads", "inefficient-io"
JAVA = "java -XX:+UseSerialGC -Xmx400m -Xmn24m Depot"
MPI = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 2 ./ranks"
X264 = "x264 --quiet --preset fast --input-res 640x360 -o /dev/null video.yuv"
NO_SYNC = "-c synchronous_commit=off"

CASES = [
    fault("java-monitor", f"{JAVA} monitor", LOCK, "Depot"),
    fault("java-reentrant", f"{JAVA} reentrant", LOCK, "Depot"),
    fault("java-collector", f"{JAVA} collector", SERIAL, "collector"),
    fault("java-deadlock", f"{JAVA} deadlock", "deadlock", "monitor|Depot", is_endless=True),
    fault("go-mutex", "./depot-go mutex", LOCK, "Recount"),
    fault("go-channel", "./depot-go channel", STAGE, "pack"),
    fault("rust-rayon-mutex", "./depot-rust mutex", LOCK, "recount"),
    fault("rust-tokio-sleep", "./depot-rust tokio", "blocking-call", "fetch_rates"),
    fault("python-threads", "/usr/bin/python3 depot.py threads", LOCK, "GIL"),
    fault("python-chunks", "/usr/bin/python3 depot.py chunks", UNEVEN, "python"),
    fault("node-serial", "node depot.js serial", SERIAL, "loadCatalog"),
    fault("node-shares", "node depot.js shares", UNEVEN, "rankShelves"),
    fault("gomp-static", "./openmp-gcc static", UNEVEN, "sweep|relax_row"),
    fault("libomp-static", "./openmp-clang static", UNEVEN, "sweep|relax_row"),
    fault("gomp-critical", "./openmp-gcc critical", LOCK, "bin"),
    fault("libomp-critical", "./openmp-clang critical", LOCK, "bin"),
    fault("mpi-shares", f"{MPI} shares", UNEVEN, "advance_cells"),
    fault("tbb-filter", "./filters", STAGE, "denoise_frame"),
    fault("same-functions", "./threads queue", STAGE, "transform|pass_items"),
    fault("hot-mutex", "./threads counter", LOCK, "counter_lock"),
    fault("shared-mutex", "./threads processes", LOCK, "share_across_processes|main"),
    fault("hang-beside-epoll", "./threads lost-post", "hang", "never", is_endless=True),
    fault("mutex-and-rival", "./depot-rust mutex", LOCK, "recount", rival="sha1sum /dev/zero"),
    fault("serial-and-rival", "./depot-go serial", SERIAL, "loadCatalog",
          rival="xz -T2 -c /dev/urandom"),
    Case("postgres-row", f"./postgres.sh 2 110 one-row.sql {NO_SYNC}", LOCK,
         "heap_update|XactLock|tuple", f"./postgres.sh 2 110 own-row.sql {NO_SYNC}"),
    Case("postgres-sync", "./postgres.sh 1 2500 insert.sql", DISK, "pg_wal",
         f"./postgres.sh 1 2500 insert.sql {NO_SYNC}"),
    Case("redis-sync", "./redis.sh always", DISK, "appendonly", "./redis.sh no"),
    Case("sqlite-commits", "sqlite3 rows.db '.read commits.sql'", DISK, "rows.db",
         "sqlite3 rows.db begin '.read commits.sql' commit"),
    Case("xz-one-block", "xz -c -T2 short-text", FEW, "xz|lzma",
         "xz -c -T2 --block-size=512K short-text"),
    Case("zstd-one-thread", "zstd -c -T1 -9 text", FEW, "zstd", "zstd -c -T2 -9 -B2M text"),
    Case("pigz-crowd", "pigz -c -p 16 text", "oversubscription", "pigz", "pigz -c -p 2 text"),
    Case("gzip-pipe", "sh -c 'tr a-f g-l <text | gzip | sha256sum'", STAGE, "gzip",
         "sh -c 'tr a-f g-l <text | pigz -p 2 | sha256sum'"),
    Case("make-last-file", "make -s -B -j2 small large", f"{UNEVEN} {SERIAL}", r"large\.c",
         "make -s -B -j2 large small"),
    Case("make-configure", "sh -c './configure && make -s -B -j2 small'", SERIAL, "configure",
         "make -s -B -j2 small"),

    Case("java-busy", f"{JAVA} monitor fixed"),
    Case("go-busy", "./depot-go mutex fixed"),
    Case("rayon-busy", "./depot-rust mutex fixed"),
    Case("tokio-busy", "./depot-rust tokio fixed"),
    Case("python-processes", "/usr/bin/python3 depot.py threads fixed"),
    Case("node-busy", "node depot.js shares fixed"),
    Case("libomp-even", "./openmp-clang static fixed"),
    Case("mpi-even", f"{MPI} shares fixed"),
    Case("tbb-parallel", "./filters fixed"),
    Case("xz-blocks", "xz -c -T2 --block-size=512K short-text"),
    Case("pigz-two", "pigz -c -p 2 text"),
    Case("make-even", "make -s -B -j2 small"),
    idle("idle-redis", "redis-server --port 0 --unixsocket idle.socket --save ''"),
    idle("idle-java", f"{JAVA} serve"),
    idle("idle-go", "./depot-go serve"),
    idle("idle-python", "/usr/bin/python3 depot.py serve"),
    idle("idle-poll", "./threads poll"),
    idle("idle-recv", "./threads recv"),
]

# These were first run once the diagnosis was right on those above.
LATER_CASES = [
    fault("java-queue", f"{JAVA} queue", STAGE, "pack|worker-1"),
    fault("go-serial", "./depot-go serial", SERIAL, "loadCatalog"),
    fault("rust-rwlock", "./depot-rust rwlock", LOCK, "reprice"),
    fault("python-asyncio", "/usr/bin/python3 depot.py asyncio", "blocking-call", "sleep"),
    fault("libomp-single", "./openmp-clang single", SERIAL, "read_mesh"),
    fault("mpi-report", f"{MPI} report", SERIAL, "write_report"),
    Case("x264-one-thread", f"{X264} --threads 1", FEW, "x264", f"{X264} --threads 3"),
    Case("pbzip2-two", "pbzip2 -c -p2 -b2 text"),
    Case("python-chunks-even", "/usr/bin/python3 depot.py chunks fixed"),
    idle("idle-node", "node depot.js serve"),
]
