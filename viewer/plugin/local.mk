PLUGIN_FILES = \
	viewer/plugin/components.h \
	viewer/plugin/events.c viewer/plugin/events.h \
	viewer/plugin/filter.c \
	viewer/plugin/plugin.c \
	viewer/plugin/sink.c
