plugindir = $(libdir)/babeltrace2/plugins

VIEWER_CPPFLAGS = $(AM_CPPFLAGS) $(GLIB_CFLAGS) $(BABELTRACE_CFLAGS) $(LTTNG_CTL_CFLAGS) \
	$(LTTNG_UST_CFLAGS) $(SQLITE_CFLAGS) $(EXPAT_CFLAGS) $(SECCOMP_CFLAGS) \
	$(TRACEEVENT_CFLAGS) $(LIBDW_CFLAGS) $(MICROHTTPD_CFLAGS) -DCVMARKERS_NO_MACROS \
	-DBINDIR='"$(bindir)"' -DPKGLIBDIR='"$(pkglibdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DPLUGINDIR='"$(plugindir)"'

# The stages that both the plugin and cvviz use.
noinst_LTLIBRARIES += viewer/libtimeline.la
viewer_libtimeline_la_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_libtimeline_la_LIBADD = libcvmarkers/libproviders.la $(GLIB_LIBS) $(BABELTRACE_LIBS) \
	$(EXPAT_LIBS) $(LIBDW_LIBS) $(SECCOMP_LIBS) $(SQLITE_LIBS)
viewer_libtimeline_la_SOURCES = \
	viewer/format/descriptor-calls.c viewer/format/descriptor-calls.h \
	viewer/format/directory.c viewer/format/directory.h \
	viewer/format/error.c viewer/format/error.h \
	viewer/format/kernel-trace.c viewer/format/kernel-trace.h \
	viewer/format/manifest.c viewer/format/manifest.h \
	viewer/format/pattern.c viewer/format/pattern.h \
	viewer/format/provider-file.c viewer/format/provider-file.h \
	viewer/format/settings-file.c viewer/format/settings-file.h \
	viewer/format/units.c viewer/format/units.h \
	viewer/symbols/arch.c viewer/symbols/arch.h \
	viewer/symbols/binary.c viewer/symbols/binary.h \
	viewer/symbols/debug-file.c viewer/symbols/debug-file.h \
	viewer/symbols/kernel-chain.c viewer/symbols/kernel-chain.h \
	viewer/symbols/names.c viewer/symbols/names.h \
	viewer/symbols/source-lines.c viewer/symbols/source-lines.h \
	viewer/symbols/symbol-table.c viewer/symbols/symbol-table.h \
	viewer/read/call-stacks.h \
	viewer/read/batch.c viewer/read/batch.h \
	viewer/read/cursor.c viewer/read/cursor.h \
	viewer/read/dialect.c viewer/read/dialect.h \
	viewer/read/direct.c viewer/read/direct.h \
	viewer/read/layout.c viewer/read/layout.h \
	viewer/read/read-ahead.c viewer/read/read-ahead.h \
	viewer/read/stream-file.c viewer/read/stream-file.h \
	viewer/read/trace-files.c viewer/read/trace-files.h \
	viewer/read/tsdl.c viewer/read/tsdl.h \
	viewer/read/event.h \
	viewer/read/graph.c viewer/read/graph.h \
	viewer/read/messages.c viewer/read/messages.h \
	viewer/read/metadata.c viewer/read/metadata.h \
	viewer/read/metadata-json.c viewer/read/metadata-json.h \
	viewer/read/numbered-calls.c viewer/read/numbered-calls.h \
	viewer/read/staging.c viewer/read/staging.h \
	viewer/read/tracer.c viewer/read/tracer.h \
	viewer/read/translator.c viewer/read/translator.h \
	viewer/read/user-events.c viewer/read/user-events.h \
	viewer/timeline/bisect.h \
	viewer/timeline/builder.c viewer/timeline/builder.h \
	viewer/timeline/cache.c viewer/timeline/cache.h \
	viewer/timeline/calls.c viewer/timeline/calls.h \
	viewer/timeline/causes.c viewer/timeline/causes.h \
	viewer/timeline/descriptors.c viewer/timeline/descriptors.h \
	viewer/timeline/columns.c viewer/timeline/columns.h \
	viewer/timeline/disks.c viewer/timeline/disks.h \
	viewer/timeline/frames.c viewer/timeline/frames.h \
	viewer/timeline/gaps.c viewer/timeline/gaps.h \
	viewer/timeline/id-map.c viewer/timeline/id-map.h \
	viewer/timeline/index-file.c viewer/timeline/index-file.h \
	viewer/timeline/load.c viewer/timeline/load.h \
	viewer/timeline/merge.c viewer/timeline/merge.h \
	viewer/timeline/model.c viewer/timeline/model.h \
	viewer/timeline/namespaces.c viewer/timeline/namespaces.h \
	viewer/timeline/plots.c viewer/timeline/plots.h \
	viewer/timeline/reasons.c viewer/timeline/reasons.h \
	viewer/timeline/runs.c viewer/timeline/runs.h \
	viewer/timeline/sites.c viewer/timeline/sites.h \
	viewer/timeline/spans.c viewer/timeline/spans.h \
	viewer/timeline/spill.c viewer/timeline/spill.h \
	viewer/timeline/stacks.c viewer/timeline/stacks.h \
	viewer/timeline/states.c viewer/timeline/states.h \
	viewer/timeline/string-pool.c viewer/timeline/string-pool.h \
	viewer/timeline/symbol-files.c viewer/timeline/symbol-files.h \
	viewer/timeline/tasks.c viewer/timeline/tasks.h \
	viewer/timeline/timeline.c viewer/timeline/timeline.h \
	viewer/timeline/window.c viewer/timeline/window.h \
	viewer/timeline/totals.c viewer/timeline/totals.h \
	viewer/timeline/tracks.c viewer/timeline/tracks.h \
	viewer/timeline/workers.c viewer/timeline/workers.h

