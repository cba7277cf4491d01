#!/bin/sh
# redis.sh APPENDFSYNC: one client writes to a server that has an append-only file.
set -eu
rm -rf appendonlydir redis.socket
redis-server --port 0 --unixsocket redis.socket --save '' --appendonly yes --appendfsync "$1" &
trap 'kill $!' EXIT
until [ -S redis.socket ]; do sleep 0.01; done
redis-benchmark -s redis.socket -c 1 -n 2500 -t set -q
