/* The launched program and its descendants, and the signals that reach the recorder. */
#pragma once

#include <glib.h>

typedef struct Program Program;

/*
 * From here to program_free(), Ctrl-C and its kin are read and no longer fatal. The program will
 * get the signal mask and the limits that we had before.
 */
Program *program_new(GError **error);
void program_free(Program *program);

/* The descendants that we have by now, inherited ones too, are never taken for the program's. */
void program_prepare(Program *program);

gboolean program_launch(Program *program, char **command, char **environment, GError **error);

GPid program_pid(const Program *program);

/* Readable when program_update() has something to do. */
int program_fd(const Program *program);

/* Reaps children, and passes on the signals that only we received. */
void program_update(Program *program);

/* The first signal that asked us to stop, or 0. */
int program_interruption(const Program *program);

/* As a shell gives it, or -1 while the launched process runs. */
int program_exit_status(const Program *program);

/* Whether the launched process or any of its descendants runs. */
gboolean program_is_alive(const Program *program);

/* Their gint32 ids. */
GArray *program_list_processes(const Program *program);

/* Sends them all SIGTERM, and SIGKILL if they last two more seconds. */
void program_terminate(Program *program);
