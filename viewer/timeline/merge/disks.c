/*
 * A kernel worker often issues a request, so its thread is the one that queued its first sector.
 * Requests are matched by device and sector.
 */
#include "disks.h"

enum { SECTOR_SIZE = 512, GENERATION_SIZE = 1 << 16, ONE_MOMENT_NS = 1000000 };

typedef struct {
    guint64 key;
    gint64 start, sectors;
    guint32 thread; /* as a reference */
    Text file;
} Transfer;

struct Disks {
    Merge *merge;
    GHashTable *device_names;
    /*
     * A bio that is merged into another request is never issued itself, so old entries are dropped.
     */
    GHashTable *queued, *queued_before;
    GHashTable *issued;
};

static GHashTable *transfers_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

Disks *disks_new(Merge *merge)
{
    Disks *disks = g_new(Disks, 1);
    *disks = (Disks){merge, g_hash_table_new(NULL, NULL), transfers_new(), transfers_new(),
                     transfers_new()};
    return disks;
}

void disks_free(Disks *disks)
{
    g_hash_table_unref(disks->device_names);
    g_hash_table_unref(disks->queued);
    g_hash_table_unref(disks->queued_before);
    g_hash_table_unref(disks->issued);
    g_free(disks);
}

void disks_name_device(Disks *disks, const DefinitionEvent *event)
{
    g_hash_table_insert(disks->device_names, GUINT_TO_POINTER(event->id),
                        GUINT_TO_POINTER(string_pool_add(&disks->merge->strings, event->name)));
}

static void put(GHashTable *table, const Transfer *transfer)
{
    Transfer *copy = g_memdup2(transfer, sizeof *transfer);
    g_hash_table_replace(table, &copy->key, copy);
}

static gboolean take(GHashTable *table, guint64 key, Transfer *transfer)
{
    const Transfer *found = g_hash_table_lookup(table, &key);
    if (found)
        *transfer = *found;
    return found && g_hash_table_remove(table, &key);
}

static guint32 thread_of(const Disks *disks, const BlockEvent *event)
{
    return task_reference(tasks_find(&disks->merge->tasks, (gint32)event->tid));
}

static void queue(Disks *disks, const Transfer *transfer)
{
    if (g_hash_table_size(disks->queued) >= GENERATION_SIZE) {
        g_hash_table_unref(disks->queued_before);
        disks->queued_before = disks->queued;
        disks->queued = transfers_new();
    }
    put(disks->queued, transfer);
}

static void issue(Disks *disks, const BlockEvent *event, guint64 key)
{
    /* A request that the device has requeued is issued a second time. */
    Transfer transfer;
    if (!take(disks->queued, key, &transfer) && !take(disks->queued_before, key, &transfer) &&
        !take(disks->issued, key, &transfer))
        transfer = (Transfer){.key = key, .thread = thread_of(disks, event)};
    if (transfer.sectors > event->sectors)
        queue(disks, &(Transfer){key + event->sectors, 0, transfer.sectors - event->sectors,
                                 transfer.thread, transfer.file});
    transfer.start = disks->merge->now;
    transfer.sectors = event->sectors;
    put(disks->issued, &transfer);
}

static void complete(Disks *disks, const BlockEvent *event, guint64 key)
{
    const MergeOutput *output = &disks->merge->output;
    Transfer transfer;
    if (!take(disks->issued, key, &transfer) || !output->disk)
        return;
    DiskRequest request = {.start = transfer.start,
                           .duration = disks->merge->now - transfer.start,
                           .thread = transfer.thread,
                           .device = GPOINTER_TO_UINT(g_hash_table_lookup(
                               disks->device_names, GUINT_TO_POINTER(event->device))),
                           .file = transfer.file,
                           .bytes = transfer.sectors * SECTOR_SIZE,
                           .is_write = (event->rwbs & RWBS_WRITE) != 0};
    Facts *facts = &disks->merge->facts;
    facts->longest_disk_request = MAX(facts->longest_disk_request, request.duration);
    output->disk(output->data, &request);
}

/* A transfer's thread and its file come in two events of one moment, in either order. */
static void describe(Disks *disks, EventType type, const BlockEvent *event, guint64 key)
{
    Transfer transfer = {0};
    if (!take(disks->queued, key, &transfer) || disks->merge->now - transfer.start > ONE_MOMENT_NS)
        transfer = (Transfer){.key = key};
    transfer.start = disks->merge->now;
    if (type == EVENT_TRANSFER) {
        transfer.file = sites_file_name(&disks->merge->sites, event->object);
    } else {
        transfer.thread = thread_of(disks, event);
        transfer.sectors = event->sectors;
    }
    queue(disks, &transfer);
}

void disks_add(Disks *disks, EventType type, const BlockEvent *event)
{
    guint64 key = (guint64)event->device * 0x9e3779b97f4a7c15 + event->sector;
    if (type != EVENT_TRANSFER &&
        (event->sectors <= 0 || !(event->rwbs & (RWBS_READ | RWBS_WRITE))))
        return;
    if (type == EVENT_REQUEST_ISSUE)
        issue(disks, event, key);
    else if (type == EVENT_REQUEST_COMPLETE)
        complete(disks, event, key);
    else
        describe(disks, type, event, key);
}
