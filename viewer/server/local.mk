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
	viewer/server/routes/counter-lanes.c \
	viewer/server/routes/describe.c \
	viewer/server/routes/disk-lanes.c \
	viewer/server/routes/durations.c \
	viewer/server/routes/lanes.c \
	viewer/server/routes/manual.c \
	viewer/server/routes/overlays.c \
	viewer/server/routes/query.c viewer/server/routes/query.h \
	viewer/server/routes/report.c \
	viewer/server/routes/request.h \
	viewer/server/routes/segment.c \
	viewer/server/routes/source.c
