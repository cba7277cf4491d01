#!/usr/bin/env bash
# Runs the system tests for make check, which reads their results as TAP. Three groups ask nothing of
# the cores' load, and run side by side. The others then have the machine to themselves.
set -u
export PYTHONDONTWRITEBYTECODE=1
unset MAKEFLAGS
cd "$CV_SOURCE/tests/system" || exit
pages=(test_page_{comfort,cores,lanes,moving,reports,stacks}.py
    test_{explaining,export,files,flows,html,odd_input,plugin,report,server,svg}.py)
library=(test_{completion,guest_traces,harmless,headers,imported,imported_names}.py
    test_{damage,library,limits,linking,manual,releases,settings_file,stages}.py)
recorder=(test_{attach,attached_markers,background,batch,crashes,flight,privileges}.py
    test_{readers,record,rights}.py)

# Each LTTng daemon closes every possible descriptor, one by one.
ulimit -n $((2048 * $(nproc))) 2>/dev/null

# Reading libc's debug files is a third of a short recording's work. All but the pages' group go
# without, as most users do, where we may hide them.
without_debug_files=(unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' sh)
"${without_debug_files[@]}" true 2>/dev/null || without_debug_files=()

logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT
pytest=("$PYTHON" -m pytest --tap -p no:cacheprovider -qq --tb=short)

status=0
"${without_debug_files[@]}" "${pytest[@]}" "${library[@]}" >"$logs/library" 2>&1 &
first=$!
"${without_debug_files[@]}" "${pytest[@]}" "${recorder[@]}" >"$logs/recorder" 2>&1 &
"${pytest[@]}" "${pages[@]}" >"$logs/pages" 2>&1 || status=1
wait $! || status=1
wait "$first" || status=1
finished=("${pages[@]}" "${library[@]}" "${recorder[@]}")
alone=("${without_debug_files[@]}" "${pytest[@]}")

# What the others record depends on the scheduler and on the machine's neighbours. If one or two of
# them fail, they record once more, and the log keeps the first failure as a comment.
if ! "${alone[@]}" "${finished[@]/#/--ignore=}" >"$logs/others" 2>&1; then
    mapfile -t failed < <(sed -n 's/^not ok - //p' "$logs/others")
    if ((${#failed[@]} == 1 || ${#failed[@]} == 2)); then
        sed -i 's/^not ok - /# Failed at the first try: /' "$logs/others"
        "${alone[@]}" "${failed[@]}" >"$logs/others-again" 2>&1 || status=1
    else
        status=1
    fi
fi

grep -hv '^1\.\.[0-9]*$' "$logs"/*
echo "1..$(cat "$logs"/* | grep -cE '^(not )?ok - ')"
exit "$status"
