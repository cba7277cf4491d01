#include "maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "viewer/record/clock.h"

typedef struct {
    gint32 pid, tid;
    guint64 address, length, offset;
    union {
        struct {
            guint32 major, minor;
            guint64 inode, generation;
        };
        struct {
            guint8 build_id_size, reserved[3], build_id[REGION_BUILD_ID_BYTES];
        };
    };
    guint32 protection, flags;
    char path[];
} MapRecord;

Mapping maps_decode(Catalog *catalog, const Record *record)
{
    const MapRecord *map = record->body;
    CodeRegion region = {.pid = map->pid,
                         .tid = map->pid,
                         .time = record->time,
                         .from = map->address,
                         .to = map->address + map->length,
                         .offset = map->offset,
                         .path = map->path};
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        for (gsize i = 0; i < MIN(map->build_id_size, REGION_BUILD_ID_BYTES); i++)
            g_snprintf(region.build_id + 2 * i, sizeof "ff", "%02x", map->build_id[i]);
    } else {
        region.inode = map->inode;
        region.generation = (guint32)map->generation;
    }
    return mapping_new(catalog, &region);
}

GArray *maps_read(Catalog *catalog, Helper *helper, gint32 pid, gint32 tid)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    CodeRegion region = {.pid = pid, .tid = tid, .time = clock_now()};
    int fd = helper_open(helper, (TaskQuery){TASK_MAPS, .tid = tid});
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        if (!region_parse(&region, line))
            continue;
        Mapping mapping = mapping_new(catalog, &region);
        g_array_append_val(mappings, mapping);
    }
    free(line);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
    return mappings;
}