plugin_LTLIBRARIES = viewer/plugin/babeltrace-plugin-cvmarkers.la
viewer_plugin_babeltrace_plugin_cvmarkers_la_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_plugin_babeltrace_plugin_cvmarkers_la_LDFLAGS = -module -avoid-version -shared -no-undefined
viewer_plugin_babeltrace_plugin_cvmarkers_la_LIBADD = viewer/libtimeline.la
viewer_plugin_babeltrace_plugin_cvmarkers_la_SOURCES = \
	viewer/plugin/components.h \
	viewer/plugin/events.c viewer/plugin/events.h \
	viewer/plugin/filter.c \
	viewer/plugin/params.c \
	viewer/plugin/plugin.c \
	viewer/plugin/sink.c

# The other stages, which the unit tests link too.
noinst_LIBRARIES = viewer/libcvviz.a
viewer_libcvviz_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_libcvviz_a_SOURCES = \
	viewer/record/allowance.c viewer/record/allowance.h \
	viewer/record/attachment.c viewer/record/attachment.h \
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
	viewer/record/flight.c viewer/record/flight.h viewer/record/flight-options.h \
	viewer/record/event-sizes.c viewer/record/event-sizes.h \
	viewer/record/helper.c viewer/record/helper.h \
	viewer/record/keeper-process.c viewer/record/keeper-process.h \
	viewer/record/keeper.c viewer/record/keeper.h \
	viewer/record/kernel.c viewer/record/kernel.h \
	viewer/record/level-choice.c viewer/record/level-choice.h \
	viewer/record/level.h \
	viewer/record/loan.c viewer/record/loan.h \
	viewer/record/lttng-buffer.c viewer/record/lttng-buffer.h \
	viewer/record/lttng-daemon.c viewer/record/lttng-daemon.h \
	viewer/record/lttng-route.c viewer/record/lttng-route.h \
	viewer/record/lttng-session.c viewer/record/lttng-session.h \
	viewer/record/machine.c viewer/record/machine.h \
	viewer/record/marker-feed.c viewer/record/marker-feed.h \
	viewer/record/own-switches.c viewer/record/own-switches.h \
	viewer/record/owners.c viewer/record/owners.h \
	viewer/record/packet-repair.c viewer/record/packet-repair.h \
	viewer/record/prober.c viewer/record/prober.h \
	viewer/record/trace-append.c viewer/record/trace-append.h \
	viewer/record/privileged/task-files.c viewer/record/privileged/task-files.h \
	viewer/record/proc.c viewer/record/proc.h \
	viewer/record/program.c viewer/record/program.h \
	viewer/record/readiness.c viewer/record/readiness.h \
	viewer/record/recorder.c viewer/record/recorder.h \
	viewer/record/recorder-ring.c viewer/record/recorder-setup.c viewer/record/recorder-state.h \
	viewer/record/ring-set.c viewer/record/ring-set.h \
	viewer/record/ring.c viewer/record/ring.h \
	viewer/record/roster.c viewer/record/roster.h \
	viewer/record/scheduler.c viewer/record/scheduler.h \
	viewer/record/scratch.c viewer/record/scratch.h \
	viewer/record/service.c viewer/record/service.h \
	viewer/record/shared-memory.c viewer/record/shared-memory.h \
	viewer/record/snapshot.c viewer/record/snapshot.h \
	viewer/record/target.c viewer/record/target.h \
	viewer/record/task-ids.c viewer/record/task-ids.h \
	viewer/record/tracepoints.c viewer/record/tracepoints.h \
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
	viewer/record/stacks/unwind.c viewer/record/stacks/unwind.h \
	viewer/analysis/arrange.c viewer/analysis/arrange.h \
	viewer/analysis/batch-advice.c viewer/analysis/batch-advice.h \
	viewer/analysis/call-tree.c viewer/analysis/call-tree.h \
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
	viewer/analysis/diagnosis/waits.c viewer/analysis/diagnosis/waits.h \
	viewer/output/chrome.c \
	viewer/output/csv.c \
	viewer/output/diff-text.c viewer/output/diff-text.h \
	viewer/output/draft.c viewer/output/draft.h \
	viewer/output/export.c viewer/output/export.h \
	viewer/output/folded.c \
	viewer/output/json-writer.c viewer/output/json-writer.h \
	viewer/output/json.c \
	viewer/output/output.c viewer/output/output.h \
	viewer/output/scale-text.c viewer/output/scale-text.h \
	viewer/output/sqlite.c \
	viewer/output/svg-lanes.c viewer/output/svg-lanes.h \
	viewer/output/svg-writer.c viewer/output/svg-writer.h \
	viewer/output/svg.c \
	viewer/output/text.c
