#include "bpf-records.h"

#include <linux/magic.h>
#include <string.h>

/* PID_FS_MAGIC, from Linux 6.9 on. */
enum { PID_FILE_SYSTEM = 0x50494446 };

static gsize size_of_body(SourceId source)
{
    if (source == SOURCE_SWITCH || source == SOURCE_WAIT_STACK)
        return sizeof(TracedSwitch);
    return source == SOURCE_BIO_QUEUE ? sizeof(TracedBlock) : sizeof(TracedTask);
}

void bpf_record_decode(Record *record, const TracedHead *head)
{
    record->source = head->source;
    record->flags = head->flags;
    record->raw = (const guint8 *)head;
    record->misc = head->flags & IS_IN_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    if (!(head->flags & HAS_STACK))
        return;
    const guint8 *next = record->raw + size_of_body(head->source);
    if (head->flags & HAS_CALL) {
        record->call = (const TracedCall *)next;
        next += sizeof(TracedCall);
    }
    const TracedStack *walk = record->walk = (const TracedStack *)next;
    record->chain = (const guint64 *)(walk + 1);
    record->chain_length = walk->kernel_count;
    record->frames = record->chain + walk->kernel_count;
    record->callers = record->frames + walk->frame_count;
    record->caller_count = walk->chained_count;
    if (!(head->flags & HAS_COPY))
        return;
    record->registers = record->callers + walk->chained_count;
    record->stack = (const guint8 *)(record->registers + COPIED_REGISTERS);
    record->stack_size = walk->copy_size;
    record->stack_room = walk->copy_room;
}

#define FIELD(Type, member, is_signed)                                                             \
    {                                                                                              \
        offsetof(Type, member), sizeof(((Type *)0)->member), is_signed, FALSE                      \
    }

void bpf_records_describe(Tracepoints *tracepoints)
{
    static const RawLayout layouts[RAW_FIELDS] = {
        [RAW_PREV_COMM] = FIELD(TracedSwitch, prev_comm, FALSE),
        [RAW_PREV_PID] = FIELD(TracedSwitch, prev_pid, TRUE),
        [RAW_PREV_PRIO] = FIELD(TracedSwitch, prev_prio, TRUE),
        [RAW_PREV_STATE] = FIELD(TracedSwitch, prev_state, TRUE),
        [RAW_NEXT_COMM] = FIELD(TracedSwitch, next_comm, FALSE),
        [RAW_NEXT_PID] = FIELD(TracedSwitch, next_pid, TRUE),
        [RAW_NEXT_PRIO] = FIELD(TracedSwitch, next_prio, TRUE),
        [RAW_COMM] = FIELD(TracedTask, comm, FALSE),
        [RAW_PID] = FIELD(TracedTask, pid, TRUE),
        [RAW_PRIO] = FIELD(TracedTask, prio, TRUE),
        [RAW_TARGET_CPU] = FIELD(TracedTask, target_cpu, TRUE),
        [RAW_OLD_PID] = FIELD(TracedTask, other_pid, TRUE),
        [RAW_COMMON_PID] = FIELD(TracedTask, other_pid, TRUE),
        [RAW_DEV] = FIELD(TracedBlock, dev, FALSE),
        [RAW_SECTOR] = FIELD(TracedBlock, sector, FALSE),
        [RAW_NR_SECTOR] = FIELD(TracedBlock, nr_sector, FALSE),
        [RAW_RWBS] = FIELD(TracedBlock, rwbs, FALSE),
    };
    for (SourceId source = 0; source < SOURCES; source++)
        for (RawField field = 0; field < RAW_FIELDS; field++)
            tracepoints->fields[source][field] = layouts[field];
}

char *bpf_record_name_file(const TracedFile *file)
{
    const char *parts = (const char *)(file + 1);
    gboolean has_root = file->ending == PATH_AT_ROOT;
    if (file->ending == PATH_CUT || (file->size == 0 && !has_root))
        return NULL;
    if (!has_root && (file->file_system == PIPEFS_MAGIC || file->file_system == SOCKFS_MAGIC))
        return g_strdup_printf("%s:[%" G_GUINT64_FORMAT "]",
                               file->file_system == PIPEFS_MAGIC ? "pipe" : "socket",
                               (guint64)file->inode);
    if (!has_root &&
        (file->file_system == ANON_INODE_FS_MAGIC || file->file_system == PID_FILE_SYSTEM))
        return g_strconcat("anon_inode:", file->file_system == PID_FILE_SYSTEM ? "[pidfd]" : parts,
                           NULL);
    GString *path = g_string_new(file->is_unlinked && file->size > 0 ? " (deleted)" : "");
    for (const char *part = parts; part < parts + file->size; part += strlen(part) + 1)
        if (!g_str_equal(part, "/"))
            g_string_prepend_c(g_string_prepend(path, part), '/');
    return g_string_free(*path->str == '/' ? path : g_string_prepend_c(path, '/'), FALSE);
}
