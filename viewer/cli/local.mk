CLI_FILES = \
	viewer/cli/arguments.c viewer/cli/arguments.h \
	viewer/cli/browser.c viewer/cli/browser.h \
	viewer/cli/commands.h \
	viewer/cli/console.c viewer/cli/console.h \
	viewer/cli/diff.c \
	viewer/cli/doctor.c \
	viewer/cli/export.c \
	viewer/cli/main.c \
	viewer/cli/parts.c viewer/cli/parts.h \
	viewer/cli/progress-bar.c viewer/cli/progress-bar.h \
	viewer/cli/providers.c \
	viewer/cli/reading.c viewer/cli/reading.h \
	viewer/cli/record.c \
	viewer/cli/remote.c viewer/cli/remote.h \
	viewer/cli/report.c \
	viewer/cli/run.c \
	viewer/cli/scale.c \
	viewer/cli/snapshot.c \
	viewer/cli/start.c \
	viewer/cli/status.c \
	viewer/cli/stop.c \
	viewer/cli/trials.c viewer/cli/trials.h \
	viewer/cli/view.c
