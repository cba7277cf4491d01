#include "output.h"

#include "viewer/format/error.h"

OutputFormat output_find_format(const char *name, GError **error)
{
    static const struct {
        const char *name;
        OutputFormat write;
    } formats[] = {{"text", output_text}, {"csv", output_csv}, {"json", output_json}};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return formats[i].write;
    fail_usage(error, "--format expects text, csv or json, not \"%s\"", name);
    return NULL;
}

gboolean output_wants_row(FILE *out, const Document *document, gsize row)
{
    return row < document->table->row_count && !ferror(out) &&
           !(document->selection && selection_is_cancelled(document->selection));
}

GPtrArray *output_warnings(const Document *document)
{
    GPtrArray *warnings = g_ptr_array_new();
    if (document->selection)
        g_ptr_array_extend(warnings, document->selection->warnings, NULL, NULL);
    if (document->table->caveat)
        g_ptr_array_add(warnings, (void *)document->table->caveat);
    return warnings;
}

static gboolean reorders_text(gunichar character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *output_escape(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *escaped = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\n' || character == '\t')
            g_string_append(escaped, character == '\n' ? "\\n" : "\\t");
        else if (g_unichar_iscntrl(character) || reorders_text(character))
            g_string_append_printf(escaped, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(escaped, character);
    }
    return g_string_free(escaped, FALSE);
}
