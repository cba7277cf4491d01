OUTPUT_FILES = \
	viewer/output/diff-markdown.c viewer/output/diff-markdown.h \
	viewer/output/diff-text.c viewer/output/diff-text.h \
	viewer/output/json-writer.c viewer/output/json-writer.h \
	viewer/output/output.c viewer/output/output.h \
	viewer/output/speedup-text.c viewer/output/speedup-text.h \
	viewer/output/text.c \
	viewer/output/exports/archive.c \
	viewer/output/exports/chrome.c \
	viewer/output/exports/draft.c viewer/output/exports/draft.h \
	viewer/output/exports/export.c viewer/output/exports/export.h \
	viewer/output/exports/folded.c \
	viewer/output/exports/redacted-trace.c viewer/output/exports/redacted-trace.h \
	viewer/output/exports/sqlite.c \
	viewer/output/exports/svg.c \
	viewer/output/exports/svg-lanes.c viewer/output/exports/svg-lanes.h \
	viewer/output/exports/svg-writer.c viewer/output/exports/svg-writer.h
