include_HEADERS = include/cvmarkers.h include/cvmarkers.hpp include/cvmarkers-vs.h \
	include/cvmarkersobj.h
pkgconfig_DATA = cvmarkers.pc cvmarkers-vs.pc

LIBRARY_CPPFLAGS = $(AM_CPPFLAGS) -DCVMARKERS_NO_MACROS -DPKGLIBDIR='"$(pkglibdir)"'

# The provider file's parser, which the viewer and the plugin link too.
noinst_LTLIBRARIES += libcvmarkers/libproviders.la
libcvmarkers_libproviders_la_CPPFLAGS = $(LIBRARY_CPPFLAGS)
libcvmarkers_libproviders_la_SOURCES = \
	libcvmarkers/providers/categories.c libcvmarkers/providers/categories.h \
	libcvmarkers/providers/guid.c libcvmarkers/providers/guid.h \
	libcvmarkers/providers/ini.c libcvmarkers/providers/ini.h libcvmarkers/providers/ini-decode.c \
	libcvmarkers/providers/keywords.c libcvmarkers/providers/keywords.h \
	libcvmarkers/providers/names.c libcvmarkers/providers/names.h \
	libcvmarkers/providers/providers.c libcvmarkers/providers/providers.h libcvmarkers/providers/providers-parse.c \
	libcvmarkers/providers/sha1.c libcvmarkers/providers/sha1.h

# Only this library is also built as an archive.
AM_LIBTOOLFLAGS = --tag=disable-static
lib_LTLIBRARIES = libcvmarkers/libcvmarkers.la
libcvmarkers_libcvmarkers_la_LIBTOOLFLAGS =
libcvmarkers_libcvmarkers_la_CPPFLAGS = $(LIBRARY_CPPFLAGS)
libcvmarkers_libcvmarkers_la_CFLAGS = $(AM_CFLAGS) -fno-plt $(JUMP_CFLAGS)
libcvmarkers_libcvmarkers_la_LDFLAGS = -version-info 1:0:0 -no-undefined \
	-Wl,--version-script=$(srcdir)/libcvmarkers/libcvmarkers.map
EXTRA_libcvmarkers_libcvmarkers_la_DEPENDENCIES = libcvmarkers/libcvmarkers.map
libcvmarkers_libcvmarkers_la_LIBADD = libcvmarkers/libproviders.la
libcvmarkers_libcvmarkers_la_SOURCES = \
	libcvmarkers/batch.h libcvmarkers/batch-format.h libcvmarkers/batch-pool.h \
	libcvmarkers/marker.c libcvmarkers/marker.h libcvmarkers/module.h \
	libcvmarkers/processor.h \
	libcvmarkers/series.c libcvmarkers/series.h \
	libcvmarkers/text.c libcvmarkers/text.h \
	libcvmarkers/tracer.c libcvmarkers/tracer.h \
	libcvmarkers/vs/vs.c \
	libcvmarkers/vs/vs-spans.c libcvmarkers/vs/vs-spans.h \
	libcvmarkers/vs/vs-text.c libcvmarkers/vs/vs-text.h \
	libcvmarkers/writer.c libcvmarkers/writer.h

# LTTng keeps pointers into the module, so it must never be unloaded.
pkglib_LTLIBRARIES = libcvmarkers/cvmarkers-lttng.la
libcvmarkers_cvmarkers_lttng_la_CPPFLAGS = $(LIBRARY_CPPFLAGS) $(LTTNG_UST_CFLAGS)
libcvmarkers_cvmarkers_lttng_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete
libcvmarkers_cvmarkers_lttng_la_LIBADD = libcvmarkers/libproviders.la $(LTTNG_UST_LIBS)
libcvmarkers_cvmarkers_lttng_la_SOURCES = \
	libcvmarkers/registry-file.h \
	libcvmarkers/lttng/registry.c libcvmarkers/lttng/registry.h \
	libcvmarkers/lttng/batching.c libcvmarkers/lttng/batching.h \
	libcvmarkers/lttng/host/containment.c \
	libcvmarkers/lttng/host/descriptors.c libcvmarkers/lttng/host/descriptors.h \
	libcvmarkers/lttng/host/ending.c libcvmarkers/lttng/host/ending.h \
	libcvmarkers/lttng/host/fork.c libcvmarkers/lttng/host/fork.h \
	libcvmarkers/lttng/identity.c libcvmarkers/lttng/identity.h \
	libcvmarkers/lttng/host/listeners.c libcvmarkers/lttng/host/listeners.h \
	libcvmarkers/lttng/host/mappings.c libcvmarkers/lttng/host/mappings.h \
	libcvmarkers/lttng/module.c libcvmarkers/lttng/tracepoints.h \
	libcvmarkers/lttng/host/object.c libcvmarkers/lttng/host/object.h \
	libcvmarkers/lttng/payload.h \
	libcvmarkers/lttng/pool.c libcvmarkers/lttng/pool.h \
	libcvmarkers/lttng/host/registration.c libcvmarkers/lttng/host/registration.h
