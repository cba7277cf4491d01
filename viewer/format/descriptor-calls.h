/* What the recorder and the reader of other tools' traces both know of system calls. */
#pragma once

#include <glib.h>

/* Whether it waits on the descriptor in its first argument. */
gboolean system_call_takes_descriptor(const char *call);
