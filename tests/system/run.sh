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

# Reading libc's debug files is a third of a short recording's work. Two groups go without, as most
# users do, where we may hide them.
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
"${pytest[@]}" "${finished[@]/#/--ignore=}" >"$logs/others" 2>&1 || status=1

grep -hv '^1\.\.[0-9]*$' "$logs"/*
awk -F. '/^1\.\.[0-9]+$/ { planned += $3 } END { print "1.." planned }' "$logs"/*
exit "$status"
