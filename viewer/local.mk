include viewer/format/local.mk
include viewer/symbols/local.mk
include viewer/record/local.mk
include viewer/record/privileged/local.mk
include viewer/read/local.mk
include viewer/symbolize/local.mk
include viewer/timeline/local.mk
include viewer/plugin/local.mk
include viewer/analysis/local.mk
include viewer/output/local.mk
include viewer/server/local.mk
include viewer/web/local.mk
include viewer/cli/local.mk

plugindir = $(libdir)/babeltrace2/plugins

VIEWER_CPPFLAGS = $(AM_CPPFLAGS) $(GLIB_CFLAGS) $(BABELTRACE_CFLAGS) $(LTTNG_CTL_CFLAGS) \
	$(ARCHIVE_CFLAGS) $(LTTNG_UST_CFLAGS) $(SQLITE_CFLAGS) $(EXPAT_CFLAGS) $(SECCOMP_CFLAGS) \
	$(TRACEEVENT_CFLAGS) $(LIBDW_CFLAGS) $(MICROHTTPD_CFLAGS) $(JSON_C_CFLAGS) \
	-DCVMARKERS_NO_MACROS \
	-DBINDIR='"$(bindir)"' -DPKGLIBDIR='"$(pkglibdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPLUGINDIR='"$(plugindir)"'

# A cached index is used only by the build that made it, which is known by its build id.
BUILD_ID_LDFLAGS = -Wl,--build-id

# The stages that both the plugin and cvviz use.
noinst_LTLIBRARIES += viewer/libtimeline.la
viewer_libtimeline_la_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_libtimeline_la_LIBADD = libcvmarkers/libproviders.la $(GLIB_LIBS) $(BABELTRACE_LIBS) \
	$(EXPAT_LIBS) $(JSON_C_LIBS) $(LIBDW_LIBS) $(SECCOMP_LIBS) $(SQLITE_LIBS) -lm
viewer_libtimeline_la_SOURCES = $(FORMAT_FILES) $(SYMBOLS_FILES) $(READ_FILES) $(TIMELINE_FILES)

plugin_LTLIBRARIES = viewer/plugin/babeltrace-plugin-cvmarkers.la
viewer_plugin_babeltrace_plugin_cvmarkers_la_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_plugin_babeltrace_plugin_cvmarkers_la_LDFLAGS = -module -avoid-version -shared -no-undefined \
	$(BUILD_ID_LDFLAGS)
viewer_plugin_babeltrace_plugin_cvmarkers_la_LIBADD = viewer/libtimeline.la
viewer_plugin_babeltrace_plugin_cvmarkers_la_SOURCES = $(PLUGIN_FILES)

# The other stages, which the unit tests link too.
noinst_LIBRARIES = viewer/libcvviz.a
viewer_libcvviz_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_libcvviz_a_SOURCES = $(RECORD_FILES) $(SYMBOLIZE_FILES) $(ANALYSIS_FILES) $(OUTPUT_FILES) \
	viewer/record/privileged/cpus.c viewer/record/privileged/message.c \
	viewer/record/privileged/task-files.c
VIEWER_LIBS = viewer/libcvviz.a viewer/libtimeline.la $(LTTNG_CTL_LIBS) $(TRACEEVENT_LIBS) \
	$(ARCHIVE_LIBS) $(LIBDW_LIBS) $(SQLITE_LIBS) $(SECCOMP_LIBS)

noinst_LIBRARIES += viewer/libserver.a
viewer_libserver_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
nodist_viewer_libserver_a_SOURCES = viewer/server/page-files.c
viewer_libserver_a_SOURCES = $(SERVER_FILES)

bin_PROGRAMS = viewer/cvviz
viewer_cvviz_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_cvviz_LDFLAGS = $(BUILD_ID_LDFLAGS)
# cvviz maps the index that the plugin writes, so the plugin must never be of an older build.
EXTRA_viewer_cvviz_DEPENDENCIES = viewer/plugin/babeltrace-plugin-cvmarkers.la
viewer_cvviz_LDADD = viewer/libserver.a $(VIEWER_LIBS) $(MICROHTTPD_LIBS)
viewer_cvviz_SOURCES = $(CLI_FILES)

pkglibexec_PROGRAMS = viewer/cvviz-privileged
viewer_cvviz_privileged_CPPFLAGS = $(AM_CPPFLAGS) $(LIBBPF_CFLAGS)
viewer_cvviz_privileged_LDADD = $(LIBBPF_LIBS)
viewer_cvviz_privileged_SOURCES = $(PRIVILEGED_FILES)
if BPF
viewer_cvviz_privileged_SOURCES += viewer/record/privileged/bpf/loader.c
nodist_viewer_cvviz_privileged_SOURCES = viewer/bpf-object.c
else
viewer_cvviz_privileged_SOURCES += viewer/record/privileged/bpf/absent.c
endif

# Its types need -g. The paths in them are the tree's own, so that a build can be reproduced.
viewer/bpf-object.c: $(BPF_FILES) viewer/record/privileged/bpf/records.h \
		viewer/record/privileged/source-ids.h viewer/format/futex-words.h Makefile
	$(AM_V_GEN)$(MKDIR_P) viewer && \
	$(CLANG) $(BPF_CFLAGS) $(LIBBPF_CFLAGS) -O2 -g -fdebug-compilation-dir=. \
	    -fdebug-prefix-map='$(srcdir)/=' -I$(srcdir) -c -o viewer/scheduler.bpf.o \
	    $(srcdir)/viewer/record/privileged/bpf/scheduler.bpf.c && \
	{ echo '#include <stddef.h>' && \
	  echo '__attribute__((aligned(8))) const unsigned char bpf_object_bytes[] = {' && \
	  od -An -v -tu1 <viewer/scheduler.bpf.o | sed 's/[0-9][0-9]*/&,/g' && \
	  echo '}; const size_t bpf_object_size = sizeof bpf_object_bytes;'; } >$@.tmp && mv $@.tmp $@

CLEANFILES += viewer/bpf-object.c viewer/scheduler.bpf.o

PAGE_FILES = $(WEB_FILES) \
	docs/patterns/blocking-call.md \
	docs/patterns/bottleneck-stage.md \
	docs/patterns/cpu-competition.md \
	docs/patterns/cpu-throttling.md \
	docs/patterns/deadlock.md \
	docs/patterns/hang.md \
	docs/patterns/inefficient-io.md \
	docs/patterns/load-imbalance.md \
	docs/patterns/lock-contention.md \
	docs/patterns/oversubscription.md \
	docs/patterns/paging.md \
	docs/patterns/serial-phase.md \
	docs/patterns/spin-wait.md \
	docs/patterns/tail-latency.md \
	docs/patterns/too-few-threads.md

viewer/server/page-files.c: $(PAGE_FILES) build-aux/embed-files Makefile
	$(AM_V_GEN)$(MKDIR_P) viewer/server && \
	(cd $(srcdir) && $(SHELL) build-aux/embed-files $(PAGE_FILES)) >$@.tmp && mv $@.tmp $@

CLEANFILES += viewer/server/page-files.c
