# What configure --enable-sanitizers does to each target.
#
# Tools are our own programs. Hosts load the library or the plugin. Most hosts that the tests record
# stay as they are, because the interceptors would change their stacks and costs. The runtime then
# comes after libc and intercepts nothing: it checks our code in them, but not against the heap.

# Any user must reach it, so it cannot be in the build tree.
REPORTS := /tmp/cvmarkers-sanitizers-$(firstword $(shell echo '$(abs_top_builddir)' | cksum))
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

TOOLS = viewer/cvviz viewer/cvviz-privileged $(basename $(TEST_SOURCES)) tests/fuzz/$(TARGET).replay
TEST_SOURCES := $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/tests/unit/*/test-*.c))
LIBRARY = libcvmarkers/libcvmarkers.la
ADAPTERS = adapters/cvmarkers-nvtx.la adapters/cvmarkers-openmp.la
PLUGIN = viewer/plugin/babeltrace-plugin-cvmarkers.la
INSTRUMENTED_HOSTS = $(addprefix tests/programs/,batches emitter markers)

# libc must follow the runtime in what dlopen() loads, so the adapters are instrumented too.
libcvmarkers/% adapters/%: private override CFLAGS += $(SANITIZE)
$(INSTRUMENTED_HOSTS) $(INSTRUMENTED_HOSTS:=.o): private override CFLAGS += $(SANITIZE)

# This halves the time to compile, and a report still has its lines.
viewer/% tests/unit/% tests/fuzz/% sanitizers/faults: private override CFLAGS += $(SANITIZE) -O1 -g1

# sudo turns address randomisation back on, and a program at a fixed address is safe from it.
$(TOOLS): private override LDFLAGS += -no-pie -Wl,sanitizers/tool.o
$(TOOLS): sanitizers/tool.o

IN_HOSTS = $(LIBRARY) $(ADAPTERS) $(PLUGIN) $(INSTRUMENTED_HOSTS)
$(IN_HOSTS): private override LDFLAGS += -Wl,sanitizers/host.o
$(IN_HOSTS): sanitizers/host.o
$(LIBRARY): private override LDFLAGS += -Wl,--version-script=$(srcdir)/tests/sanitizers/options.map

sanitizers/tool.o sanitizers/host.o: sanitizers/%.o: tests/sanitizers/options.c Makefile
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(COMPILE) -fPIC -DREPORTS='"$(REPORTS)"' \
		-DIS_TOOL=$(if $(filter tool,$*),1,0) -c -o $@ $<

# Its reports are meant, and go elsewhere.
sanitizers/faults: tests/sanitizers/faults.c tests/sanitizers/options.c Makefile
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) -no-pie -DREPORTS='"$(REPORTS)-meant"' -DIS_TOOL=1 \
		-o $@ $(filter %.c,$^)

export CV_REPORTS = $(REPORTS)
