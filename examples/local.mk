# -no-install makes real executables, so that a recording holds no libtool wrapper script.
noinst_PROGRAMS += examples/weather
examples_weather_SOURCES = examples/weather.c
examples_weather_LDFLAGS = -no-install -pthread
examples_weather_LDADD = libcvmarkers/libcvmarkers.la -lm

EXTRA_DIST += examples/weather.providers

# One program for each pattern that cvviz finds. Each is the one C file of its name.
noinst_PROGRAMS += \
	examples/patterns/bottleneck-stage \
	examples/patterns/cpu-competition \
	examples/patterns/cpu-throttling \
	examples/patterns/deadlock \
	examples/patterns/hang \
	examples/patterns/inefficient-io \
	examples/patterns/load-imbalance \
	examples/patterns/lock-contention \
	examples/patterns/oversubscription \
	examples/patterns/paging \
	examples/patterns/serial-phase \
	examples/patterns/spin-wait \
	examples/patterns/tail-latency \
	examples/patterns/too-few-threads \
	examples/patterns/work-inflation

EXTRA_DIST += examples/patterns/blocking-call.py

noinst_LTLIBRARIES += examples/patterns/libexample.la
examples_patterns_libexample_la_SOURCES = examples/patterns/example.c examples/patterns/example.h

PATTERN_FLAGS = -no-install -pthread
PATTERN_LIBS = examples/patterns/libexample.la
MARKED_PATTERN_LIBS = $(PATTERN_LIBS) libcvmarkers/libcvmarkers.la
examples_patterns_bottleneck_stage_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_bottleneck_stage_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_cpu_competition_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_cpu_competition_LDADD = $(PATTERN_LIBS)
examples_patterns_cpu_throttling_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_cpu_throttling_LDADD = $(PATTERN_LIBS)
examples_patterns_deadlock_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_deadlock_LDADD = $(PATTERN_LIBS)
examples_patterns_hang_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_hang_LDADD = $(PATTERN_LIBS)
examples_patterns_inefficient_io_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_inefficient_io_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_load_imbalance_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_load_imbalance_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_lock_contention_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_lock_contention_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_oversubscription_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_oversubscription_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_paging_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_paging_LDADD = $(PATTERN_LIBS)
examples_patterns_serial_phase_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_serial_phase_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_spin_wait_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_spin_wait_LDADD = $(PATTERN_LIBS)
examples_patterns_tail_latency_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_tail_latency_LDADD = $(MARKED_PATTERN_LIBS)
examples_patterns_too_few_threads_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_too_few_threads_LDADD = $(PATTERN_LIBS)
examples_patterns_work_inflation_LDFLAGS = $(PATTERN_FLAGS)
examples_patterns_work_inflation_LDADD = $(PATTERN_LIBS)
