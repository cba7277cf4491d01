OUTPUT_FILES = \
	viewer/output/chrome.c \
	viewer/output/csv.c \
	viewer/output/diff-text.c viewer/output/diff-text.h \
	viewer/output/draft.c viewer/output/draft.h \
	viewer/output/export.c viewer/output/export.h \
	viewer/output/folded.c \
	viewer/output/json.c \
	viewer/output/json-writer.c viewer/output/json-writer.h \
	viewer/output/output.c viewer/output/output.h \
	viewer/output/scale-text.c viewer/output/scale-text.h \
	viewer/output/sqlite.c \
	viewer/output/svg.c \
	viewer/output/svg-lanes.c viewer/output/svg-lanes.h \
	viewer/output/svg-writer.c viewer/output/svg-writer.h \
	viewer/output/text.c
