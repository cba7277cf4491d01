ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 -fvisibility=hidden $(WARNING_CFLAGS)

noinst_LTLIBRARIES =
noinst_PROGRAMS =
CLEANFILES =
EXTRA_DIST = LICENSE README.md build-aux/count-tests build-aux/install-packages quickstart docs build-aux/packages.txt \
	tests/programs/sharing.c

include libcvmarkers/local.mk
include examples/local.mk

if VIEWER
include viewer/local.mk
if HAVE_CHECK
include tests/local.mk
else
check-local:
	@echo "The tests need Check (Debian: check). Install it and run configure again." >&2; exit 1
endif
endif
