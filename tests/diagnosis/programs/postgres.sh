#!/bin/sh
# postgres.sh CLIENTS TRANSACTIONS SCRIPT [SERVER-OPTION...]
# Runs pgbench against the cluster in ./cluster, which listens only on a socket in that directory.
set -eu
clients=$1 transactions=$2 script=$3
shift 3
PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
as_owner() { setpriv --reuid=postgres --regid=postgres --clear-groups "$@"; }
as_owner pg_ctl -s -D cluster -l cluster/log -o "-h '' -k $PWD/cluster $*" start
trap 'as_owner pg_ctl -s -D cluster -m immediate stop' EXIT
as_owner pgbench -n -h "$PWD/cluster" -c "$clients" -t "$transactions" -f "$script" postgres
