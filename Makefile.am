ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 -fvisibility=hidden $(WARNING_CFLAGS)

noinst_LTLIBRARIES =
noinst_PROGRAMS =
CLEANFILES =

# What is listed under a condition would be missing from the tarball of a tree that is configured
# without it, so whole directories are listed here.
EXTRA_DIST = CONTRIBUTING.md LICENSE NEWS.md README.md build-aux docs include quickstart tests/consumer \
	tests/diagnosis tests/fuzz/inputs tests/qemu tests/sanitizers tests/system viewer/web \
	libcvmarkers/libcvmarkers.abi libcvmarkers/libcvmarkers.map

include libcvmarkers/local.mk
include adapters/local.mk
include bindings/local.mk
include examples/local.mk
include build-aux/packaging.mk

include viewer/record/privileged/bpf/local.mk

if VIEWER
include viewer/local.mk
if HAVE_CHECK
include tests/local.mk
include tests/fuzz/local.mk
include tests/sanitizers/local.mk
include tests/bench/local.mk
include tests/bench/reading.mk
else
check-local:
	@echo "The tests need Check (Debian: check). Install it and run configure again." >&2; exit 1
endif
endif
