#!/bin/sh
# Runs the slow tests for make check-installs, which reads their results as TAP.
export PYTHONDONTWRITEBYTECODE=1
exec "$PYTHON" -m pytest --tap -p no:cacheprovider -qq --tb=short \
    "$CV_SOURCE/tests/system/installs.py"
