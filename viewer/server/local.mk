SERVER_FILES = \
	viewer/server/api.c viewer/server/api.h \
	viewer/server/body.c viewer/server/body.h \
	viewer/server/bundle.c viewer/server/bundle.h \
	viewer/server/client.c viewer/server/client.h \
	viewer/server/loader.c viewer/server/loader.h \
	viewer/server/offline-data.c viewer/server/offline-data.h \
	viewer/server/page-files.h \
	viewer/server/recording-set.c viewer/server/recording-set.h \
	viewer/server/server.c viewer/server/server.h \
	viewer/server/routes/core-lanes.c \
	viewer/server/routes/describe.c \
	viewer/server/routes/detail.c \
	viewer/server/routes/disk-lanes.c \
	viewer/server/routes/flow-arrows.c \
	viewer/server/routes/lanes.c \
	viewer/server/routes/manual.c \
	viewer/server/routes/path-lane.c \
	viewer/server/routes/plot-lanes.c \
	viewer/server/routes/query.c viewer/server/routes/query.h \
	viewer/server/routes/request.h \
	viewer/server/routes/source.c \
	viewer/server/routes/tables.c