VIEWER_LIBS = viewer/libcvviz.a viewer/libtimeline.la $(LTTNG_CTL_LIBS) $(TRACEEVENT_LIBS) \
	$(LIBDW_LIBS) $(SQLITE_LIBS) $(SECCOMP_LIBS)

noinst_LIBRARIES += viewer/libserver.a
viewer_libserver_a_CPPFLAGS = $(VIEWER_CPPFLAGS)
nodist_viewer_libserver_a_SOURCES = viewer/server/page-files.c
viewer_libserver_a_SOURCES = \
	viewer/server/api.c viewer/server/api.h \
	viewer/server/body.c viewer/server/body.h \
	viewer/server/bundle.c viewer/server/bundle.h \
	viewer/server/core-lanes.c \
	viewer/server/describe.c \
	viewer/server/detail.c \
	viewer/server/disk-lanes.c \
	viewer/server/flow-arrows.c \
	viewer/server/lanes.c \
	viewer/server/manual.c \
	viewer/server/offline-data.c viewer/server/offline-data.h \
	viewer/server/opening.c viewer/server/opening.h \
	viewer/server/page-files.h \
	viewer/server/path-lane.c \
	viewer/server/plot-lanes.c \
	viewer/server/query.c viewer/server/query.h \
	viewer/server/request.h \
	viewer/server/server.c viewer/server/server.h \
	viewer/server/shelf.c viewer/server/shelf.h \
	viewer/server/source.c \
	viewer/server/tables.c

