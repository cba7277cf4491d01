#include "jit-names.h"

#include <stdlib.h>
#include <string.h>

#include "viewer/format/directory.h"

/* "py::Parser.parse:/app/parser.py" */
static JitName parse_python(const char *text)
{
    const char *colon = strchr(text, ':');
    return (JitName){g_strndup(text, colon ? (gsize)(colon - text) : strlen(text)),
                     colon ? g_strdup(colon + 1) : NULL, 0, FALSE};
}

/* Takes a line, and perhaps a column, off the end of `file`. */
static int cut_position(char *file)
{
    int line = 0;
    for (int i = 0; i < 2; i++) {
        char *colon = strrchr(file, ':');
        if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
            break;
        line = (int)strtol(colon + 1, NULL, 10);
        *colon = '\0';
    }
    return line;
}

/* "*build /app/main.js:4:20", where the first sign is the compiler's tier. Both may have blanks. */
static JitName parse_javascript(const char *text)
{
    text += strspn(text, "~^+*");
    const char *blank = strstr(text, " /");
    blank = blank ? blank : strrchr(text, ' ');
    if (!blank)
        return (JitName){.function = g_strdup(*text ? text : "(anonymous)")};
    g_autofree char *place = g_strdup(blank + 1);
    JitName name = {.line = cut_position(place)};
    name.file = g_str_has_prefix(place, "file://") ? g_filename_from_uri(place, NULL, NULL)
                                                   : g_strdup(place);
    name.function = blank > text
                        ? g_strndup(text, blank - text)
                        : g_strdup_printf("(anonymous %s:%d)", path_last_part(place), name.line);
    return name;
}

/*
 * "void Bank$$Lambda$1/0x7fca20.run()", where the address differs in each run. The rest is stubs.
 */
static JitName parse_java(const char *text)
{
    const char *parameters = strchr(text, '('), *blank = strchr(text, ' ');
    if (!parameters || !memchr(text, '.', parameters - text))
        return (JitName){.function = g_strdup(text), .is_stub = TRUE};
    char *function = g_strdup(blank && blank < parameters ? blank + 1 : text);
    for (char *address; (address = strstr(function, "/0x"));) {
        const char *rest = address + 3 + strspn(address + 3, "0123456789abcdef");
        memmove(address, rest, strlen(rest) + 1);
    }
    return (JitName){.function = function};
}

JitName jit_name_parse(const char *text, Runtime runtime)
{
    static const char *const javascript[] = {
        "JS:", "LazyCompile:", "Function:", "Eval:", "Script:", "InterpretedFunction:"};
    if (g_str_has_prefix(text, "py::"))
        return parse_python(text + strlen("py::"));
    for (gsize i = 0; i < G_N_ELEMENTS(javascript); i++)
        if (g_str_has_prefix(text, javascript[i]))
            return parse_javascript(text + strlen(javascript[i]));
    return runtime == RUNTIME_JAVA
               ? parse_java(text)
               : (JitName){.function = g_strdup(text), .is_stub = runtime == RUNTIME_NODE};
}

void jit_name_clear(JitName *name)
{
    g_free(name->function);
    g_free(name->file);
}
