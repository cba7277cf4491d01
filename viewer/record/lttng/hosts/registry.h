/*
 * Counts and names the program's processes that have libcvmarkers and are not recorded.
 *
 * A launched process that has loaded the module reports its own failure. One that has lost our
 * environment cannot, so a process that maps the library is a suspect until its first report comes.
 * Mappings come from perf events, from /proc when a wait is sampled, and from /proc at the end.
 * An attached process never reports: it is recorded if it has mapped the session's buffers.
 *
 * Every call but the first does nothing with NULL.
 */
#pragma once

#include "viewer/record/program/program.h"

typedef struct Attendance Attendance;

/* `home` is keeper_home(), and its daemon is ready. `program` is borrowed. */
Attendance *attendance_new(const Program *program, const char *home, GError **error);
void attendance_free(Attendance *attendance);

/* Takes the environment of a program that is about to be launched, and returns it. */
GStrv attendance_extend_environment(const Attendance *attendance, GStrv environment);

/* The program's events, in their order. `mappings` are the process's Mapping, the new one last. */
void attendance_note_mapping(Attendance *attendance, gint32 pid, const GArray *mappings);
void attendance_note_fork(Attendance *attendance, gint32 parent, gint32 child);
void attendance_note_exec(Attendance *attendance, gint32 pid);

/* For a live process whose events may not be seen, with the Mapping that /proc shows. */
void attendance_note_process(Attendance *attendance, gint32 pid, const GArray *mappings);

/* Call it often. All events up to `drained` have been noted. */
void attendance_update(Attendance *attendance, gint64 drained);

/* Adds a sentence for each cause, with all the processes since the recording began. */
void attendance_add_warnings(Attendance *attendance, GPtrArray *warnings);

/* The same, for the last time. It must come before the session stops. */
void attendance_finish(Attendance *attendance, GPtrArray *warnings);
