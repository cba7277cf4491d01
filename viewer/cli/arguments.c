#include "arguments.h"

#include <string.h>

#include "viewer/format/error.h"

gboolean arguments_parse(GOptionContext *context, int *argc, char ***argv, int most, GError **error)
{
    g_autoptr(GError) mistake = NULL;
    if (!g_option_context_parse(context, argc, argv, &mistake))
        return fail_usage(error, "%s. See %s --help.", mistake->message, g_get_prgname());
    /* GLib keeps the separator when something after it looks like an option. */
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        memmove(*argv + 1, *argv + 2, (*argc - 2) * sizeof **argv);
        (*argv)[--*argc] = NULL;
    }
    if (*argc - 1 > most)
        return fail_usage(error, "unexpected argument \"%s\". See %s --help.", (*argv)[most + 1],
                          g_get_prgname());
    return TRUE;
}
