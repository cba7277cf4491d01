#include "maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An upgrade has put another file at its path. Only root can still reach the one that is mapped. */
static void add_replaced(Catalog *catalog, Helper *helper, gint32 pid, const Region *region)
{
    if (catalog_find_binary(catalog, region->path, region->inode))
        return;
    int fd = helper_open(helper, (TaskQuery){TASK_MAPPED_FILE, pid, 0, region->from, region->to});
    Binary *binary = fd >= 0 ? binary_from_file(region->path, fd)
                             : binary_open(region->path, pid, region->inode);
    /* A JIT's code can be in a file that never had a path. */
    binary->was_replaced = binary->fd < 0 && !g_str_has_prefix(region->path, "/memfd:") &&
                           !g_str_has_prefix(region->path, "/dev/");
    catalog_add_binary(catalog, binary, region->inode);
}

/* A line is "FROM-TO PERMISSIONS OFFSET DEVICE INODE   PATH". */
static void add_line(GArray *mappings, Catalog *catalog, Helper *helper, gint32 pid,
                     const char *line)
{
    enum { RANGE, PERMISSIONS, OFFSET, DEVICE, INODE, PATH, FIELDS };
    static const char deleted[] = " (deleted)";
    const char *permissions = strchr(line, ' ');
    if (!permissions || strlen(permissions) < sizeof " rwx" || permissions[3] != 'x')
        return;
    g_auto(GStrv) fields = g_strsplit(line, " ", FIELDS);
    if (g_strv_length(fields) < FIELDS)
        return;
    char *path = g_strstrip(fields[PATH]), *dash;
    gboolean is_deleted = g_str_has_suffix(path, deleted);
    if (is_deleted)
        path[strlen(path) - strlen(deleted)] = '\0';
    Region region = {.from = strtoull(fields[RANGE], &dash, 16),
                     .offset = strtoull(fields[OFFSET], NULL, 16),
                     .inode = strtoull(fields[INODE], NULL, 10),
                     .path = path};
    region.to = strtoull(dash + 1, NULL, 16);
    if (is_deleted)
        add_replaced(catalog, helper, pid, &region);
    Mapping mapping = mapping_of(catalog, pid, &region);
    g_array_append_val(mappings, mapping);
}

GArray *maps_read(Catalog *catalog, Helper *helper, gint32 pid, gint32 tid)
{
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    int fd = helper_open(helper, (TaskQuery){TASK_MAPS, .tid = tid});
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    char *line = NULL;
    size_t size = 0;
    while (file && getline(&line, &size, file) > 0)
        add_line(mappings, catalog, helper, pid, line);
    free(line);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
    return mappings;
}
