BPF_FILES = viewer/record/privileged/bpf/scheduler.bpf.c \
	viewer/record/privileged/bpf/kernel-types.h viewer/record/privileged/bpf/stack-walk.h \
	viewer/record/privileged/bpf/calls.h viewer/record/privileged/bpf/files.h \
	viewer/record/privileged/bpf/membership.h viewer/record/privileged/bpf/output.h \
	viewer/record/privileged/bpf/scratch.h

# Automake does not know them as sources, and a tree without the viewer must ship them too.
EXTRA_DIST += $(BPF_FILES)
