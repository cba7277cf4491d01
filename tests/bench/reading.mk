BENCH_WORKLOADS += tests/bench/reading-load
tests_bench_reading_load_LDFLAGS = -no-install
tests_bench_reading_load_LDADD = libcvmarkers/libcvmarkers.la -lpthread

EXTRA_PROGRAMS += tests/bench/diagnosis-cost
bench-diagnosis: tests/unit/libharness.a tests/bench/diagnosis-cost
	@CK_DEFAULT_TIMEOUT=120 tests/bench/diagnosis-cost
