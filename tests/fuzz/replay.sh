#!/bin/sh
# Gives each fuzz target its kept inputs, and prints the results as TAP.
set -u
count=0
for file in "$CV_SOURCE"/tests/fuzz/targets/*.c; do
    name=$(basename "$file" .c) count=$((count + 1))
    timeout 60 "$CV_BUILD/tests/fuzz/$name.replay" "$CV_SOURCE/tests/fuzz/inputs/$name"/* >&2 ||
        printf 'not '
    echo "ok $count - the inputs of $name"
done
echo "1..$count"
