/*
 * Writes the command and the parent of each of the program's processes. Only /proc has the
 * arguments, so a process that ends within about 2 ms of its exec has no command.
 */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/jit/jits.h"

typedef struct Commands Commands;

/* It borrows its arguments. */
Commands *commands_new(CtfStream *stream, Jits *jits);
void commands_free(Commands *commands);

/* The next commands_advance() reads it. */
void commands_note_exec(Commands *commands, gint32 pid, gint64 time);
void commands_advance(Commands *commands);

/* For a process that /proc shows. */
void commands_note_process(Commands *commands, gint32 pid);

/* Whether processes have been starting, so that the next should be noticed without delay. */
gboolean commands_are_expected(const Commands *commands, gint64 now);
