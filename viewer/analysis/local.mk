ANALYSIS_FILES = \
	viewer/analysis/absences.c viewer/analysis/absences.h \
	viewer/analysis/anonymity.c viewer/analysis/anonymity.h \
	viewer/analysis/cancellation.c viewer/analysis/cancellation.h \
	viewer/analysis/code-names.c viewer/analysis/code-names.h \
	viewer/analysis/cpu-time.c viewer/analysis/cpu-time.h \
	viewer/analysis/memo.c viewer/analysis/memo.h \
	viewer/analysis/missing-names.c viewer/analysis/missing-names.h \
	viewer/analysis/overhead.c viewer/analysis/overhead.h \
	viewer/analysis/path-walk.c viewer/analysis/path-walk.h \
	viewer/analysis/recording.c viewer/analysis/recording.h \
	viewer/analysis/segment-walk.c viewer/analysis/segment-walk.h \
	viewer/analysis/selection.c viewer/analysis/selection.h \
	viewer/analysis/tracer-stalls.c viewer/analysis/tracer-stalls.h \
	viewer/analysis/unpack.c viewer/analysis/unpack.h \
	viewer/analysis/compare/comparability.c viewer/analysis/compare/comparability.h \
	viewer/analysis/compare/diff.c viewer/analysis/compare/diff.h \
	viewer/analysis/compare/disturbance.c viewer/analysis/compare/disturbance.h \
	viewer/analysis/compare/gate.c viewer/analysis/compare/gate.h \
	viewer/analysis/compare/measures.c viewer/analysis/compare/measures.h \
	viewer/analysis/compare/speedup.c viewer/analysis/compare/speedup.h \
	viewer/analysis/compare/spread.c viewer/analysis/compare/spread.h \
	viewer/analysis/diagnosis/accounts.c \
	viewer/analysis/diagnosis/activity.c viewer/analysis/diagnosis/activity.h \
	viewer/analysis/diagnosis/blame.c viewer/analysis/diagnosis/blame.h \
	viewer/analysis/diagnosis/code.c viewer/analysis/diagnosis/code.h \
	viewer/analysis/diagnosis/code-kinds.c viewer/analysis/diagnosis/code-kinds.h \
	viewer/analysis/diagnosis/diagnosis.c viewer/analysis/diagnosis/diagnosis.h \
	viewer/analysis/diagnosis/exclusive.c viewer/analysis/diagnosis/exclusive.h \
	viewer/analysis/diagnosis/frames.c viewer/analysis/diagnosis/frames.h \
	viewer/analysis/diagnosis/hot-locks.c \
	viewer/analysis/diagnosis/ledger.c viewer/analysis/diagnosis/ledger.h \
	viewer/analysis/diagnosis/pool.c viewer/analysis/diagnosis/pool.h \
	viewer/analysis/diagnosis/stages.c viewer/analysis/diagnosis/stages.h \
	viewer/analysis/diagnosis/strangers.c viewer/analysis/diagnosis/strangers.h \
	viewer/analysis/diagnosis/stuck.c viewer/analysis/diagnosis/stuck.h \
	viewer/analysis/diagnosis/sweep.c viewer/analysis/diagnosis/sweep.h \
	viewer/analysis/diagnosis/thresholds.h \
	viewer/analysis/diagnosis/rules/caveats.c \
	viewer/analysis/diagnosis/rules/contention.c \
	viewer/analysis/diagnosis/rules/crowding.c \
	viewer/analysis/diagnosis/rules/culprit.c viewer/analysis/diagnosis/rules/culprit.h \
	viewer/analysis/diagnosis/rules/finding.c viewer/analysis/diagnosis/rules/finding.h \
	viewer/analysis/diagnosis/rules/hangs.c \
	viewer/analysis/diagnosis/rules/judgement.c viewer/analysis/diagnosis/rules/judgement.h \
	viewer/analysis/diagnosis/rules/phrases.c viewer/analysis/diagnosis/rules/phrases.h \
	viewer/analysis/diagnosis/rules/spinning.c \
	viewer/analysis/diagnosis/rules/stalls.c \
	viewer/analysis/diagnosis/rules/tail-latency.c \
	viewer/analysis/diagnosis/rules/uneven.c \
	viewer/analysis/latency/delays.c viewer/analysis/latency/delays.h \
	viewer/analysis/latency/follow.c viewer/analysis/latency/follow.h \
	viewer/analysis/latency/hand-overs.c viewer/analysis/latency/hand-overs.h \
	viewer/analysis/latency/kinds.c viewer/analysis/latency/kinds.h \
	viewer/analysis/latency/tail.c viewer/analysis/latency/tail.h \
	viewer/analysis/latency/verdict.c viewer/analysis/latency/verdict.h \
	viewer/analysis/reports/cores.c \
	viewer/analysis/reports/counters.c \
	viewer/analysis/reports/critical-path.c \
	viewer/analysis/reports/disk.c \
	viewer/analysis/reports/findings.c \
	viewer/analysis/reports/latency.c viewer/analysis/reports/latency.h \
	viewer/analysis/reports/locks.c \
	viewer/analysis/reports/longest-waits.c \
	viewer/analysis/reports/markers.c \
	viewer/analysis/reports/parallel-stacks.c \
	viewer/analysis/reports/parallel-tasks.c \
	viewer/analysis/reports/preemption.c \
	viewer/analysis/reports/processes.c \
	viewer/analysis/reports/profiles.c \
	viewer/analysis/reports/providers.c \
	viewer/analysis/reports/report-options.c viewer/analysis/reports/report-options.h \
	viewer/analysis/reports/reports.c viewer/analysis/reports/reports.h \
	viewer/analysis/reports/scaling.c \
	viewer/analysis/reports/segments.c \
	viewer/analysis/reports/spans.c \
	viewer/analysis/reports/states.c \
	viewer/analysis/reports/summary.c \
	viewer/analysis/reports/threads.c \
	viewer/analysis/reports/utilization.c \
	viewer/analysis/tables/arrange.c viewer/analysis/tables/arrange.h \
	viewer/analysis/tables/call-tree.c viewer/analysis/tables/call-tree.h \
	viewer/analysis/tables/table.c viewer/analysis/tables/table.h \
	viewer/analysis/tables/tally.c viewer/analysis/tables/tally.h \
	viewer/analysis/waits/holders.c viewer/analysis/waits/holders.h \
	viewer/analysis/waits/lock-table.c viewer/analysis/waits/lock-table.h \
	viewer/analysis/waits/signs.c viewer/analysis/waits/signs.h \
	viewer/analysis/waits/turns.c viewer/analysis/waits/turns.h \
	viewer/analysis/waits/waits.c viewer/analysis/waits/waits.h
