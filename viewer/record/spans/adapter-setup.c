#include "adapter-setup.h"

#include <string.h>
#include <unistd.h>

/* The user's own tools come first. A runtime would complain of a module that is missing. */
static GStrv append(GStrv environment, const char *variable, const char *separator,
                    const char *path)
{
    const char *own = g_environ_getenv(environment, variable);
    if (access(path, R_OK) < 0 || strstr(path, separator) || (own && strstr(own, path)))
        return environment;
    g_autofree char *both = own && *own ? g_strconcat(own, separator, path, NULL) : g_strdup(path);
    return g_environ_setenv(environment, variable, both, TRUE);
}

GStrv adapter_setup_extend(GStrv environment, const char *openmp_module, const char *nvtx_module)
{
    /* OMPT has one tool: the first that accepts. libgomp loads all of its own. */
    environment = append(environment, "OMP_TOOL_LIBRARIES", ":", openmp_module);
    environment = append(environment, "ACC_PROFLIB", ";", openmp_module);
    return access(nvtx_module, R_OK) == 0
               ? g_environ_setenv(environment, "NVTX_INJECTION64_PATH", nvtx_module, FALSE)
               : environment;
}
