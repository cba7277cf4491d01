RECORD_FILES = \
	viewer/record/clock.h \
	viewer/record/destination.c viewer/record/destination.h \
	viewer/record/readiness.c viewer/record/readiness.h \
	viewer/record/recorder.c viewer/record/recorder.h \
	viewer/record/recorder-setup.c viewer/record/recorder-setup.h \
	viewer/record/recorder-state.c viewer/record/recorder-state.h \
	viewer/record/capture/capture.c viewer/record/capture/capture.h \
	viewer/record/capture/level.h \
	viewer/record/capture/level-choice.c viewer/record/capture/level-choice.h \
	viewer/record/capture/source.h \
	viewer/record/capture/source-perf.c \
	viewer/record/capture/source-procfs.c \
	viewer/record/control/control.c viewer/record/control/control.h \
	viewer/record/control/service.c viewer/record/control/service.h \
	viewer/record/ctf/ctf-metadata.c viewer/record/ctf/ctf-metadata.h \
	viewer/record/ctf/ctf-writer.c viewer/record/ctf/ctf-writer.h \
	viewer/record/flight/chunks.c viewer/record/flight/chunks.h \
	viewer/record/flight/flight.c viewer/record/flight/flight.h \
	viewer/record/flight/flight-options.h \
	viewer/record/flight/output-log.c viewer/record/flight/output-log.h \
	viewer/record/flight/snapshot.c viewer/record/flight/snapshot.h \
	viewer/record/lttng/daemon.c viewer/record/lttng/daemon.h \
	viewer/record/lttng/marker-feed.c viewer/record/lttng/marker-feed.h \
	viewer/record/lttng/placeholder.c viewer/record/lttng/placeholder.h \
	viewer/record/lttng/route.c viewer/record/lttng/route.h \
	viewer/record/lttng/scratch.c viewer/record/lttng/scratch.h \
	viewer/record/lttng/session.c viewer/record/lttng/session.h \
	viewer/record/lttng/shared-memory.c viewer/record/lttng/shared-memory.h \
	viewer/record/lttng/supervisor.c viewer/record/lttng/supervisor.h \
	viewer/record/lttng/supervisor-process.c viewer/record/lttng/supervisor-process.h \
	viewer/record/lttng/version.c viewer/record/lttng/version.h \
	viewer/record/lttng/apps/batch-tail.c viewer/record/lttng/apps/batch-tail.h \
	viewer/record/lttng/apps/batches.c viewer/record/lttng/apps/batches.h \
	viewer/record/lttng/apps/registry.c viewer/record/lttng/apps/registry.h \
	viewer/record/lttng/apps/registry-reports.c viewer/record/lttng/apps/registry-reports.h \
	viewer/record/lttng/buffers/buffer-set.c viewer/record/lttng/buffers/buffer-set.h \
	viewer/record/lttng/buffers/event-record.c viewer/record/lttng/buffers/event-record.h \
	viewer/record/lttng/buffers/lttng-buffer.c viewer/record/lttng/buffers/lttng-buffer.h \
	viewer/record/lttng/buffers/overlap.c viewer/record/lttng/buffers/overlap.h \
	viewer/record/lttng/buffers/packet-repair.c viewer/record/lttng/buffers/packet-repair.h \
	viewer/record/lttng/buffers/trace-append.c viewer/record/lttng/buffers/trace-append.h \
	viewer/record/machine/cgroup.c viewer/record/machine/cgroup.h \
	viewer/record/machine/cpu-limits.c viewer/record/machine/cpu-limits.h \
	viewer/record/machine/cycle-rate.c viewer/record/machine/cycle-rate.h \
	viewer/record/machine/machine.c viewer/record/machine/machine.h \
	viewer/record/perf/block-events.c viewer/record/perf/block-events.h \
	viewer/record/perf/helper.c viewer/record/perf/helper.h \
	viewer/record/perf/perf-buffer.c viewer/record/perf/perf-buffer.h \
	viewer/record/perf/perf-buffer-set.c viewer/record/perf/perf-buffer-set.h \
	viewer/record/perf/perf-events.c viewer/record/perf/perf-events.h \
	viewer/record/perf/quiet-cores.c viewer/record/perf/quiet-cores.h \
	viewer/record/perf/sched-events.c viewer/record/perf/sched-events.h \
	viewer/record/perf/switch-records.c viewer/record/perf/switch-records.h \
	viewer/record/perf/task-ids.c viewer/record/perf/task-ids.h \
	viewer/record/perf/tracepoints.c viewer/record/perf/tracepoints.h \
	viewer/record/procfs/estimator.c viewer/record/procfs/estimator.h \
	viewer/record/procfs/lock-owners.c viewer/record/procfs/lock-owners.h \
	viewer/record/procfs/nested-threads.c viewer/record/procfs/nested-threads.h \
	viewer/record/procfs/proc.c viewer/record/procfs/proc.h \
	viewer/record/procfs/proc-poller.c viewer/record/procfs/proc-poller.h \
	viewer/record/procfs/proc-sampler.c viewer/record/procfs/proc-sampler.h \
	viewer/record/procfs/restricted.c viewer/record/procfs/restricted.h \
	viewer/record/procfs/thread-table.c viewer/record/procfs/thread-table.h \
	viewer/record/program/caller.c viewer/record/program/caller.h \
	viewer/record/program/process-tally.c viewer/record/program/process-tally.h \
	viewer/record/program/program.c viewer/record/program/program.h \
	viewer/record/program/target.c viewer/record/program/target.h \
	viewer/record/stacks/address-space.c viewer/record/stacks/address-space.h \
	viewer/record/stacks/binaries.c viewer/record/stacks/binaries.h \
	viewer/record/stacks/catalog.c viewer/record/stacks/catalog.h \
	viewer/record/stacks/maps.c viewer/record/stacks/maps.h \
	viewer/record/stacks/sampler.c viewer/record/stacks/sampler.h \
	viewer/record/stacks/symbol-queue.c viewer/record/stacks/symbol-queue.h \
	viewer/record/stacks/symbolizer.c viewer/record/stacks/symbolizer.h \
	viewer/record/stacks/system-call.c viewer/record/stacks/system-call.h \
	viewer/record/stacks/unwind/cfi.c viewer/record/stacks/unwind/cfi.h \
	viewer/record/stacks/unwind/missing-registers.c \
	viewer/record/stacks/unwind/missing-registers.h \
	viewer/record/stacks/unwind/unwind.c viewer/record/stacks/unwind/unwind.h
