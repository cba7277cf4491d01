#include "version.h"

#include <lttng/ust-version.h>

#include "viewer/format/error.h"
#include "viewer/format/tsdl.h"

gboolean lttng_version_is_known(LttngVersion version)
{
    return version.major == 2 && version.minor >= 13 && version.minor <= 15;
}

/* The pattern has a group for each of the two numbers. */
static LttngVersion find_version(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    if (!g_regex_match(regex, text, 0, &found))
        return (LttngVersion){0};
    g_auto(GStrv) parts = g_match_info_fetch_all(found);
    return (LttngVersion){(guint)g_ascii_strtoull(parts[1], NULL, 10),
                          (guint)g_ascii_strtoull(parts[2], NULL, 10)};
}

static guint read_environment_number(const char *text, const char *name)
{
    g_autofree char *value = tsdl_read_value(text, "env", name);
    return value ? (guint)g_ascii_strtoull(value, NULL, 10) : 0;
}

LttngVersion lttng_version_in_metadata(const char *text)
{
    /* CTF 2's metadata is JSON, and the recorder reads nothing else of it. */
    if (*text == CTF_2_SEPARATOR)
        return find_version("tracer_major\\W+(\\d+)\\W+tracer_minor\\W+(\\d+)", text);
    return (LttngVersion){read_environment_number(text, "tracer_major"),
                          read_environment_number(text, "tracer_minor")};
}

char *lttng_version_check_daemon(const char *path, GError **error)
{
    const char *argv[] = {path, "--version", NULL};
    g_autofree char *said = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &said,
                      NULL, NULL, error))
        return NULL;
    LttngVersion version = find_version("(\\d+)\\.(\\d+)", said);
    if (!version.major)
        fail(error, "%s does not tell its version", path);
    else if (!lttng_version_is_known(version))
        fail(error,
             "%s is of LTTng %u.%u, and cvviz knows " LTTNG_KNOWN_VERSIONS
             ". Rings, and the markers of a killed program, may be incomplete",
             path, version.major, version.minor);
    else if (version.minor != LTTNG_UST_MINOR_VERSION)
        fail(error, "%s is of LTTng %u.%u, but cvviz was built for %d.%d", path, version.major,
             version.minor, LTTNG_UST_MAJOR_VERSION, LTTNG_UST_MINOR_VERSION);
    else
        return g_strdup_printf("%s, of LTTng %u.%u", path, version.major, version.minor);
    return NULL;
}
