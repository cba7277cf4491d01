/*
 * record/program: the recorded program and its descendants, launched or attached to.
 *
 * program.c launches it, reaps it and passes on the signals that reach the recorder. target.c finds
 * the process that --pid names, commands.c records what each process runs, and caller.c gives up
 * the rights that sudo gave.
 *
 * - A launched program runs as the user, with the signal mask and the limits that the recorder had.
 * - An attached program is never signalled.
 */
#pragma once

#include <glib.h>

typedef struct Program Program;

/*
 * From here to program_free(), Ctrl-C and its kin are read and no longer fatal. The program will
 * get the signal mask and the limits that we had before.
 */
Program *program_new(GError **error);
void program_free(Program *program);

/*
 * The descendants that we have by now, inherited ones too, are never taken for the program's.
 * Returns their gint32 ids, and ours.
 */
GArray *program_prepare(Program *program);

gboolean program_launch(Program *program, char **command, char **environment, GError **error);

/* In place of a launch. For 0, the program is every process but ours. */
gboolean program_attach(Program *program, GPid pid, GError **error);
gboolean program_is_launched(const Program *program);

GPid program_pid(const Program *program);

/* Readable when program_update() has something to do. */
int program_fd(const Program *program);

/* Reaps children, and passes on the signals that only we received. */
void program_update(Program *program);

/* The first signal that asked us to stop, or 0. */
int program_interruption(const Program *program);

/* As a shell gives it, or -1 while the launched process runs, and for any other. */
int program_exit_status(const Program *program);

/* Whether the process runs, or any descendant of a launched one. */
gboolean program_is_alive(const Program *program);

/* Their gint32 ids. */
GArray *program_list_processes(const Program *program);

/* Those that run, counted and named for a warning, which the caller frees. NULL for none. */
char *program_describe_processes(const Program *program);

/* Sends all of a launched program SIGTERM, and SIGKILL if they last 2 s more. */
void program_terminate(Program *program);
