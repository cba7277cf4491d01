#!/bin/sh
# make fuzz: builds one target in fuzzing/, with clang and the sanitizers, and runs it.
set -eu
target=$1 seconds=$2
source=$(cd "$(dirname "$0")/../.." && pwd)
inputs=$source/tests/fuzz/inputs/$target

if [ ! -e "$source/tests/fuzz/targets/$target.c" ]; then
    echo "Usage: make fuzz TARGET=NAME [SECONDS=N], where NAME is one of:" >&2
    basename -s .c "$source"/tests/fuzz/targets/*.c >&2
    exit 2
fi

mkdir -p "fuzzing/corpus/$target" "$inputs"
cd fuzzing
sanitizers='-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
[ -e Makefile ] || "$source/configure" --quiet CC=clang CFLAGS="-O1 -g $sanitizers"
$MAKE TARGET="$target" "tests/fuzz/$target.fuzzer"

# GLib's slices would hide its containers from AddressSanitizer.
export G_SLICE=always-malloc G_DEBUG=fatal-criticals
"tests/fuzz/$target.fuzzer" -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 \
    -print_final_stats=1 -artifact_prefix="$inputs/" "corpus/$target" "$inputs"
