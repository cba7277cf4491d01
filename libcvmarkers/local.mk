include_HEADERS = include/cvmarkers.h include/cvmarkers.hpp include/cvmarkers-vs.h \
	include/cvmarkersobj.h
pkgconfig_DATA = cvmarkers.pc cvmarkers-vs.pc

LIBRARY_CPPFLAGS = $(AM_CPPFLAGS) -DCVMARKERS_NO_MACROS -DPKGLIBDIR='"$(pkglibdir)"'

# The provider file's parser, which the viewer and the plugin link too.
noinst_LTLIBRARIES += libcvmarkers/libproviders.la
libcvmarkers_libproviders_la_CPPFLAGS = $(LIBRARY_CPPFLAGS)
libcvmarkers_libproviders_la_SOURCES = \
	libcvmarkers/categories.c libcvmarkers/categories.h \
	libcvmarkers/guid.c libcvmarkers/guid.h \
	libcvmarkers/ini.c libcvmarkers/ini.h \
	libcvmarkers/keywords.c libcvmarkers/keywords.h \
	libcvmarkers/names.c libcvmarkers/names.h \
	libcvmarkers/providers.c libcvmarkers/providers.h libcvmarkers/providers-parse.c \
	libcvmarkers/sha1.c libcvmarkers/sha1.h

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
	libcvmarkers/vs.c \
	libcvmarkers/vs-spans.c libcvmarkers/vs-spans.h \
	libcvmarkers/vs-text.c libcvmarkers/vs-text.h \
	libcvmarkers/writer.c libcvmarkers/writer.h

# LTTng keeps pointers into the module, so it must never be unloaded.
pkglib_LTLIBRARIES = libcvmarkers/cvmarkers-lttng.la
libcvmarkers_cvmarkers_lttng_la_CPPFLAGS = $(LIBRARY_CPPFLAGS) $(LTTNG_UST_CFLAGS)
libcvmarkers_cvmarkers_lttng_la_LDFLAGS = -module -avoid-version -shared -Wl,-z,nodelete
libcvmarkers_cvmarkers_lttng_la_LIBADD = libcvmarkers/libproviders.la $(LTTNG_UST_LIBS)
libcvmarkers_cvmarkers_lttng_la_SOURCES = \
	libcvmarkers/attendance-file.h \
	libcvmarkers/lttng/attendance.c libcvmarkers/lttng/attendance.h \
	libcvmarkers/lttng/batching.c libcvmarkers/lttng/batching.h \
	libcvmarkers/lttng/containment.c \
	libcvmarkers/lttng/descriptors.c libcvmarkers/lttng/descriptors.h \
	libcvmarkers/lttng/ending.c libcvmarkers/lttng/ending.h \
	libcvmarkers/lttng/fork.c libcvmarkers/lttng/fork.h \
	libcvmarkers/lttng/identity.c libcvmarkers/lttng/identity.h \
	libcvmarkers/lttng/listeners.c libcvmarkers/lttng/listeners.h \
	libcvmarkers/lttng/literals.c libcvmarkers/lttng/literals.h \
	libcvmarkers/lttng/mappings.c libcvmarkers/lttng/mappings.h \
	libcvmarkers/lttng/module.c libcvmarkers/lttng/tracepoints.h \
	libcvmarkers/lttng/object.c libcvmarkers/lttng/object.h \
	libcvmarkers/lttng/payload.h \
	libcvmarkers/lttng/pool.c libcvmarkers/lttng/pool.h \
	libcvmarkers/lttng/registration.c libcvmarkers/lttng/registration.h
