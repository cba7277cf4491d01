#!/bin/sh
# Shows that a sanitizer's report fails a test that saw nothing wrong. Prints the results as TAP.
set -u
count=0

# check NAME COMMAND...
check() {
    name=$1 count=$((count + 1))
    shift
    "$@" >&2 || printf 'not '
    echo "ok $count - $name"
}

# The program is in the background, with no variables and no output, and root runs it as nobody.
watch_fault() {
    as_other=
    [ "$(id -u)" != 0 ] || as_other='setpriv --reuid=65534 --regid=65534 --clear-groups'
    "$CV_SOURCE/tests/sanitizers/watch.sh" "$CV_REPORTS-meant" sh -c \
        "env -i $as_other /proc/self/fd/3 $1 >/dev/null 2>&1 & wait" 3<"$CV_BUILD/sanitizers/faults"
}

# fails_with FAULT TEXT
fails_with() {
    ! printed=$(watch_fault "$1" 2>&1) && echo "$printed" | grep -q "$2"
}

is_watched() {
    for text in __asan_report_load __ubsan_handle_ "$@"; do
        grep -qF "$text" "$CV_BUILD/$file" || return
    done
}

check "a heap overflow fails the test" fails_with heap heap-buffer-overflow
check "an integer overflow fails the test" fails_with arithmetic 'integer-overflow .*faults.c:'
check "a failed assertion fails the test" fails_with assertion ABRT
check "a leak fails the test" fails_with leak 'detected memory leaks'
check "a program without a fault passes" watch_fault none
rmdir "$CV_REPORTS-meant"

for file in viewer/cvviz viewer/cvviz-privileged viewer/plugin/.libs/babeltrace-plugin-cvmarkers.so \
    libcvmarkers/.libs/libcvmarkers.so tests/unit/timeline/test-states tests/fuzz/queries.replay; do
    check "$file is instrumented, and reports to the watch" is_watched "log_path=$CV_REPORTS/"
done
file=libcvmarkers/.libs/cvmarkers-lttng.so
check "$file is instrumented" is_watched
echo "1..$count"
