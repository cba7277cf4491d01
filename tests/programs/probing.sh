#!/bin/sh
# Runs brief commands one after another, as configure does, and then two long ones side by side.
[ "${1-}" = probe ] || {
    sh "$0" probe
    head -c 300M /dev/zero | md5sum &
    head -c 300M /dev/zero | md5sum
    wait
    exit
}
for size in $(seq 150); do
    head -c "$((size * 8))K" /dev/zero >probe.in
    gzip -c probe.in >probe.gz
    sha1sum probe.in
done
