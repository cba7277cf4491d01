# Each file of tests/fuzz/targets is a target, and tests/fuzz/inputs/NAME has its inputs.
# make fuzz TARGET=NAME [SECONDS=N] runs one under libFuzzer. make check replays all without it.
TARGET =
SECONDS = 60

TESTS += tests/fuzz/replay.sh

check_LIBRARIES += tests/fuzz/libfuzz.a
tests_fuzz_libfuzz_a_SOURCES = tests/fuzz/fuzz.h tests/fuzz/replay.c \
	tests/fuzz/round-trip.c tests/fuzz/round-trip.h

FUZZ_ARCHIVES = tests/fuzz/libfuzz.a tests/unit/libharness.a viewer/libserver.a
FUZZ_NEEDS = $(FUZZ_ARCHIVES) viewer/libcvviz.a viewer/libtimeline.la
FUZZ_LINK = $(LINK) $(DEFS) $(VIEWER_CPPFLAGS) $(CPPFLAGS) $(srcdir)/tests/fuzz/targets/$(TARGET).c \
	$(FUZZ_ARCHIVES) $(VIEWER_LIBS) $(CHECK_LIBS) $(LIBS)

tests/fuzz/$(TARGET).replay: tests/fuzz/targets/$(TARGET).c $(FUZZ_NEEDS)
	$(AM_V_CCLD)$(FUZZ_LINK)

# libFuzzer brings its own main(), so the linker takes none from the archives.
tests/fuzz/$(TARGET).fuzzer: tests/fuzz/targets/$(TARGET).c $(FUZZ_NEEDS)
	$(AM_V_CCLD)$(FUZZ_LINK) -fsanitize=fuzzer

check_SCRIPTS = fuzz-replays
fuzz-replays: $(FUZZ_NEEDS)
	@for file in $(srcdir)/tests/fuzz/targets/*.c; do \
		name=$$(basename "$$file" .c); \
		$(MAKE) $(AM_MAKEFLAGS) -s TARGET="$$name" "tests/fuzz/$$name.replay" || exit; \
	done

fuzz:
	MAKE='$(MAKE)' $(abs_top_srcdir)/tests/fuzz/fuzz.sh '$(TARGET)' '$(SECONDS)'

CLEANFILES += tests/fuzz/*.replay tests/fuzz/*.fuzzer

distclean-local:
	rm -rf fuzzing
