# configure --enable-sanitizers. The flags need GNU make, so Automake is kept from reading them.
if SANITIZERS
-include $(srcdir)/tests/sanitizers/flags.mk

LOG_COMPILER = $(srcdir)/tests/sanitizers/watch.sh $(REPORTS)
TESTS += tests/sanitizers/test-watch.sh
check_DATA = sanitizers/faults
endif

mostlyclean-local:
	rm -rf sanitizers
