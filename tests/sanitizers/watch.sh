#!/bin/sh
# watch.sh REPORTS COMMAND...
# Runs a test, and fails if any process has left a sanitizer's report in the directory REPORTS.
set -eu
reports=$1
shift
mkdir -p "$reports"
chmod 777 "$reports"

# This is for programs that lack options.c.
export ASAN_OPTIONS="log_path=$reports/report:log_exe_name=1:${ASAN_OPTIONS-}"

# GLib's slices would hide its containers from AddressSanitizer.
export G_SLICE=always-malloc

# With more than 28 random bits, a program can land on the heap of gcc 12's AddressSanitizer, which
# then crashes or spins. Only root may read the number. Elsewhere the tests keep random addresses.
bits=$(cat /proc/sys/vm/mmap_rnd_bits 2>/dev/null) || bits=32
[ "$bits" -le 28 ] || set -- setarch -R "$@"

status=0
"$@" || status=$?
for report in "$reports"/*; do
    [ -e "$report" ] || continue
    echo "A sanitizer wrote ${report##*/}:" >&2
    cat "$report" >&2 || true
    rm -f "$report"
    status=1
done
exit "$status"
