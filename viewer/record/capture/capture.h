/*
 * record/capture: records what the threads do into kernel/, at the best level that works here.
 *
 * A source is one way of learning that, behind the operations of source.h. capture.c has the table
 * of sources, best first, and level-choice.c takes the first that opens. Nothing else branches on
 * the level. To add a source, write source-NAME.c and add its row.
 *
 * The capture owns what all sources share: the catalog of stacks, the polling of /proc, the state
 * dump that makes a trace stand alone, and the lock owners at the end. Every event between the
 * start and the stop is written or counted as lost. All runs on the recorder's thread, and
 * capture_advance() returns within milliseconds, so that the kernel's buffers do not overflow.
 */
#pragma once

#include "source.h"
#include "viewer/format/manifest.h"

typedef struct Capture Capture;

/*
 * Takes `helper`, and borrows `program` and `writer`. program_attach() must have been called if
 * there is no launch. Adds to `warnings` what will be missing.
 */
Capture *capture_open(Helper *helper, const LevelRequest *request, const Program *program,
                      CtfWriter *writer, GPtrArray *warnings, GError **error);
void capture_free(Capture *capture);

void capture_describe(const Capture *capture, Manifest *manifest);

/* The stream for the recorder's own events. */
CtfStream *capture_session(const Capture *capture);

/* NULL before capture_start(). */
Catalog *capture_catalog(const Capture *capture);

/* Appends the descriptors that are readable when capture_advance() is due early. */
void capture_add_poll_fds(const Capture *capture, GArray *fds);

/* Each returns a time. Every event between the two is captured or counted as lost. */
gint64 capture_start(Capture *capture);
gint64 capture_stop(Capture *capture);

/*
 * Writes a state dump: the program's threads as they are now, with their names, states and blocking
 * stacks. A trace that begins with one needs no earlier event.
 */
void capture_dump_state(Capture *capture);

/* Begins a ring's next chunk, with definitions of its own. A state dump must follow. */
void capture_renew(Capture *capture);

/*
 * Writes who owns the locks that threads wait for, and who runs on the cores that never switched.
 * This is for a snapshot. capture_stop() does it for the recording.
 */
void capture_write_ending(const Capture *capture, CtfStream *stream);

/* All up to this time has been written. */
gint64 capture_drained(const Capture *capture);

/* Returns the time by which it wants to be called again. */
gint64 capture_advance(Capture *capture);

/* Warns of the processes that the kernel has restricted so far. capture_finish() does so too. */
void capture_add_warnings(const Capture *capture, GPtrArray *warnings);

/* After the stop: closes the events, and writes the names of what the stacks hold. */
void capture_finish(Capture *capture, GPtrArray *warnings);

guint64 capture_lost(const Capture *capture, BufferKind kind);
