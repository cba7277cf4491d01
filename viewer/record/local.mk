RECORD_FILES = \
	viewer/record/allowance.c viewer/record/allowance.h \
	viewer/record/attachment.c viewer/record/attachment.h \
	viewer/record/attendance.c viewer/record/attendance.h \
	viewer/record/attendance-reports.c viewer/record/attendance-reports.h \
	viewer/record/batch-tail.c viewer/record/batch-tail.h \
	viewer/record/batches.c viewer/record/batches.h \
	viewer/record/buffer-set.c viewer/record/buffer-set.h \
	viewer/record/caller.c viewer/record/caller.h \
	viewer/record/capture.c viewer/record/capture.h \
	viewer/record/cgroup.c viewer/record/cgroup.h \
	viewer/record/chunks.c viewer/record/chunks.h \
	viewer/record/clock.h \
	viewer/record/control.c viewer/record/control.h \
	viewer/record/ctf-metadata.c viewer/record/ctf-metadata.h \
	viewer/record/ctf-writer.c viewer/record/ctf-writer.h \
	viewer/record/cycle-rate.c viewer/record/cycle-rate.h \
	viewer/record/destination.c viewer/record/destination.h \
	viewer/record/disks.c viewer/record/disks.h \
	viewer/record/estimator.c viewer/record/estimator.h \
	viewer/record/event-sizes.c viewer/record/event-sizes.h \
	viewer/record/flight.c viewer/record/flight.h \
	viewer/record/flight-options.h \
	viewer/record/helper.c viewer/record/helper.h \
	viewer/record/keeper.c viewer/record/keeper.h \
	viewer/record/keeper-process.c viewer/record/keeper-process.h \
	viewer/record/kernel.c viewer/record/kernel.h \
	viewer/record/level.h \
	viewer/record/level-choice.c viewer/record/level-choice.h \
	viewer/record/loan.c viewer/record/loan.h \
	viewer/record/lttng-buffer.c viewer/record/lttng-buffer.h \
	viewer/record/lttng-daemon.c viewer/record/lttng-daemon.h \
	viewer/record/lttng-route.c viewer/record/lttng-route.h \
	viewer/record/lttng-session.c viewer/record/lttng-session.h \
	viewer/record/lttng-version.c viewer/record/lttng-version.h \
	viewer/record/machine.c viewer/record/machine.h \
	viewer/record/marker-feed.c viewer/record/marker-feed.h \
	viewer/record/nested-threads.c viewer/record/nested-threads.h \
	viewer/record/output-log.c viewer/record/output-log.h \
	viewer/record/own-switches.c viewer/record/own-switches.h \
	viewer/record/owners.c viewer/record/owners.h \
	viewer/record/packet-repair.c viewer/record/packet-repair.h \
	viewer/record/placeholder.c viewer/record/placeholder.h \
	viewer/record/prober.c viewer/record/prober.h \
	viewer/record/proc.c viewer/record/proc.h \
	viewer/record/process-tally.c viewer/record/process-tally.h \
	viewer/record/program.c viewer/record/program.h \
	viewer/record/quiet-cores.c viewer/record/quiet-cores.h \
	viewer/record/readiness.c viewer/record/readiness.h \
	viewer/record/recorder.c viewer/record/recorder.h \
	viewer/record/recorder-ring.c \
	viewer/record/recorder-setup.c \
	viewer/record/recorder-state.h \
	viewer/record/ring.c viewer/record/ring.h \
	viewer/record/ring-set.c viewer/record/ring-set.h \
	viewer/record/roster.c viewer/record/roster.h \
	viewer/record/scheduler.c viewer/record/scheduler.h \
	viewer/record/scratch.c viewer/record/scratch.h \
	viewer/record/service.c viewer/record/service.h \
	viewer/record/shared-memory.c viewer/record/shared-memory.h \
	viewer/record/snapshot.c viewer/record/snapshot.h \
	viewer/record/target.c viewer/record/target.h \
	viewer/record/task-ids.c viewer/record/task-ids.h \
	viewer/record/trace-append.c viewer/record/trace-append.h \
	viewer/record/tracepoints.c viewer/record/tracepoints.h \
	viewer/record/stacks/binaries.c viewer/record/stacks/binaries.h \
	viewer/record/stacks/catalog.c viewer/record/stacks/catalog.h \
	viewer/record/stacks/frame-pointer.c viewer/record/stacks/frame-pointer.h \
	viewer/record/stacks/maps.c viewer/record/stacks/maps.h \
	viewer/record/stacks/namer.c viewer/record/stacks/namer.h \
	viewer/record/stacks/naming.c viewer/record/stacks/naming.h \
	viewer/record/stacks/onlooker.c viewer/record/stacks/onlooker.h \
	viewer/record/stacks/rules.c viewer/record/stacks/rules.h \
	viewer/record/stacks/sampler.c viewer/record/stacks/sampler.h \
	viewer/record/stacks/spaces.c viewer/record/stacks/spaces.h \
	viewer/record/stacks/system-call.c viewer/record/stacks/system-call.h \
	viewer/record/stacks/unwind.c viewer/record/stacks/unwind.h