bin_PROGRAMS = viewer/cvviz
viewer_cvviz_CPPFLAGS = $(VIEWER_CPPFLAGS)
viewer_cvviz_LDADD = viewer/libserver.a $(VIEWER_LIBS) $(MICROHTTPD_LIBS)
viewer_cvviz_SOURCES = \
	viewer/cli/arguments.c viewer/cli/arguments.h \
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

pkglibexec_PROGRAMS = viewer/cvviz-privileged
viewer_cvviz_privileged_LDADD =
viewer_cvviz_privileged_SOURCES = \
	viewer/record/privileged/channel.c viewer/record/privileged/channel.h \
	viewer/record/privileged/events.c viewer/record/privileged/events.h \
	viewer/record/privileged/main.c \
	viewer/record/privileged/protocol.h \
	viewer/record/privileged/sources.c viewer/record/privileged/sources.h \
	viewer/record/privileged/task-files.c viewer/record/privileged/task-files.h \
	viewer/record/privileged/tracefs.c viewer/record/privileged/tracefs.h

PAGE_FILES = \
	viewer/web/address.js \
	viewer/web/api.js \
	viewer/web/app.js \
	viewer/web/arrangement.js \
	viewer/web/base.css \
	viewer/web/call-tree.js \
	viewer/web/columns.js \
	viewer/web/cores-view.js \
	viewer/web/critical-path.js \
	viewer/web/dom.js \
	viewer/web/draw-axis.js \
	viewer/web/draw-counters.js \
	viewer/web/draw-flows.js \
	viewer/web/draw-markers.js \
	viewer/web/draw-segments.js \
	viewer/web/draw-utilization.js \
	viewer/web/findings.js \
	viewer/web/flame-graph.js \
	viewer/web/folder-view.js \
	viewer/web/format.js \
	viewer/web/frame.js \
	viewer/web/gestures.js \
	viewer/web/glossary.js \
	viewer/web/grid.js \
	viewer/web/header.js \
	viewer/web/help.js \
	viewer/web/icon.svg \
	viewer/web/index.html \
	viewer/web/keys.js \
	viewer/web/lane-actions.js \
	viewer/web/main.js \
	viewer/web/manual.js \
	viewer/web/navigator.js \
	viewer/web/offline-reports.js \
	viewer/web/offline.js \
	viewer/web/pages.css \
	viewer/web/palette.js \
	viewer/web/panel.css viewer/web/panel.js \
	viewer/web/parallel-tabs.js \
	viewer/web/pick.js \
	viewer/web/profile.js \
	viewer/web/providers-tab.js \
	viewer/web/report-tab.js \
	viewer/web/scene.js \
	viewer/web/search.js \
	viewer/web/source.js \
	viewer/web/span-tab.js \
	viewer/web/stack-tabs.js \
	viewer/web/stage.css viewer/web/stage.js \
	viewer/web/summary-view.js \
	viewer/web/table.js \
	viewer/web/theme.js \
	viewer/web/threads-view.js \
	viewer/web/toolbar.js \
	viewer/web/tooltip.js \
	viewer/web/utilization-view.js \
	viewer/web/viewport.js \
	docs/patterns/bottleneck-stage.md \
	docs/patterns/cpu-competition.md \
	docs/patterns/cpu-throttling.md \
	docs/patterns/deadlock.md \
	docs/patterns/hang.md \
	docs/patterns/inefficient-io.md \
	docs/patterns/load-imbalance.md \
	docs/patterns/lock-contention.md \
	docs/patterns/oversubscription.md \
	docs/patterns/paging.md \
	docs/patterns/serial-phase.md \
	docs/patterns/spin-wait.md \
	docs/patterns/too-few-threads.md

viewer/server/page-files.c: $(PAGE_FILES) build-aux/embed-files Makefile
	$(AM_V_GEN)$(MKDIR_P) viewer/server && \
	(cd $(srcdir) && $(SHELL) build-aux/embed-files $(PAGE_FILES)) >$@.tmp && mv $@.tmp $@

CLEANFILES += viewer/server/page-files.c
