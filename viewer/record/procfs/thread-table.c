/*
 * Listing all of /proc takes milliseconds. So new threads and processes are found by their ids: the
 * kernel gives them out in order, and /proc/loadavg ends with the last. A rare search of all finds
 * what that misses.
 */
#include "thread-table.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "viewer/record/clock.h"

/* Open files are quicker to read, but each is a descriptor. */
enum { MOST_HELD_OPEN = 200, MOST_PROBED_IDS = 128, TEXT_SIZE = 4096, SEARCH_SHARE = 200 };

struct ThreadTable {
    const Program *program;
    gboolean counts_blocks;
    GPtrArray *threads;
    GHashTable *by_tid;
    gint32 last_id, probed_id;
    gint64 next_search;
    gboolean has_updated;
};

static void polled_thread_free(void *data)
{
    PolledThread *thread = data;
    for (int i = 0; i < POLLED_FILES; i++)
        if (thread->fds[i] >= 0)
            close(thread->fds[i]);
    g_free(thread);
}

ThreadTable *thread_table_new(const Program *program, gboolean counts_blocks)
{
    ThreadTable *table = g_new(ThreadTable, 1);
    *table = (ThreadTable){.program = program,
                           .counts_blocks = counts_blocks,
                           .threads = g_ptr_array_new_with_free_func(polled_thread_free),
                           .by_tid = g_hash_table_new(NULL, NULL)};
    return table;
}

void thread_table_free(ThreadTable *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->by_tid);
    g_ptr_array_unref(table->threads);
    g_free(table);
}

const GPtrArray *thread_table_threads(const ThreadTable *table)
{
    return table->threads;
}

PolledThread *thread_table_find(const ThreadTable *table, gint32 tid)
{
    return g_hash_table_lookup(table->by_tid, GINT_TO_POINTER(tid));
}

static void add_thread(ThreadTable *table, gint32 pid, gint32 tid)
{
    if (thread_table_find(table, tid))
        return;
    PolledThread *thread = g_new(PolledThread, 1);
    *thread = (PolledThread){.pid = pid, .tid = tid, .fds = {-1, -1, -1}};
    g_ptr_array_add(table->threads, thread);
    g_hash_table_insert(table->by_tid, GINT_TO_POINTER(tid), thread);
}

static void search(ThreadTable *table)
{
    gint64 began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    g_autoptr(GArray) processes = program_list_processes(table->program);
    for (guint i = 0; i < processes->len; i++) {
        gint32 pid = g_array_index(processes, gint32, i);
        g_autoptr(GArray) tids = proc_list_threads(pid);
        for (guint j = 0; j < tids->len; j++)
            add_thread(table, pid, g_array_index(tids, gint32, j));
    }
    gint64 cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    table->next_search = clock_now() + MAX(cost * SEARCH_SHARE, 100 * MILLISECOND);
}

static gboolean has_process(const ThreadTable *table, gint32 pid)
{
    for (guint i = 0; i < table->threads->len; i++)
        if (((const PolledThread *)table->threads->pdata[i])->pid == pid)
            return TRUE;
    return FALSE;
}

static void probe(ThreadTable *table, gint32 id)
{
    ProcStat stat;
    gint32 pid = thread_table_find(table, id) ? 0 : proc_read_pid(id);
    if (pid <= 0)
        return;
    gint32 parent = pid == id && proc_read_stat(pid, &stat) ? stat.parent : 0;
    if (has_process(table, pid) || has_process(table, parent))
        add_thread(table, pid, id);
    else if (parent == getpid())
        table->next_search = 0; /* It may be an orphan of the program. */
}

/* An id is given out before its task shows, so each is probed twice. */
static void discover(ThreadTable *table, gboolean thorough)
{
    gint32 last_id = proc_last_id();
    gboolean is_near = last_id >= table->last_id && last_id - table->probed_id <= MOST_PROBED_IDS;
    for (gint32 id = table->probed_id + 1; is_near && id <= last_id; id++)
        probe(table, id);
    if (thorough || !is_near || clock_now() >= table->next_search)
        search(table);
    table->probed_id = is_near ? table->last_id : last_id;
    table->last_id = last_id;
}

static gboolean read_file(const ThreadTable *table, PolledThread *thread, PolledFile file,
                          char *text)
{
    static const char *const names[POLLED_FILES] = {"stat", "schedstat", "status"};
    int *fd = &thread->fds[file];
    if (*fd < 0) {
        snprintf(text, TEXT_SIZE, "/proc/%d/task/%d/%s", thread->pid, thread->tid, names[file]);
        *fd = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *fd >= 0 ? pread(*fd, text, TEXT_SIZE - 1, 0) : -1;
    text[MAX(length, 0)] = '\0';
    if (*fd >= 0 && table->threads->len > MOST_HELD_OPEN) {
        close(*fd);
        *fd = -1;
    }
    return length > 0;
}

/* Returns FALSE if the thread has ended. */
static gboolean read_sched_stats(const ThreadTable *table, PolledThread *thread)
{
    static const char blocks_label[] = "\nvoluntary_ctxt_switches:";
    char text[TEXT_SIZE], *cursor = text;
    SchedStats *now = &thread->now;
    ProcStat stat;
    if (!read_file(table, thread, POLLED_STAT, text) || !proc_parse_stat(text, &stat) ||
        stat.state == 'Z' || stat.state == 'X')
        return FALSE;
    /* A file that is opened anew may be that of the id's next thread. */
    if (now->stat.state && stat.birth != now->stat.birth)
        return FALSE;
    now->stat = stat;
    gboolean has_schedstat = read_file(table, thread, POLLED_SCHEDSTAT, text);
    if (has_schedstat) {
        now->executed = strtoll(cursor, &cursor, 10);
        now->queued = strtoll(cursor, &cursor, 10);
        now->arrivals = strtoll(cursor, &cursor, 10);
    } else {
        now->executed = MAX(now->executed, stat.cpu_time);
    }
    if (table->counts_blocks && (!has_schedstat || now->arrivals != thread->before.arrivals) &&
        read_file(table, thread, POLLED_STATUS, text) && (cursor = strstr(text, blocks_label)))
        now->blocks = strtoll(cursor + strlen(blocks_label), NULL, 10);
    return TRUE;
}

static void drop(ThreadTable *table, guint index)
{
    const PolledThread *thread = table->threads->pdata[index];
    g_hash_table_remove(table->by_tid, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove_index(table->threads, index);
}

void thread_table_update(ThreadTable *table, gboolean thorough)
{
    discover(table, thorough);
    for (guint i = table->threads->len; i-- > 0;) {
        PolledThread *thread = table->threads->pdata[i];
        thread->is_new = !thread->now.stat.state;
        thread->before = thread->now;
        if (thread->has_ended) {
            drop(table, i);
            continue;
        }
        thread->has_ended = !read_sched_stats(table, thread);
        if (thread->is_new && thread->has_ended)
            drop(table, i);
        else if (!table->has_updated && !program_is_launched(table->program))
            thread->before = thread->now; /* Its past is not the recording's. */
    }
    table->has_updated = TRUE;
}
