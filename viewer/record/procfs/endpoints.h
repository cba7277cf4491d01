/* The program's pipes and sockets: who has their other ends, and whether clients can reach it. */
#pragma once

#include "viewer/record/ctf/ctf-writer.h"
#include "viewer/record/program/program.h"

typedef struct Endpoints Endpoints;

/* It borrows its arguments. */
Endpoints *endpoints_new(const Program *program, CtfStream *stream);
void endpoints_free(Endpoints *endpoints);

/*
 * A thread of `pid` was seen to wait for the descriptor of this name. Once that has happened a few
 * times, it looks for the other end among the program's processes, and writes it.
 */
void endpoints_note_wait(Endpoints *endpoints, gint32 pid, const char *name);

/* For a new chunk, which must say it all again. */
void endpoints_renew(Endpoints *endpoints);

/* For each process that may be read: how many of its sockets have an address. */
void endpoints_write_sockets(const Program *program, CtfStream *stream);
