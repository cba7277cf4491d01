CLI_FILES = \
	viewer/cli/arguments.c viewer/cli/arguments.h \
	viewer/cli/browser.c viewer/cli/browser.h \
	viewer/cli/console.c viewer/cli/console.h \
	viewer/cli/main.c \
	viewer/cli/parts.c viewer/cli/parts.h \
	viewer/cli/reading.c viewer/cli/reading.h \
	viewer/cli/remote.c viewer/cli/remote.h \
	viewer/cli/trials.c viewer/cli/trials.h \
	viewer/cli/commands/commands.h \
	viewer/cli/commands/diff.c \
	viewer/cli/commands/doctor.c \
	viewer/cli/commands/export.c \
	viewer/cli/commands/providers.c \
	viewer/cli/commands/record.c \
	viewer/cli/commands/report.c \
	viewer/cli/commands/run.c \
	viewer/cli/commands/scale.c \
	viewer/cli/commands/snapshot.c \
	viewer/cli/commands/start.c \
	viewer/cli/commands/status.c \
	viewer/cli/commands/stop.c \
	viewer/cli/commands/symbolize.c \
	viewer/cli/commands/view.c
