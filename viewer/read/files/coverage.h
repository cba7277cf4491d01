/*
 * The time for which a CPU's scheduler stream has no packets. babeltrace2 tells only of losses
 * between two packets of a stream. The rest is found in the files before it runs: a ring that has
 * overwritten more on one CPU than on another, a file that is cut or missing, and the time between
 * two snapshots. Each such hole is given to the merge as a loss when the events reach it.
 */
#pragma once

#include "packets.h"
#include "viewer/read/event.h"

typedef struct Coverage Coverage;

Coverage *coverage_new(void);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* For a file of another tool's kernel trace. The files of one trace have the same `trace`. */
void coverage_add_file(Coverage *coverage, const PacketRange *range, guint trace, gboolean is_cut);

/* For cvviz's own trace, in which a quiet CPU has no packets either. The CPU may be -1, for all. */
void coverage_add_hole(Coverage *coverage, int cpu, gint64 from, gint64 until);

/* Call it before each reading of the traces. */
void coverage_rewind(Coverage *coverage);

/* The stream class that gives the switches. Only the first call counts. */
void coverage_choose_channel(Coverage *coverage, guint64 channel);

/*
 * Notes that a thread was woken to run on this CPU. The CPU was then online, so if it has no
 * stream, its events are missing.
 */
void coverage_note_target(Coverage *coverage, gint64 cpu, gint64 time);

/* Gives a loss that has to come before `next`, or returns FALSE. */
gboolean coverage_take_loss(Coverage *coverage, const Event *next, Event *loss);

/*
 * Call it after the last event. Returns a warning about the holes in another tool's trace, or NULL.
 */
char *coverage_describe(const Coverage *coverage);
