READ_FILES = \
	viewer/read/batch.c viewer/read/batch.h \
	viewer/read/call-stacks.h \
	viewer/read/dialect.c viewer/read/dialect.h \
	viewer/read/event.h \
	viewer/read/numbered-calls.c viewer/read/numbered-calls.h \
	viewer/read/tracer.c viewer/read/tracer.h \
	viewer/read/translator.c viewer/read/translator.h \
	viewer/read/unread.c viewer/read/unread.h \
	viewer/read/user-events.c viewer/read/user-events.h \
	viewer/read/babeltrace/graph.c viewer/read/babeltrace/graph.h \
	viewer/read/babeltrace/messages.c viewer/read/babeltrace/messages.h \
	viewer/read/babeltrace/staging.c viewer/read/babeltrace/staging.h \
	viewer/read/direct/cache-line.h \
	viewer/read/direct/cursor.c viewer/read/direct/cursor.h \
	viewer/read/direct/direct.c viewer/read/direct/direct.h \
	viewer/read/direct/layout.c viewer/read/direct/layout.h \
	viewer/read/direct/read-ahead.c viewer/read/direct/read-ahead.h \
	viewer/read/direct/stream-file.c viewer/read/direct/stream-file.h \
	viewer/read/files/coverage.c viewer/read/files/coverage.h \
	viewer/read/files/metadata.c viewer/read/files/metadata.h \
	viewer/read/files/metadata-json.c viewer/read/files/metadata-json.h \
	viewer/read/files/packets.c viewer/read/files/packets.h \
	viewer/read/files/trace-files.c viewer/read/files/trace-files.h
