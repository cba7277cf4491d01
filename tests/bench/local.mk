# make bench [ROWS='NAME...']: see docs/performance.md. Nothing else builds these programs.
BENCH_WORKLOADS = \
	tests/bench/programs/bare-tracepoints \
	tests/bench/programs/calls \
	tests/bench/programs/ping-pong \
	tests/bench/programs/requests \
	tests/bench/programs/spans \
	tests/bench/programs/usage

EXTRA_PROGRAMS = $(BENCH_WORKLOADS)
CLEANFILES += $(BENCH_WORKLOADS)

tests_bench_programs_bare_tracepoints_CPPFLAGS = $(AM_CPPFLAGS) $(LTTNG_UST_CFLAGS)
tests_bench_programs_bare_tracepoints_LDADD = $(LTTNG_UST_LIBS) -lpthread
tests_bench_programs_calls_CFLAGS = $(AM_CFLAGS) -pg
tests_bench_programs_calls_LDADD = -lpthread
# offcputime needs frame pointers.
tests_bench_programs_ping_pong_CFLAGS = $(AM_CFLAGS) -fno-omit-frame-pointer
tests_bench_programs_ping_pong_LDADD = -lpthread
tests_bench_programs_requests_LDFLAGS = -no-install
tests_bench_programs_requests_LDADD = libcvmarkers/libcvmarkers.la -lpthread
tests_bench_programs_spans_LDFLAGS = -no-install
tests_bench_programs_spans_LDADD = libcvmarkers/libcvmarkers.la -lpthread
tests_bench_programs_usage_LDADD =

bench: all $(BENCH_WORKLOADS) tests/programs/crowd
	CV_BUILD='$(abs_top_builddir)' $(PYTHON) -B $(srcdir)/tests/bench/run.py $(ROWS)
