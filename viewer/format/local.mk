FORMAT_FILES = \
	viewer/format/command.c viewer/format/command.h \
	viewer/format/directory.c viewer/format/directory.h \
	viewer/format/error.c viewer/format/error.h \
	viewer/format/futex-words.h \
	viewer/format/heap.h \
	viewer/format/kernel-trace.c viewer/format/kernel-trace.h \
	viewer/format/manifest.c viewer/format/manifest.h \
	viewer/format/pattern.c viewer/format/pattern.h \
	viewer/format/provider-file.c viewer/format/provider-file.h \
	viewer/format/runtime.c viewer/format/runtime.h \
	viewer/format/settings-file.c \
	viewer/format/stops.c viewer/format/stops.h \
	viewer/format/system-calls.c viewer/format/system-calls.h \
	viewer/format/tsdl.c viewer/format/tsdl.h \
	viewer/format/units.c viewer/format/units.h
