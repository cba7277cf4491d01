#include "runtime-setup.h"

#include <stdlib.h>
#include <string.h>

#include "viewer/format/directory.h"

/* Older JVMs lack some of these, and the first lets them start all the same. */
#define JAVA_OPTIONS                                                                               \
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "   \
    "-XX:+DumpPerfMapAtExit"

/* The map is written at the exit, so an address must not have been another method's before. */
#define JAVA_KEEPS_CODE " -XX:-MethodFlushing"

/* Unlike --perf-basic-prof, it leaves no log in the program's directory. */
#define NODE_MAP "--perf-basic-prof-only-functions"

static const struct {
    const char *name, *variable;
    const char *const *requests; /* parts of the options with which a user asks for a map */
} runtimes[RUNTIMES] = {
    [RUNTIME_JAVA] = {"Java", "JAVA_TOOL_OPTIONS", (const char *const[]){"PerfMap", NULL}},
    [RUNTIME_NODE] = {"Node", "NODE_OPTIONS", (const char *const[]){"--perf-", "--perf_", NULL}},
    [RUNTIME_PYTHON] = {"Python", "PYTHONPERFSUPPORT",
                        (const char *const[]){"-Xperf", "-X perf", NULL}},
};

static gboolean asks_for_map(Runtime runtime, const char *options)
{
    for (const char *const *request = runtimes[runtime].requests; options && *request; request++)
        if (strstr(options, *request))
            return TRUE;
    return FALSE;
}

static gboolean node_starts_with(const char *node, const char *options)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "NODE_OPTIONS", options, TRUE);
    int status;
    return g_spawn_sync(NULL, (char *[]){(char *)node, "--version", NULL}, environment,
                        G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                        NULL, &status, NULL) &&
           status == 0;
}

/* Node refuses to start with an option that it lacks, so the one that is likely to run is asked. */
static const char *choose_node_options(const char *program)
{
    static const char *const choices[] = {NODE_MAP " --interpreted-frames-native-stack", NODE_MAP};
    g_autofree char *node =
        g_find_program_in_path(runtime_of_binary(program) == RUNTIME_NODE ? program : "node");
    for (gsize i = 0; node && i < G_N_ELEMENTS(choices); i++)
        if (node_starts_with(node, choices[i]))
            return choices[i];
    return node ? NULL : NODE_MAP;
}

GStrv runtime_setup_extend(RuntimeSetup *setup, GStrv environment, char *const *command,
                           gboolean has_no_end)
{
    gboolean has_python_setting =
        g_environ_getenv(environment, runtimes[RUNTIME_PYTHON].variable) ||
        g_environ_getenv(environment, "PYTHON_PERF_JIT_SUPPORT");
    setup->options[RUNTIME_JAVA] = has_no_end ? JAVA_OPTIONS : JAVA_OPTIONS JAVA_KEEPS_CODE;
    setup->options[RUNTIME_NODE] = choose_node_options(command[0]);
    setup->options[RUNTIME_PYTHON] = has_python_setting ? NULL : "1";
    for (Runtime runtime = RUNTIME_JAVA; runtime < RUNTIMES; runtime++) {
        const char *own = g_environ_getenv(environment, runtimes[runtime].variable);
        if (!setup->options[runtime])
            continue;
        setup->is_ours[runtime] = !asks_for_map(runtime, own);
        g_autofree char *both = g_strjoin(" ", setup->options[runtime], own, NULL);
        environment = g_environ_setenv(environment, runtimes[runtime].variable, both, TRUE);
    }
    if (runtime_of_binary(command[0]) != RUNTIME_PYTHON)
        runtime_setup_tell(setup, command[0], FALSE);
    return environment;
}

/* The minor version in a name such as "libpython3.12.so", or -1. */
static int find_python_version(const char *binary)
{
    const char *version = strstr(path_last_part(binary), "python3.");
    return version && g_ascii_isdigit(version[strlen("python3.")])
               ? (int)strtol(version + strlen("python3."), NULL, 10)
               : -1;
}

void runtime_setup_tell(RuntimeSetup *setup, const char *binary, gboolean has_map)
{
    enum { FIRST_PYTHON_WITH_MAP = 12 };
    Runtime runtime = runtime_of_binary(binary);
    int version = runtime == RUNTIME_PYTHON ? find_python_version(binary) : G_MAXINT;
    if (!runtime || version < 0 || setup->was_told[runtime] || !setup->say)
        return;
    setup->was_told[runtime] = TRUE;
    g_autofree char *text =
        setup->options[runtime] && version >= FIRST_PYTHON_WITH_MAP
            ? g_strdup_printf("so that %s names its functions, %s has \"%s\" added. "
                              "--no-runtime-setup leaves it as it is.",
                              runtimes[runtime].name, runtimes[runtime].variable,
                              setup->options[runtime])
        : has_map ? NULL
                  : g_strdup_printf("%s's own functions may lack names. %s", runtimes[runtime].name,
                                    runtime_remedy(runtime));
    if (text)
        setup->say(text);
}

gboolean runtime_setup_caused_map(const RuntimeSetup *setup, Runtime runtime,
                                  char *const *arguments)
{
    g_autofree char *options = g_strjoinv(" ", (char **)arguments);
    return setup->is_ours[runtime] && !asks_for_map(runtime, options);
}
