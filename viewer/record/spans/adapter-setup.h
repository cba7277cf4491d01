/* Has the runtimes of a launched program load our adapters, through their variables for tools. */
#pragma once

#include <glib.h>

/* Takes the environment and returns it. */
GStrv adapter_setup_extend(GStrv environment, const char *openmp_module, const char *nvtx_module);
