/* The running process that --pid names. */
#pragma once

#include <glib.h>

/* `wanted` is an id or a name. Returns 0 on failure. */
GPid target_find(const char *wanted, GError **error);

/* Its arguments, or none. The second gives its name for none. */
GStrv target_arguments(GPid pid);
GStrv target_command(GPid pid);

/* Fails unless it runs under our user. */
gboolean target_check_owner(GPid pid, GError **error);
