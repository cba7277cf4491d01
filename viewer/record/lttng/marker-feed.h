/*
 * The flow of markers into the current directory or a ring, from start to end. Only the supervisor
 * process (supervisor.h) uses this.
 *
 * It is one LTTng session at a time. A thread that dies inside a marker call blocks its CPU's
 * buffer for the processes that live on, so the session then gives way to a new one.
 */
#pragma once

#include "supervisor-process.h"

typedef struct MarkerFeed MarkerFeed;

/* `output` is the current directory as the daemon reaches it. */
MarkerFeed *marker_feed_start(const SupervisorPlan *plan, const char *output, GError **error);

/* The feed that a killed supervisor has left. It can only be finished and freed. */
MarkerFeed *marker_feed_recover(const SupervisorPlan *plan);

/* Whether any program has got its buffers. */
gboolean marker_feed_has_program(MarkerFeed *feed);

/* Once a program has buffers: fails if this is a ring whose buffers we cannot read. */
gboolean marker_feed_check_ring(const MarkerFeed *feed, GError **error);

/* Call it often. It follows new processes and renews the session. Says if there was an alert. */
gboolean marker_feed_tend(MarkerFeed *feed);

/* Each of these adds a line to `warnings` for each reason why markers may be missing. */
gboolean marker_feed_snapshot(MarkerFeed *feed, const char *directory, SupervisorResult *result,
                              GString *warnings, GError **error);
void marker_feed_finish(MarkerFeed *feed, SupervisorResult *result, GString *warnings);

/* Once the daemon has gone: a program without markers leaves no trace in the current directory. */
void marker_feed_remove_unused(const MarkerFeed *feed);

/* For a daemon that will keep running after the recording. */
void marker_feed_destroy_session(MarkerFeed *feed);
void marker_feed_free(MarkerFeed *feed);
