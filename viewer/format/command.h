/* A process's command, as texts. The caller frees them. */
#pragma once

#include <glib.h>

enum { COMMAND_MOST_BYTES = 4000 };

/* As it could be typed in a shell. */
char *command_quote(char *const *words);

/* The same within COMMAND_MOST_BYTES. One that is cut ends in an ellipsis. */
char *command_quote_start(char *const *words);

/*
 * The program and the files that it works on, without their directories. Any other argument may
 * hold a secret. An argument is a file by its ending, or if it is one from `directory`, which is a
 * descriptor or -1.
 */
GStrv command_shorten(char *const *words, int directory);
