#include "nested-threads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "viewer/record/clock.h"

/* A running program's markers begin when LTTng is ready, which is well within this of the start. */
#define MARKERS_LEAD (60 * SECOND)

struct NestedThreads {
    CtfStream *stream;
    gboolean can_read_ids;
    guint64 own_pid_ns;
    gint64 stamp;  /* of the recording's start, or the chunk's */
    gint64 latest; /* of our events; the next chunk's must not be earlier */
};

NestedThreads *nested_threads_new(CtfStream *stream, const Program *program, gint64 start)
{
    gboolean is_launched = program_is_launched(program);
    NestedThreads *nested = g_new(NestedThreads, 1);
    struct stat status;
    gboolean can_read_ids = proc_is_ours() && stat("/proc/self/ns/pid", &status) == 0;
    *nested = (NestedThreads){.stream = stream,
                              .can_read_ids = can_read_ids,
                              .own_pid_ns = can_read_ids ? status.st_ino : 0};
    nested_threads_renew(nested, is_launched ? start : MAX(start - MARKERS_LEAD, 0));
    return nested;
}

void nested_threads_free(NestedThreads *nested)
{
    g_free(nested);
}

void nested_threads_renew(NestedThreads *nested, gint64 stamp)
{
    nested->stamp = nested->latest = MAX(stamp, nested->latest);
    if (nested->can_read_ids)
        CTF_WRITE(nested->stream, KERNEL_NAMESPACE, nested->stamp, NUMBER(nested->own_pid_ns));
}

/* Such a line has an id for each level, from ours inwards. Returns the last, or 0 if it has one. */
static gint32 read_inner_id(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    char *cursor = line ? (char *)line + strlen(label) : NULL;
    gint32 id = 0;
    int levels = 0;
    for (; cursor && *cursor == '\t'; levels++)
        id = (gint32)strtol(cursor, &cursor, 10);
    return levels > 1 ? id : 0;
}

/* 0 if it cannot be read, as when the process is closed to debuggers. errno then says why. */
static guint64 read_namespace(gint32 tid)
{
    char path[sizeof "/proc/-2147483648/ns/pid"];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", tid);
    struct stat link;
    return stat(path, &link) == 0 ? link.st_ino : 0;
}

OwnId nested_threads_read_own_id(gint32 tid)
{
    g_autofree char *status = proc_read_file(tid, "status");
    gint32 inner_tid = status ? read_inner_id(status, "\nNSpid:") : 0;
    return inner_tid ? (OwnId){(guint32)read_namespace(tid), inner_tid} : (OwnId){0, tid};
}

static void write_thread(NestedThreads *nested, gint32 pid, gint32 tid, gint64 time)
{
    if (!nested->can_read_ids)
        return;
    guint64 pid_ns = read_namespace(tid);
    if (pid_ns ? pid_ns == nested->own_pid_ns : errno != EACCES)
        return;
    g_autofree char *status = proc_read_file(tid, "status");
    gint32 inner_tid = status ? read_inner_id(status, "\nNSpid:") : 0;
    if (!inner_tid)
        return;
    nested->latest = MAX(nested->latest, time);
    CTF_WRITE(nested->stream, KERNEL_NESTED, nested->latest, NUMBER(tid), NUMBER(pid),
              NUMBER(pid_ns), NUMBER(inner_tid), NUMBER(read_inner_id(status, "\nNStgid:")));
}

static void write_thread_table(NestedThreads *nested, const ThreadTable *thread_table, gboolean all,
                               gint64 time)
{
    const GPtrArray *threads = thread_table_threads(thread_table);
    for (guint i = 0; i < threads->len; i++) {
        const PolledThread *thread = threads->pdata[i];
        if (!thread->has_ended && (all || thread->is_new))
            write_thread(nested, thread->pid, thread->tid, time);
    }
}

void nested_threads_dump(NestedThreads *nested, const ThreadTable *thread_table)
{
    write_thread_table(nested, thread_table, TRUE, nested->stamp);
}

void nested_threads_add_new(NestedThreads *nested, const ThreadTable *thread_table, gint64 since)
{
    write_thread_table(nested, thread_table, FALSE, since);
}

void nested_threads_observe(NestedThreads *nested, const Record *record)
{
    const ForkRecord *fork = record->body;
    if (record->type == PERF_RECORD_FORK && fork->tid > 0)
        write_thread(nested, fork->pid, fork->tid, record->time);
}
