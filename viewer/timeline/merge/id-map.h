/*
 * Pointers by integer. The merge looks up a thread or a span for nearly every event, and there a
 * GHashTable, with its indirect calls and its division, took more time than all the rest.
 */
#pragma once

#include <glib.h>

typedef struct {
    gint64 id;
    void *value; /* NULL in a free slot */
} IdSlot;

/* Linear probing, at most half full. */
typedef struct {
    IdSlot *slots;
    gsize mask, count;
} IdMap;

void id_map_init(IdMap *map);
void id_map_clear(IdMap *map);

/* `value` must not be NULL. It replaces the id's earlier one, which is returned, or NULL. */
void *id_map_set(IdMap *map, gint64 id, void *value);
void id_map_remove(IdMap *map, gint64 id);

/* The values, in no order. */
GList *id_map_list(const IdMap *map);

static inline gsize id_map_home(const IdMap *map, gint64 id)
{
    guint64 mixed = ((guint64)id ^ (guint64)id >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return mixed >> 32 & map->mask;
}

/* The id's slot, or the free one that it would get. */
static inline IdSlot *id_map_probe(const IdMap *map, gint64 id)
{
    gsize place = id_map_home(map, id);
    while (map->slots[place].value && map->slots[place].id != id)
        place = (place + 1) & map->mask;
    return &map->slots[place];
}

static inline void *id_map_get(const IdMap *map, gint64 id)
{
    return id_map_probe(map, id)->value;
}
