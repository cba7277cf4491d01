/*
 * Keeps a ring's output.log within a size, as output.log and output.log.1.
 *
 * A process of its own copies a pipe into them. It ends when the last writer has closed the pipe,
 * so a program that outlives a killed recorder can still write. It reads on when the disk is full.
 */
#pragma once

#include <glib.h>

/* Returns the pipe's end for writing, or -1. Each of the two files gets at most `limit` bytes. */
int output_log_start(const char *path, guint64 limit, GError **error);
