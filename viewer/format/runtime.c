#include "runtime.h"

#include "directory.h"
#include "pattern.h"

Runtime runtime_of_binary(const char *path)
{
    static const struct {
        const char *pattern;
        Runtime runtime;
    } binaries[] = {{"java", RUNTIME_JAVA},
                    {"libjvm.so", RUNTIME_JAVA},
                    {"node", RUNTIME_NODE},
                    {"nodejs", RUNTIME_NODE},
                    {"libnode.so*", RUNTIME_NODE},
                    {"python", RUNTIME_PYTHON},
                    {"python2*", RUNTIME_PYTHON},
                    {"python3*", RUNTIME_PYTHON},
                    {"libpython*.so*", RUNTIME_PYTHON}};
    for (gsize i = 0; i < G_N_ELEMENTS(binaries); i++)
        if (pattern_matches(binaries[i].pattern, path_last_part(path)))
            return binaries[i].runtime;
    return RUNTIME_NONE;
}

const char *runtime_remedy(Runtime runtime)
{
    static const char *const remedies[RUNTIMES] = {
        [RUNTIME_NONE] = "Have the program write a perf map (/tmp/perf-PID.map) or a jitdump file.",
        [RUNTIME_JAVA] = "Let cvviz launch Java 17 or later, and let it exit. Or start it with "
                         "-XX:+PreserveFramePointer, and run jcmd PID Compiler.perfmap before the "
                         "recording ends.",
        [RUNTIME_NODE] = "Let cvviz launch Node, or start it with --perf-basic-prof-only-functions "
                         "--interpreted-frames-native-stack.",
        [RUNTIME_PYTHON] = "Use Python 3.12 or later, and let cvviz launch it, or start it with "
                           "-X perf."};
    return remedies[runtime];
}
