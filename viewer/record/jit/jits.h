/*
 * record/jit: names the code that a program makes while it runs.
 *
 * A runtime lists that code in a perf map or a jitdump file (map-files.c), and runtime-setup.c has
 * Java, Node and Python write one. jit-process.c finds each process's files, code-table.c keeps
 * their entries by address and time, and jit-names.c takes the names apart. jits.c, declared here,
 * gives the catalog one location for each function.
 *
 * - A file is read only if the process's user owns it, and it is no older than the process.
 * - An address whose name has not been written yet gets its name later, as Java's do at its exit.
 * - An address that may have been either of two functions at that time gets no name.
 */
#pragma once

#include "runtime-setup.h"
#include "viewer/record/stacks/catalog.h"

/* It borrows `catalog`. */
Jits *jits_new(Catalog *catalog);

/* Removes the maps that the set-up has caused. */
void jits_free(Jits *jits);

RuntimeSetup *jits_setup(Jits *jits);

/* What the program's processes do, in order. A process runs or has mapped the file at `path`. */
void jits_note_fork(Jits *jits, gint32 parent, gint32 child, gint64 time);
void jits_note_exec(Jits *jits, gint32 pid, gint64 time);
void jits_note_file(Jits *jits, gint32 pid, const char *path, guint64 from, guint64 to);

/* The location for an address in code without a file. */
guint32 jits_locate(Jits *jits, gint32 pid, guint64 address, gint64 time);

/* Names what has got a name, and closes the processes that ended before `drained`. */
void jits_advance(Jits *jits, gint64 drained);

/* Names all that can be named, and forgets every location. It comes before the catalog's end or
 * cut. */
void jits_settle(Jits *jits);
