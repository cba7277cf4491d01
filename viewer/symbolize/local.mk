SYMBOLIZE_FILES = \
	viewer/symbolize/definitions.c viewer/symbolize/definitions.h \
	viewer/symbolize/symbolize.c viewer/symbolize/symbolize.h
