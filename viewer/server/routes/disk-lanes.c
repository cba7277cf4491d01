/* The route "disks": the shown threads' requests. Those that end within a few pixels merge. */
#include "request.h"

enum { MERGED_PIXELS = 3 };

typedef struct {
    Interval time;
    gint64 first_end, count, bytes;
    const DiskRequest *longest;
} Group;

static void write_group(Request *request, const Group *group)
{
    const Timeline *timeline = request->selection.timeline;
    Json *json = &request->json;
    open_item(json, group->time, group->count);
    json_integer(json, "bytes", group->bytes);
    json_integer(json, "thread", (gint64)group->longest->thread - 1);
    json_cell(json, "device", cell_name(timeline_text(timeline, group->longest->device)));
    json_cell(json, "file", cell_name(timeline_text(timeline, group->longest->file)));
    json_close(json, '}');
}

static void write_lane(Request *request, const char *key, gboolean is_write)
{
    const Selection *selection = &request->selection;
    const Timeline *timeline = selection->timeline;
    gsize end = timeline_find_disk_request(timeline, selection->range.to +
                                                         timeline->facts->longest_disk_request + 1);
    Group group = {0};
    json_open(&request->json, key, '[');
    for (gsize i = timeline_find_disk_request(timeline, selection->range.from); i < end; i++) {
        const DiskRequest *disk = &timeline->disk_requests[i];
        Interval time = {disk->start, disk->start + disk->duration};
        if ((gboolean)disk->is_write != is_write || !disk->thread ||
            !selection->is_shown[disk->thread - 1] || time.from > selection->range.to)
            continue;
        if (group.longest && time.to - group.first_end >= request->pixel * MERGED_PIXELS) {
            write_group(request, &group);
            group.longest = NULL;
        }
        if (!group.longest)
            group = (Group){.time = time, .first_end = time.to, .longest = disk};
        group.time = (Interval){MIN(group.time.from, time.from), time.to};
        group.count++;
        group.bytes += disk->bytes;
        if (disk->duration > group.longest->duration)
            group.longest = disk;
    }
    if (group.longest)
        write_group(request, &group);
    json_close(&request->json, ']');
}

gboolean route_disks(Request *request, G_GNUC_UNUSED GError **error)
{
    json_open(&request->json, NULL, '{');
    write_lane(request, "reads", FALSE);
    write_lane(request, "writes", TRUE);
    json_close(&request->json, '}');
    return TRUE;
}
