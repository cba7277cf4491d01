/* What the threads do, at any capture level, from its sources to kernel/. */
#pragma once

#include "level-choice.h"
#include "viewer/format/manifest.h"

typedef struct Capture Capture;

/*
 * Takes `helper`, and borrows `program` and `writer`. An attached program must be so already.
 * Adds to `warnings` what will be missing.
 */
Capture *capture_open(Helper *helper, const LevelRequest *request, const Program *program,
                      CtfWriter *writer, GPtrArray *warnings, GError **error);
void capture_free(Capture *capture);

void capture_describe(const Capture *capture, Manifest *manifest);

/* The stream for the recorder's own events. */
CtfStream *capture_session(const Capture *capture);

/* After the start. */
Catalog *capture_catalog(const Capture *capture);

/* Appends the descriptors that are readable when capture_advance() is due early. */
void capture_add_poll_fds(const Capture *capture, GArray *fds);

/* Each returns a time, and all between the two is captured or counted as lost. */
gint64 capture_start(Capture *capture);
gint64 capture_stop(Capture *capture);

/*
 * Writes the program's threads as they are now, with their names, states and blocking stacks. A
 * trace that begins with this stands alone.
 */
void capture_dump_state(Capture *capture);

/* Begins a ring's next chunk, with definitions of its own. Stock must be taken next. */
void capture_renew(Capture *capture);

/* For a snapshot, as capture_stop() does for the recording: who holds the awaited locks. */
void capture_write_owners(const Capture *capture, CtfStream *stream);

/* All up to this time has been written. */
gint64 capture_drained(const Capture *capture);

/* Returns the time by which it wants to be called again. */
gint64 capture_advance(Capture *capture);

/* Of the processes that could not be followed in full, so far. capture_finish() adds them too. */
void capture_add_warnings(const Capture *capture, GPtrArray *warnings);

/* After the stop: closes the events, and writes the names of what the stacks hold. */
void capture_finish(Capture *capture, char *const *symbol_path, GPtrArray *warnings);

guint64 capture_lost(const Capture *capture, BufferKind kind);
