#!/usr/bin/env bash
# Runs the system tests for make check, which reads their results as TAP. Three groups ask nothing of
# the cores' load, and run side by side. The others then have the machine to themselves.
set -u
export PYTHONDONTWRITEBYTECODE=1
unset MAKEFLAGS
cd "$CV_SOURCE/tests/system" || exit
pages=(web/test_{comfort,cores,lanes,moving,picked,reports}.py output
    analysis/test_{explaining,flows,report}.py read/test_{odd_input,plugin}.py)
library=(library project read/test_{cache,coverage,damage,guest_traces,imported,imported_names}.py
    read/test_{limits,releases}.py)
recorder=(record read/test_readers.py timeline/test_{binaries,rare_waits}.py)

# Each LTTng daemon closes every possible descriptor, one by one.
ulimit -n $((2048 * $(nproc))) 2>/dev/null

# Reading libc's debug files is a third of a short recording's work. All but the pages' group go
# without, as most users do, where we may hide them.
without_debug_files=(unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' sh)
"${without_debug_files[@]}" true 2>/dev/null || without_debug_files=()

logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT
pytest=("$PYTHON" -m pytest --tap -p no:cacheprovider -qq --tb=short)

# run_group NAME ARGUMENT...: its output is added to the group's log.
run_group() {
    local under=("${without_debug_files[@]}")
    [[ $1 != pages ]] || under=()
    "${under[@]}" "${pytest[@]}" "${@:2}" >>"$logs/$1" 2>&1
}

# What a test records depends on the scheduler and on the machine's neighbours. If one or two of a
# group fail, they record once more, alone, and the log keeps the first failure as a comment.
try_again() {
    local failed
    mapfile -t failed < <(sed -n 's/^not ok - //p' "$logs/$1")
    ((${#failed[@]} == 1 || ${#failed[@]} == 2)) || return 1
    sed -i 's/^not ok - /# Failed at the first try: /' "$logs/$1"
    run_group "$1" "${failed[@]}"
}

failing=()
run_group library "${library[@]}" &
first=$!
run_group recorder "${recorder[@]}" &
run_group pages "${pages[@]}" || failing+=(pages)
wait $! || failing+=(recorder)
wait "$first" || failing+=(library)
finished=("${pages[@]}" "${library[@]}" "${recorder[@]}")
run_group others "${finished[@]/#/--ignore=}" || failing+=(others)

status=0
for group in "${failing[@]}"; do
    try_again "$group" || status=1
done

grep -hv '^1\.\.[0-9]*$' "$logs"/*
echo "1..$(cat "$logs"/* | grep -cE '^(not )?ok - ')"
exit "$status"
