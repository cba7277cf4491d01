#include "block-events.h"

#include <string.h>

enum { MINOR_BITS = 20 };

static void name_device(const BlockEvents *block, guint32 device)
{
    static GMutex lock; /* the readers of all CPUs share the table and the stream */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!g_hash_table_add(block->named, GUINT_TO_POINTER(device)))
        return;
    g_autofree char *link = g_strdup_printf("/sys/dev/block/%u:%u", device >> MINOR_BITS,
                                            device & ((1U << MINOR_BITS) - 1));
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *name = g_path_get_basename(target ? target : link);
    CTF_WRITE(block->symbols, KERNEL_DEVICE, block->start, NUMBER(device), TEXT(name));
}

void block_events_translate(const BlockEvents *block, const Record *record, CtfStream *stream)
{
    if (record->type != PERF_RECORD_SAMPLE || record->source < SOURCE_BIO_QUEUE ||
        record->source > SOURCE_REQUEST_COMPLETE)
        return;
    const char *flags = tracepoints_text(block->tracepoints, record, RAW_RWBS);
    int direction = strchr(flags, 'W') ? RWBS_WRITE : strchr(flags, 'R') ? RWBS_READ : 0;
    gint64 sectors = tracepoints_number(block->tracepoints, record, RAW_NR_SECTOR);
    guint32 device = tracepoints_number(block->tracepoints, record, RAW_DEV);
    /* Flushes and discards move no data. */
    if (!direction || sectors == 0)
        return;
    name_device(block, device);
    CTF_WRITE(stream, KERNEL_BIO_QUEUE + (record->source - SOURCE_BIO_QUEUE), record->time,
              NUMBER(device), NUMBER(tracepoints_number(block->tracepoints, record, RAW_SECTOR)),
              NUMBER(sectors), NUMBER(direction), NUMBER(MAX(record->tid, 0)));
}
