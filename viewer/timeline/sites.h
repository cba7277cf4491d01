/* The part of the merge that turns a trace's wait sites into states, APIs and named objects. */
#pragma once

#include "stacks.h"

/* Outputs may read the first two members. Index 0 of each is "none". */
typedef struct {
    GArray *sites, *objects;

    Stacks *stacks;
    GArray *site_definitions, *object_definitions;
    GHashTable *object_numbers;
} Sites;

void sites_init(Sites *sites, Stacks *stacks);
void sites_clear(Sites *sites);

/* Takes an object, an object's name or a site. */
void sites_define(Sites *sites, EventType type, const DefinitionEvent *event);

/* The number in Sites.sites for a site of the trace. */
guint32 sites_resolve(Sites *sites, gint64 id);

/* The path of an object of the trace, or 0 if it is no file or has no name. */
Text sites_file_name(Sites *sites, gint64 object);

static inline const WaitSite *sites_get(const Sites *sites, guint32 number)
{
    return &g_array_index(sites->sites, WaitSite, number);
}

static inline const WaitObject *sites_object(const Sites *sites, guint32 site)
{
    return &g_array_index(sites->objects, WaitObject, sites_get(sites, site)->object);
}
