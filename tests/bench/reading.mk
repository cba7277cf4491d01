BENCH_WORKLOADS += tests/bench/reading-load
tests_bench_reading_load_LDFLAGS = -no-install
tests_bench_reading_load_LDADD = libcvmarkers/libcvmarkers.la -lpthread
