#include "places.h"

#include <string.h>

#include "viewer/format/directory.h"
#include "viewer/symbols/short-names.h"

typedef struct {
    gint64 location;
    gboolean is_caller;
} Place;

struct Places {
    Stacks *stacks;
    GHashTable *by_label;
    GHashTable *spelled; /* Text by Text */
};

Places *places_new(Stacks *stacks)
{
    Places places = {stacks, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     g_hash_table_new(NULL, NULL)};
    return g_memdup2(&places, sizeof places);
}

void places_free(Places *places)
{
    if (!places)
        return;
    g_hash_table_unref(places->by_label);
    g_hash_table_unref(places->spelled);
    g_free(places);
}

void places_define(Places *places, const DefinitionEvent *event)
{
    Place place = {event->location, event->flag != 0};
    g_hash_table_insert(places->by_label, g_strdup(event->name), g_memdup2(&place, sizeof place));
}

/* The line tells a function's regions apart, so a body goes by the name of that function. */
static char *name_function(const char *function)
{
    g_autoptr(GPtrArray) full = g_ptr_array_new();
    g_ptr_array_add(full, (char *)function);
    g_autoptr(GPtrArray) brief = short_names_make(full);
    const char *name = brief->pdata[0], *body = strstr(name, "::{omp");
    return g_strndup(name, body ? (gsize)(body - name) : strlen(name));
}

static char *describe(const Places *places, const Place *place)
{
    const StringPool *strings = places->stacks->strings;
    Frame frame = stacks_describe_location(places->stacks, place->location);
    if (!frame.function)
        return NULL;
    g_autofree char *function = name_function(string_pool_get(strings, frame.function));
    const char *via = place->is_caller ? "via " : "";
    return frame.file && frame.line
               ? g_strdup_printf("%s%s (%s:%u)", via, function,
                                 path_last_part(string_pool_get(strings, frame.file)), frame.line)
               : g_strconcat(via, function, NULL);
}

Text places_spell_out(Places *places, Text text)
{
    Text known = GPOINTER_TO_UINT(g_hash_table_lookup(places->spelled, GUINT_TO_POINTER(text)));
    if (known)
        return known;
    const char *words = string_pool_get(places->stacks->strings, text), *label = words;
    const Place *place = NULL;
    while (!place && (label = strchr(label, ' ')))
        place = g_hash_table_lookup(places->by_label, ++label);
    g_autofree char *name = place ? describe(places, place) : NULL;
    if (!name)
        return text;
    g_autofree char *whole = g_strdup_printf("%.*s%s", (int)(label - words), words, name);
    known = string_pool_add(places->stacks->strings, whole);
    g_hash_table_insert(places->spelled, GUINT_TO_POINTER(text), GUINT_TO_POINTER(known));
    return known;
}
