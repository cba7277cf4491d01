#!/usr/bin/env bash
# Runs the system tests for make check, which reads their results as TAP. Three groups ask nothing of
# the cores' load, and run side by side. The others then have the machine to themselves.
set -u
export PYTHONDONTWRITEBYTECODE=1
cd "$CV_SOURCE/tests/system" || exit
pages=(test_page_{comfort,cores,lanes,moving,reports,stacks}.py
    test_{explaining,export,files,flows,html,odd_input,plugin,report,server,svg}.py)
library=(test_{completion,guest_traces,harmless,headers,imported,imported_names}.py
    test_{library,limits,linking,manual,settings_file}.py)
recorder=(test_{attach,attached_markers,background,batch,crashes,flight,privileges}.py
    test_{readers,record,rights}.py)

logs=$(mktemp -d)
trap 'rm -r "$logs"' EXIT
group() {
    "$PYTHON" -m pytest --tap -p no:cacheprovider -qq --tb=short "${@:2}" >"$logs/$1" 2>&1
}

status=0
group library "${library[@]}" &
first=$!
group recorder "${recorder[@]}" &
group pages "${pages[@]}" || status=1
wait $! || status=1
wait "$first" || status=1
finished=("${pages[@]}" "${library[@]}" "${recorder[@]}")
group others "${finished[@]/#/--ignore=}" || status=1

grep -hv '^1\.\.[0-9]*$' "$logs"/*
awk -F. '/^1\.\.[0-9]+$/ { planned += $3 } END { print "1.." planned }' "$logs"/*
exit "$status"
