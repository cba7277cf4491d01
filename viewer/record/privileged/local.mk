PRIVILEGED_FILES = \
	viewer/record/privileged/capabilities.c viewer/record/privileged/capabilities.h \
	viewer/record/privileged/channel.c viewer/record/privileged/channel.h \
	viewer/record/privileged/cpus.c viewer/record/privileged/cpus.h \
	viewer/record/privileged/events.c viewer/record/privileged/events.h \
	viewer/record/privileged/family.c viewer/record/privileged/family.h \
	viewer/record/privileged/main.c \
	viewer/record/privileged/message.c viewer/record/privileged/message.h \
	viewer/record/privileged/protocol.h \
	viewer/record/privileged/source-ids.h \
	viewer/record/privileged/sources.c viewer/record/privileged/sources.h \
	viewer/record/privileged/task-files.c viewer/record/privileged/task-files.h \
	viewer/record/privileged/tracefs.c viewer/record/privileged/tracefs.h \
	viewer/record/privileged/uprobes.c viewer/record/privileged/uprobes.h \
	viewer/record/privileged/bpf/loader.h viewer/record/privileged/bpf/records.h
