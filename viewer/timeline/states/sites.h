/* The part of the merge that turns a trace's wait sites into states, APIs and named objects. */
#pragma once

#include "stacks.h"
#include "viewer/timeline/merge/tasks.h"

/* Outputs may read the first two members. Index 0 of each is "none". */
typedef struct {
    GArray *sites, *objects;

    Stacks *stacks;
    const Tasks *tasks; /* the merge sets it */
    GArray *site_definitions, *object_definitions;
    GHashTable *object_numbers;
    GHashTable *open_joins; /* the numbers of those sites */
    GHashTable *derived;    /* the numbers of sites that the trace does not define, by content */
} Sites;

void sites_init(Sites *sites, Stacks *stacks);
void sites_clear(Sites *sites);

/* Takes an object, an object's name or a site. */
void sites_define(Sites *sites, EventType type, const DefinitionEvent *event);

/* Notes the processes at the ends of a pipe or a socket. */
void sites_connect(Sites *sites, const EndpointEvent *event);

/* The number in Sites.sites for a site of the trace. */
guint32 sites_resolve(Sites *sites, gint64 id);

/* The site of a stop that only the scheduler's event tells of. `call` is one of stops.h. */
guint32 sites_add_stop(Sites *sites, const char *call, guint32 stack);

gboolean sites_is_stop(const Sites *sites, guint32 number);

/* Whether it is a join that does not say for which thread. */
gboolean sites_is_open_join(const Sites *sites, guint32 number);

/* The same site, for this thread. */
guint32 sites_complete_join(Sites *sites, guint32 number, gint32 tid);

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
