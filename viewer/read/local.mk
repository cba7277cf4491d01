READ_FILES = \
	viewer/read/batch.c viewer/read/batch.h \
	viewer/read/call-stacks.h \
	viewer/read/coverage.c viewer/read/coverage.h \
	viewer/read/cursor.c viewer/read/cursor.h \
	viewer/read/dialect.c viewer/read/dialect.h \
	viewer/read/direct.c viewer/read/direct.h \
	viewer/read/event.h \
	viewer/read/graph.c viewer/read/graph.h \
	viewer/read/layout.c viewer/read/layout.h \
	viewer/read/messages.c viewer/read/messages.h \
	viewer/read/metadata.c viewer/read/metadata.h \
	viewer/read/metadata-json.c viewer/read/metadata-json.h \
	viewer/read/numbered-calls.c viewer/read/numbered-calls.h \
	viewer/read/packets.c viewer/read/packets.h \
	viewer/read/read-ahead.c viewer/read/read-ahead.h \
	viewer/read/staging.c viewer/read/staging.h \
	viewer/read/stream-file.c viewer/read/stream-file.h \
	viewer/read/trace-files.c viewer/read/trace-files.h \
	viewer/read/tracer.c viewer/read/tracer.h \
	viewer/read/translator.c viewer/read/translator.h \
	viewer/read/unread.c viewer/read/unread.h \
	viewer/read/user-events.c viewer/read/user-events.h
