#!/bin/sh
# worker.sh PYTHON-ARGUMENT...
# The interpreter of one of run.sh's workers. Root gives each worker mounts of its own:
# - /dev/shm and /run/lttng, so that no test meets the buffers or the root daemon of another worker.
# - An empty /usr/lib/debug. Most users lack libc's debug files, and reading them is a third of a
#   short recording's work. WITH_DEBUG_FILES in product.py uncovers them for one command.
set -eu
unshare --mount true 2>/dev/null || exec "$PYTHON" "$@"

mkdir -p /run/lttng
exec unshare --mount sh -ec '
    mount -t tmpfs -o mode=1777 none /dev/shm
    mount -t tmpfs -o mode=755 none /run/lttng
    if [ -d /usr/lib/debug ]; then
        mount -t tmpfs none /usr/lib/debug
        export CV_HIDES_DEBUG_FILES=1
    fi
    exec "$@"' sh "$PYTHON" "$@"
