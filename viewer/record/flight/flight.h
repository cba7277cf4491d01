/*
 * record/flight: the flight recorder, which keeps only the latest part of a recording (--ring).
 *
 * The kernel's events go to chunks that each stand alone, and chunks.c drops the oldest. LTTng
 * overwrites its own buffers. snapshot.c copies both into an ordinary recording, on another thread,
 * when a user or an alert asks. output-log.c bounds the program's output in the same way.
 *
 * - Disk space and memory are bounded, however long it runs.
 * - A snapshot never stops the recording, and takes nothing out of the ring.
 */
#pragma once

#include "flight-options.h"
#include "snapshot.h"

typedef struct {
    SnapshotSource source;

    /* Cuts the trace and writes a state dump. Returns the time from which the new chunk is whole.
     */
    gint64 (*begin_chunk)(void *recorder);
    void (*say)(const char *text);
} FlightContext;

typedef struct Flight Flight;

/* Fails if an alert's snapshot would have no place. */
gboolean flight_check(const FlightOptions *options, const Destination *destination, GError **error);

/* The first chunk began at `start`. */
Flight *flight_new(const FlightOptions *options, const FlightContext *context, gint64 start);
void flight_free(Flight *flight);

/* Does what is due, without waiting. The kernel's events have been written up to `drained`. */
void flight_advance(Flight *flight, gint64 drained);

/* `directory` is NULL if there is a `failure`. */
typedef void (*SnapshotReply)(int asker, const char *directory, const GPtrArray *warnings,
                              const GError *failure);

/* Snapshots are taken in turn. `wanted` is absolute, or NULL. A reader's copy is not counted. */
void flight_ask_for_snapshot(Flight *flight, const char *wanted, SnapshotReply reply, int asker,
                             gboolean is_counted);

/* Once the capture has stopped, and before the supervisor does: completes all snapshots. */
void flight_complete_snapshots(Flight *flight);

/* Once all has been written: makes an ordinary trace of the chunks, and dates the manifest. */
gboolean flight_finish(Flight *flight, gint64 markers_since, GError **error);

typedef struct {
    gint64 since; /* the ring has the kernel's events from this time */
    int snapshots;
    const char *notice; /* on alerts that got no snapshot, or NULL */
} FlightStatus;

FlightStatus flight_status(const Flight *flight);
