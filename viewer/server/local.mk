SERVER_FILES = \
	viewer/server/api.c viewer/server/api.h \
	viewer/server/body.c viewer/server/body.h \
	viewer/server/bundle.c viewer/server/bundle.h \
	viewer/server/client.c viewer/server/client.h \
	viewer/server/core-lanes.c \
	viewer/server/describe.c \
	viewer/server/detail.c \
	viewer/server/disk-lanes.c \
	viewer/server/flow-arrows.c \
	viewer/server/lanes.c \
	viewer/server/manual.c \
	viewer/server/offline-data.c viewer/server/offline-data.h \
	viewer/server/opening.c viewer/server/opening.h \
	viewer/server/page-files.h \
	viewer/server/path-lane.c \
	viewer/server/plot-lanes.c \
	viewer/server/query.c viewer/server/query.h \
	viewer/server/request.h \
	viewer/server/server.c viewer/server/server.h \
	viewer/server/shelf.c viewer/server/shelf.h \
	viewer/server/source.c \
	viewer/server/tables.c
