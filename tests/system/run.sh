#!/usr/bin/env bash
# run.sh [PYTEST-ARGUMENT...]
# Runs each system test once, for make check, which reads the results as TAP. pytest-xdist hands whole
# files to its workers, so every test has to hold beside any other.
set -eu
export PYTHONDONTWRITEBYTECODE=1
unset MAKEFLAGS MFLAGS
cd "$CV_SOURCE/tests/system"

# Each LTTng daemon closes every possible descriptor, one by one.
ulimit -n $((2048 * $(nproc))) 2>/dev/null || true

# A test keeps two thirds of a core busy, and nearly a whole one under the sanitizers. A recorder
# that gets no core loses what the test looks for. Beyond 8 workers, the longest file sets the pace.
workers=$((3 * $(nproc) / 2))
! grep -qx 'ENABLE_SANITIZERS = yes' "$CV_BUILD/Makefile" || workers=$(nproc)
workers=$((workers < 8 ? workers : 8))

# A worker that replaced a crashed one would run the crashed test again.
exec "$PYTHON" -m pytest --tap -p no:cacheprovider -qq --tb=short --durations=10 --dist=loadfile \
    --tx "$workers*popen//python=./worker.sh" --max-worker-restart=0 "$@"
