ANALYSIS_FILES = \
	viewer/analysis/anonymity.c viewer/analysis/anonymity.h \
	viewer/analysis/arrange.c viewer/analysis/arrange.h \
	viewer/analysis/batch-advice.c viewer/analysis/batch-advice.h \
	viewer/analysis/call-tree.c viewer/analysis/call-tree.h \
	viewer/analysis/cancellation.c viewer/analysis/cancellation.h \
	viewer/analysis/code-names.c viewer/analysis/code-names.h \
	viewer/analysis/comparability.c viewer/analysis/comparability.h \
	viewer/analysis/cores.c \
	viewer/analysis/counters.c \
	viewer/analysis/cpu-time.c viewer/analysis/cpu-time.h \
	viewer/analysis/critical-path.c \
	viewer/analysis/diff.c viewer/analysis/diff.h \
	viewer/analysis/disk.c \
	viewer/analysis/findings.c \
	viewer/analysis/inflation.c viewer/analysis/inflation.h \
	viewer/analysis/locks.c \
	viewer/analysis/markers.c \
	viewer/analysis/measures.c viewer/analysis/measures.h \
	viewer/analysis/parallel-stacks.c \
	viewer/analysis/parallel-tasks.c \
	viewer/analysis/preemption.c \
	viewer/analysis/processes.c \
	viewer/analysis/profiles.c \
	viewer/analysis/providers.c \
	viewer/analysis/recording.c viewer/analysis/recording.h \
	viewer/analysis/report-options.c viewer/analysis/report-options.h \
	viewer/analysis/reports.c viewer/analysis/reports.h \
	viewer/analysis/scale.c viewer/analysis/scale.h \
	viewer/analysis/scaling.c \
	viewer/analysis/segment-walk.c viewer/analysis/segment-walk.h \
	viewer/analysis/segments.c \
	viewer/analysis/selection.c viewer/analysis/selection.h \
	viewer/analysis/span-times.c \
	viewer/analysis/stack-cells.c viewer/analysis/stack-cells.h \
	viewer/analysis/states.c \
	viewer/analysis/summary.c \
	viewer/analysis/table.c viewer/analysis/table.h \
	viewer/analysis/tally.c viewer/analysis/tally.h \
	viewer/analysis/text-search.c viewer/analysis/text-search.h \
	viewer/analysis/threads.c \
	viewer/analysis/tracer-stalls.c viewer/analysis/tracer-stalls.h \
	viewer/analysis/utilization.c \
	viewer/analysis/diagnosis/accounts.c \
	viewer/analysis/diagnosis/code.c viewer/analysis/diagnosis/code.h \
	viewer/analysis/diagnosis/crew.c viewer/analysis/diagnosis/crew.h \
	viewer/analysis/diagnosis/culprit.c viewer/analysis/diagnosis/culprit.h \
	viewer/analysis/diagnosis/diagnosis.c viewer/analysis/diagnosis/diagnosis.h \
	viewer/analysis/diagnosis/finding.c viewer/analysis/diagnosis/finding.h \
	viewer/analysis/diagnosis/frames.c viewer/analysis/diagnosis/frames.h \
	viewer/analysis/diagnosis/ledger.c viewer/analysis/diagnosis/ledger.h \
	viewer/analysis/diagnosis/phrases.c viewer/analysis/diagnosis/phrases.h \
	viewer/analysis/diagnosis/rule-contention.c \
	viewer/analysis/diagnosis/rule-crowding.c \
	viewer/analysis/diagnosis/rule-stalls.c \
	viewer/analysis/diagnosis/rule-stuck.c \
	viewer/analysis/diagnosis/rule-uneven.c \
	viewer/analysis/diagnosis/stages.c viewer/analysis/diagnosis/stages.h \
	viewer/analysis/diagnosis/stuck.c viewer/analysis/diagnosis/stuck.h \
	viewer/analysis/diagnosis/sweep.c viewer/analysis/diagnosis/sweep.h \
	viewer/analysis/diagnosis/waits.c viewer/analysis/diagnosis/waits.h
