"""Builds the programs of the cases, and writes their inputs, in the current directory."""
import os
import random
import shutil
import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"

DEBIAN_CRATES = ("--config source.crates-io.replace-with='\"debian\"' "
                 "--config source.debian.directory='\"/usr/share/cargo/registry\"'")
AS_POSTGRES = "setpriv --reuid=postgres --regid=postgres --clear-groups"
POSTGRES = "$(echo /usr/lib/postgresql/*/bin)"

# What each shell line makes.
BUILDS = {
    "Depot.class": "javac Depot.java",
    "depot-go": "GOCACHE=$PWD/go-cache go build -o depot-go depot.go",
    "depot-rust": f"cargo build -q --release --offline {DEBIAN_CRATES} && "
                  "cp target/release/depot depot-rust",
    "openmp-gcc": "gcc -O2 -g -fopenmp openmp.c -o openmp-gcc",
    "openmp-clang": "clang -O2 -g -fopenmp openmp.c -o openmp-clang",
    "ranks": "mpicxx -O2 -g ranks.cpp -o ranks",
    "filters": "g++ -O2 -g filters.cpp -ltbb -o filters",
    "threads": "gcc -O2 -g -pthread threads.c -o threads",
    "cluster": f"install -d -o postgres -m 700 cluster"
               f" && {AS_POSTGRES} {POSTGRES}/initdb -N cluster"
               f" && {AS_POSTGRES} {POSTGRES}/postgres --single -D cluster postgres <tables.sql",
}

RECOUNT = ("update stock set count = (select sum(n) from generate_series(1, 60000) n) "
           "where shelf = {};\n")
TEXTS = {
    "package.json": '{"type": "module"}',
    "tables.sql": "create table log (n int); create table stock as "
                  "select n shelf, 0::bigint count from generate_series(0, 1) n;",
    "insert.sql": "insert into log values (1);\n",
    "one-row.sql": f"begin;\nupdate stock set count = 0 where shelf = 0;\n"
                   f"{RECOUNT.format(0)}end;\n",
    "own-row.sql": "begin;\nupdate stock set count = 0 where shelf = :client_id;\n"
                   f"{RECOUNT.format(':client_id')}end;\n",
    "commits.sql": "create table if not exists log (n);\n" + "insert into log values (1);\n" * 700,
    "Makefile": "CFLAGS = -O2\nsmall: $(patsubst %.c,%.o,$(wildcard small*.c))\nlarge: large.o\n"
                ".PHONY: small large\nsmall large:\n\t@:\n",
    "configure": "#!/bin/sh\nfor n in $(seq 150); do\n"
                 "    echo '#include <stdio.h>' | gcc -fsyntax-only -xc - | sed s/a/b/\ndone\n",
}


def write_source(name: str, functions: int) -> None:
    Path(name).write_text("".join(
        f"long f{n}(long *a, long k) {{ long s = 0; while (k--) s += a[k] / {n + 3}; return s; }}\n"
        for n in range(functions)))


def write_inputs() -> None:
    for name, text in TEXTS.items():
        Path(name).write_text(text)
    os.chmod("configure", 0o755)
    for number in range(8):
        write_source(f"small{number}.c", 70)
    write_source("large.c", 500)
    chance = random.Random(0)
    words = [chance.randbytes(chance.randint(1, 5)).hex() for _ in range(5000)]
    Path("short-text").write_text(" ".join(chance.choices(words, k=500_000)))
    Path("text").write_text(" ".join(chance.choices(words, k=5_000_000)))
    Path("video.yuv").write_bytes(Path("text").read_bytes()[:640 * 360 * 3 // 2 * 40])


def set_up() -> None:
    for path in PROGRAMS.iterdir():
        shutil.copy(path, ".")
    if not Path("video.yuv").exists():
        write_inputs()
    for product, line in BUILDS.items():
        if not Path(product).exists():
            subprocess.run(line, shell=True, check=True, stdout=subprocess.DEVNULL)
