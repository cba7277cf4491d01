/*
 * record/lttng/apps: the recorder's side of the two files that it shares with the traced processes,
 * which LTTng calls applications: the registry, and the pool of --batch (batches.h). The processes
 * can write to both, so the recorder checks what it reads there.
 *
 * The registry counts and names the program's processes that have libcvmarkers and are not
 * recorded. A launched process that has loaded the module reports its own failure. One that has
 * lost our environment cannot, so a process that maps the library is a suspect until its first
 * report comes. Mappings come from perf events, from /proc when a wait is sampled, and from /proc
 * at the end. An attached process never reports: it is recorded if it has mapped the session's
 * buffers.
 *
 * Every function but the first does nothing with NULL.
 */
#pragma once

#include "viewer/record/program/program.h"
#include "viewer/record/stacks/mappings.h"

typedef struct Registry Registry;

/* `home` is supervisor_home(), and its daemon is ready. `program` is borrowed. */
Registry *registry_new(const Program *program, const char *home, GError **error);
void registry_free(Registry *registry);

/* Takes the environment of a program that is about to be launched, and returns it. */
GStrv registry_extend_environment(const Registry *registry, GStrv environment);

/* The directory that the launched program is told of, or NULL. */
const char *registry_directory(const Registry *registry);

/* The program's events, in their order. `mappings` are all of the process's, or NULL for a child
 * that is not the program's. */
void registry_note_mapping(Registry *registry, gint32 pid, const Mapping *added,
                           Mappings *mappings);
void registry_note_fork(Registry *registry, gint32 parent, gint32 child, Mappings *mappings);
void registry_note_exec(Registry *registry, gint32 pid);

/* For a live process whose events may not be seen, with the mappings that /proc shows. */
void registry_note_process(Registry *registry, gint32 pid, Mappings *mappings);

/* Call it often. All events up to `drained` have been noted. */
void registry_update(Registry *registry, gint64 drained);

/* Call it as often. Whether a marked process has started that LTTng's session does not know yet. */
gboolean registry_take_latecomer(Registry *registry);

/* Adds a sentence for each cause, with all the processes since the recording began. */
void registry_add_warnings(Registry *registry, GPtrArray *warnings);

/* The same, for the last time. It must come before the session stops. */
void registry_finish(Registry *registry, GPtrArray *warnings);
