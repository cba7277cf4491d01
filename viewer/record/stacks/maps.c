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
                         .offset = map->offset};
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        for (gsize i = 0; i < MIN(map->build_id_size, REGION_BUILD_ID_BYTES); i++)
            g_snprintf(region.build_id + 2 * i, sizeof "ff", "%02x", map->build_id[i]);
    } else {
        region.inode = map->inode;
        region.generation = (guint32)map->generation;
    }
    g_autofree char *path = g_strdup(map->path);
    region_set_path(&region, path);
    return mapping_new(catalog, &region);
}

/* Calls `visit` with each region of code. */
static void read_regions(Helper *helper, CodeRegion region,
                         void (*visit)(const CodeRegion *region, void *data), void *data)
{
    int fd = helper_open(helper, (TaskQuery){TASK_MAPS, .tid = region.tid});
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;)
        if (region_parse(&region, line))
            visit(&region, data);
    free(line);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
}

typedef struct {
    Catalog *catalog;
    GArray *mappings;
} Listing;

static void add_mapping(const CodeRegion *region, void *data)
{
    const Listing *listing = data;
    Mapping mapping = mapping_new(listing->catalog, region);
    g_array_append_val(listing->mappings, mapping);
}

GArray *maps_read(Catalog *catalog, Helper *helper, gint32 pid, gint32 tid)
{
    Listing listing = {catalog, g_array_new(FALSE, FALSE, sizeof(Mapping))};
    read_regions(helper, (CodeRegion){.pid = pid, .tid = tid, .time = clock_now()}, add_mapping,
                 &listing);
    return listing.mappings;
}

static void add_range(const CodeRegion *region, void *ranges)
{
    mappings_add(ranges, &(Mapping){.from = region->from, .to = region->to}, NULL, NULL);
}

Mappings *maps_read_ranges(Helper *helper, gint32 pid)
{
    g_autoptr(GTree) ranges = mappings_new();
    read_regions(helper, (CodeRegion){.pid = pid, .tid = pid}, add_range, ranges);
    return g_tree_nnodes(ranges) > 0 ? g_steal_pointer(&ranges) : NULL;
}
