#include "parts.h"

#include <glib.h>
#include <string.h>

#include "adapters/adapters.h"
#include "libcvmarkers/module.h"

static const struct {
    const char *name, *built, *installed;
} parts[] = {
    [PART_PLUGIN] = {"babeltrace-plugin-cvmarkers.so", "plugin/.libs", PLUGINDIR},
    [PART_HELPER] = {"cvviz-privileged", ".", PKGLIBEXECDIR},
    [PART_MODULE] = {CV_MODULE_FILE, "../libcvmarkers/.libs", PKGLIBDIR},
    [PART_OPENMP] = {OPENMP_MODULE_FILE, "../adapters/.libs", PKGLIBDIR},
    [PART_NVTX] = {NVTX_MODULE_FILE, "../adapters/.libs", PKGLIBDIR},
};

/* The way from BINDIR to `directory`. */
static char *relative_to_bindir(const char *directory)
{
    GString *way = g_string_new(NULL);
    g_autofree char *base = g_canonicalize_filename(BINDIR, "/");
    g_autofree char *target = g_canonicalize_filename(directory, "/");
    while (*base && !(g_str_has_prefix(target, base) && strchr("/", target[strlen(base)]))) {
        *strrchr(base, '/') = '\0';
        g_string_append(way, "/..");
    }
    g_string_append(way, target + strlen(base));
    return g_string_free(way, FALSE);
}

char *parts_find(Part part)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(self ? self : BINDIR "/cvviz");
    g_autofree char *installed = relative_to_bindir(parts[part].installed);
    const char *places[] = {installed, parts[part].built};
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(here, places[i], parts[part].name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    return g_build_filename(parts[part].installed, parts[part].name, NULL);
}
