# A runtime keeps pointers into its module. Each finds the library even in a tree that was moved.
ADAPTER_LDFLAGS = -module -avoid-version -shared -no-undefined -Wl,-z,nodelete \
	-Wl,-rpath,'$$ORIGIN/..'

pkglib_LTLIBRARIES += adapters/cvmarkers-nvtx.la adapters/cvmarkers-openmp.la

adapters_cvmarkers_nvtx_la_LDFLAGS = $(ADAPTER_LDFLAGS)
adapters_cvmarkers_nvtx_la_LIBADD = libcvmarkers/libcvmarkers.la
adapters_cvmarkers_nvtx_la_SOURCES = adapters/adapters.h adapters/nvtx.c

adapters_cvmarkers_openmp_la_CPPFLAGS = $(AM_CPPFLAGS) $(OMPT_CPPFLAGS)
adapters_cvmarkers_openmp_la_LDFLAGS = $(ADAPTER_LDFLAGS)
adapters_cvmarkers_openmp_la_LIBADD = libcvmarkers/libcvmarkers.la
adapters_cvmarkers_openmp_la_SOURCES = adapters/gomp.c adapters/openmp.c adapters/openmp.h \
	adapters/redirect.c adapters/redirect.h
if OMPT
adapters_cvmarkers_openmp_la_SOURCES += adapters/ompt.c
endif

# libtool links a module again as it installs it, against the installed library.
install_modules = install-pkglibLTLIBRARIES
$(install_modules): install-libLTLIBRARIES
