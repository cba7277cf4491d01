#include "process-tally.h"

enum { LONGEST_NAME = 32 };

void process_tally_add(ProcessTally *tally, const char *name, gint32 pid)
{
    if (tally->count++ >= PROCESS_TALLY_NAMES)
        return;
    g_autofree char *cut = g_strndup(name, LONGEST_NAME);
    g_autofree char *valid = g_utf8_make_valid(cut, -1);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    char *entry = tally->names[tally->count - 1];
    if (pid)
        g_snprintf(entry, sizeof *tally->names, "%s %d", valid, pid);
    else
        g_strlcpy(entry, valid, sizeof *tally->names);
}

char *process_tally_describe(const ProcessTally *tally)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT " %s (", tally->count,
                    tally->count == 1 ? "process" : "processes");
    for (guint i = 0; i < MIN(tally->count, PROCESS_TALLY_NAMES); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", tally->names[i]);
    if (tally->count > PROCESS_TALLY_NAMES)
        g_string_append_printf(text, " and %" G_GUINT64_FORMAT " more",
                               tally->count - PROCESS_TALLY_NAMES);
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}
