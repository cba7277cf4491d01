SERVER_FILES = \
	viewer/server/api.c viewer/server/api.h \
	viewer/server/body.c viewer/server/body.h \
	viewer/server/client.c viewer/server/client.h \
	viewer/server/live.c viewer/server/live.h \
	viewer/server/loader.c viewer/server/loader.h \
	viewer/server/page-files.h \
	viewer/server/recording-set.c viewer/server/recording-set.h \
	viewer/server/server.c viewer/server/server.h \
	viewer/server/offline/budget.c viewer/server/offline/budget.h \
	viewer/server/offline/bundle.c viewer/server/offline/bundle.h \
	viewer/server/offline/data.c viewer/server/offline/data.h \
	viewer/server/offline/tables.c viewer/server/offline/tables.h \
	viewer/server/routes/core-lanes.c \
	viewer/server/routes/counter-lanes.c \
	viewer/server/routes/describe.c \
	viewer/server/routes/disk-lanes.c \
	viewer/server/routes/durations.c \
	viewer/server/routes/flame-chart.c \
	viewer/server/routes/lanes.c \
	viewer/server/routes/manual.c \
	viewer/server/routes/overlap-lanes.c \
	viewer/server/routes/overlays.c \
	viewer/server/routes/provider-file.c \
	viewer/server/routes/query.c viewer/server/routes/query.h \
	viewer/server/routes/report.c \
	viewer/server/routes/request.h \
	viewer/server/routes/segment.c \
	viewer/server/routes/source.c \
	viewer/server/routes/sum-lanes.c
