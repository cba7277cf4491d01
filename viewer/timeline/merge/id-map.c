#include "id-map.h"

enum { FIRST_SIZE = 1024 };

void id_map_init(IdMap *map)
{
    *map = (IdMap){g_new0(IdSlot, FIRST_SIZE), FIRST_SIZE - 1, 0};
}

void id_map_clear(IdMap *map)
{
    g_free(map->slots);
}

G_GNUC_NO_INLINE static void grow(IdMap *map)
{
    g_autofree IdSlot *old = map->slots;
    gsize size = map->mask + 1;
    map->slots = g_new0(IdSlot, 2 * size);
    map->mask = 2 * size - 1;
    for (gsize i = 0; i < size; i++)
        if (old[i].value)
            *id_map_probe(map, old[i].id) = old[i];
}

void *id_map_set(IdMap *map, gint64 id, void *value)
{
    IdSlot *slot = id_map_probe(map, id);
    void *earlier = slot->value;
    map->count += !earlier;
    *slot = (IdSlot){id, value};
    if (map->count > map->mask / 2)
        grow(map);
    return earlier;
}

/* Each later entry whose probe passes the hole moves into it, so no probe ends too early. */
void id_map_remove(IdMap *map, gint64 id)
{
    IdSlot *slots = map->slots;
    gsize hole = id_map_probe(map, id) - slots;
    if (!slots[hole].value)
        return;
    for (gsize at = (hole + 1) & map->mask; slots[at].value; at = (at + 1) & map->mask) {
        if (((at - id_map_home(map, slots[at].id)) & map->mask) >= ((at - hole) & map->mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].value = NULL;
    map->count--;
}

GList *id_map_list(const IdMap *map)
{
    GList *values = NULL;
    for (gsize i = 0; i <= map->mask; i++)
        if (map->slots[i].value)
            values = g_list_prepend(values, map->slots[i].value);
    return values;
}
