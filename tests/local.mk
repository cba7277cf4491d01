LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/autotools/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CV_BUILD='$(abs_top_builddir)' CV_SOURCE='$(abs_top_srcdir)' \
	PYTHON='$(PYTHON)' CC='$(CC)' CK_TAP_LOG_FILE_NAME=- CK_DEFAULT_TIMEOUT=60;

UNIT_TESTS = \
	tests/unit/analysis/test-anonymity \
	tests/unit/analysis/test-cancellation \
	tests/unit/analysis/test-diagnosis \
	tests/unit/analysis/test-explaining \
	tests/unit/analysis/test-holders \
	tests/unit/analysis/test-latency \
	tests/unit/analysis/test-output \
	tests/unit/analysis/test-patterns \
	tests/unit/analysis/test-runtimes \
	tests/unit/analysis/test-short-names \
	tests/unit/analysis/test-speedup \
	tests/unit/analysis/test-spread \
	tests/unit/analysis/test-stuck \
	tests/unit/library/test-guid \
	tests/unit/library/test-providers \
	tests/unit/read/test-batch \
	tests/unit/read/test-damage \
	tests/unit/read/test-direct \
	tests/unit/read/test-metadata \
	tests/unit/record/test-arch \
	tests/unit/record/test-binaries \
	tests/unit/record/test-buffer-shape \
	tests/unit/record/test-cgroup \
	tests/unit/record/test-jit \
	tests/unit/record/test-level-choice \
	tests/unit/record/test-machine \
	tests/unit/record/test-message \
	tests/unit/record/test-repair \
	tests/unit/record/test-system-calls \
	tests/unit/record/test-tsdl \
	tests/unit/timeline/test-containers \
	tests/unit/timeline/test-identity \
	tests/unit/timeline/test-levels \
	tests/unit/timeline/test-limits \
	tests/unit/timeline/test-occupancy \
	tests/unit/timeline/test-odd-input \
	tests/unit/timeline/test-properties \
	tests/unit/timeline/test-reasons \
	tests/unit/timeline/test-spans \
	tests/unit/timeline/test-states \
	tests/unit/timeline/test-stops \
	tests/unit/timeline/test-summaries \
	tests/unit/timeline/test-weather \
	tests/unit/timeline/test-window

# What the system tests record.
WORKLOADS = \
	tests/programs/accounting \
	tests/programs/batches \
	tests/programs/crowd \
	tests/programs/emitter \
	tests/programs/locks \
	tests/programs/markers \
	tests/programs/service \
	tests/programs/odd \
	tests/programs/showcase \
	tests/programs/waits \
	tests/programs/window

check_PROGRAMS = $(UNIT_TESTS)
TESTS = $(UNIT_TESTS)
if SYSTEM_TESTS
check_PROGRAMS += $(WORKLOADS)
TESTS += tests/system/run.sh
endif

check_LIBRARIES = tests/unit/libharness.a
tests_unit_libharness_a_SOURCES = tests/unit/main.c tests/unit/suite.h \
	tests/unit/definitions.c tests/unit/definitions.h \
	tests/unit/reading.c tests/unit/reading.h \
	tests/unit/schedule.c tests/unit/schedule.h \
	tests/unit/script.c tests/unit/script.h \
	tests/unit/simulation.c tests/unit/simulation.h \
	tests/unit/synthetic.c tests/unit/synthetic.h \
	tests/unit/team.c tests/unit/team.h

# Each test program is the one C file of its name.
AM_CPPFLAGS += $(GLIB_CFLAGS) $(CHECK_CFLAGS)
LDADD = tests/unit/libharness.a viewer/libserver.a $(VIEWER_LIBS) $(CHECK_LIBS)
WORKLOAD_FLAGS = -no-install -pthread
tests_programs_accounting_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_accounting_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_crowd_LDADD = -lpthread
tests_programs_emitter_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_emitter_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_batches_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_batches_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_markers_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_markers_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_odd_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_odd_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_showcase_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_showcase_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_service_LDFLAGS = $(WORKLOAD_FLAGS)
tests_programs_service_LDADD = libcvmarkers/libcvmarkers.la
tests_programs_locks_LDADD = -lpthread
tests_programs_waits_LDADD = -lpthread
tests_programs_window_LDADD = -lpthread -lX11

# Minutes long, and for root on a quiet machine. Recordings that are in the directory are kept.
DIAGNOSIS_DIR = /var/tmp/cvviz-diagnosis
check-diagnosis: all
	@xargs $(srcdir)/build-aux/install-packages <$(srcdir)/tests/diagnosis/packages.txt
	@$(PYTHON) -B $(srcdir)/tests/diagnosis/run.py viewer/cvviz $(DIAGNOSIS_DIR)

# Minutes long, and for Debian alone, so it is no part of make check.
check-qemu: all
	@MAKE='$(MAKE)' CC='$(CC)' PYTHON='$(PYTHON)' $(srcdir)/tests/qemu/run

clean-local:
	rm -rf qemu
