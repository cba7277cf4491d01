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

struct Roster {
    const Program *program;
    gboolean counts_blocks;
    GPtrArray *threads;
    GHashTable *by_tid;
    gint32 last_id, probed_id;
    gint64 next_search;
    gboolean has_updated;
};

static void watched_free(void *data)
{
    Watched *thread = data;
    for (int i = 0; i < WATCHED_FILES; i++)
        if (thread->fds[i] >= 0)
            close(thread->fds[i]);
    g_free(thread);
}

Roster *roster_new(const Program *program, gboolean counts_blocks)
{
    Roster *roster = g_new(Roster, 1);
    *roster = (Roster){.program = program,
                       .counts_blocks = counts_blocks,
                       .threads = g_ptr_array_new_with_free_func(watched_free),
                       .by_tid = g_hash_table_new(NULL, NULL)};
    return roster;
}

void roster_free(Roster *roster)
{
    if (!roster)
        return;
    g_hash_table_unref(roster->by_tid);
    g_ptr_array_unref(roster->threads);
    g_free(roster);
}

const GPtrArray *roster_threads(const Roster *roster)
{
    return roster->threads;
}

Watched *roster_find(const Roster *roster, gint32 tid)
{
    return g_hash_table_lookup(roster->by_tid, GINT_TO_POINTER(tid));
}

static void add_thread(Roster *roster, gint32 pid, gint32 tid)
{
    if (roster_find(roster, tid))
        return;
    Watched *thread = g_new(Watched, 1);
    *thread = (Watched){.pid = pid, .tid = tid, .fds = {-1, -1, -1}};
    g_ptr_array_add(roster->threads, thread);
    g_hash_table_insert(roster->by_tid, GINT_TO_POINTER(tid), thread);
}

static void search(Roster *roster)
{
    gint64 began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    g_autoptr(GArray) processes = program_list_processes(roster->program);
    for (guint i = 0; i < processes->len; i++) {
        gint32 pid = g_array_index(processes, gint32, i);
        g_autoptr(GArray) tids = proc_list_threads(pid);
        for (guint j = 0; j < tids->len; j++)
            add_thread(roster, pid, g_array_index(tids, gint32, j));
    }
    gint64 cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    roster->next_search = clock_now() + MAX(cost * SEARCH_SHARE, 100 * MILLISECOND);
}

static gboolean has_process(const Roster *roster, gint32 pid)
{
    for (guint i = 0; i < roster->threads->len; i++)
        if (((const Watched *)roster->threads->pdata[i])->pid == pid)
            return TRUE;
    return FALSE;
}

static void probe(Roster *roster, gint32 id)
{
    ProcStat stat;
    gint32 pid = roster_find(roster, id) ? 0 : proc_read_pid(id);
    if (pid <= 0)
        return;
    gint32 parent = pid == id && proc_read_stat(pid, &stat) ? stat.parent : 0;
    if (has_process(roster, pid) || has_process(roster, parent))
        add_thread(roster, pid, id);
    else if (parent == getpid())
        roster->next_search = 0; /* It may be an orphan of the program. */
}

/* An id is given out before its task shows, so each is probed twice. */
static void discover(Roster *roster, gboolean thorough)
{
    gint32 last_id = proc_last_id();
    gboolean is_near = last_id >= roster->last_id && last_id - roster->probed_id <= MOST_PROBED_IDS;
    for (gint32 id = roster->probed_id + 1; is_near && id <= last_id; id++)
        probe(roster, id);
    if (thorough || !is_near || clock_now() >= roster->next_search)
        search(roster);
    roster->probed_id = is_near ? roster->last_id : last_id;
    roster->last_id = last_id;
}

static gboolean read_file(const Roster *roster, Watched *thread, WatchedFile file, char *text)
{
    static const char *const names[WATCHED_FILES] = {"stat", "schedstat", "status"};
    int *fd = &thread->fds[file];
    if (*fd < 0) {
        snprintf(text, TEXT_SIZE, "/proc/%d/task/%d/%s", thread->pid, thread->tid, names[file]);
        *fd = open(text, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *fd >= 0 ? pread(*fd, text, TEXT_SIZE - 1, 0) : -1;
    text[MAX(length, 0)] = '\0';
    if (*fd >= 0 && roster->threads->len > MOST_HELD_OPEN) {
        close(*fd);
        *fd = -1;
    }
    return length > 0;
}

/* Returns FALSE if the thread has ended. */
static gboolean read_vitals(const Roster *roster, Watched *thread)
{
    static const char blocks_label[] = "\nvoluntary_ctxt_switches:";
    char text[TEXT_SIZE], *cursor = text;
    Vitals *now = &thread->now;
    ProcStat stat;
    if (!read_file(roster, thread, WATCHED_STAT, text) || !proc_parse_stat(text, &stat) ||
        stat.state == 'Z' || stat.state == 'X')
        return FALSE;
    /* A file that is opened anew may be that of the id's next thread. */
    if (now->stat.state && stat.birth != now->stat.birth)
        return FALSE;
    now->stat = stat;
    gboolean has_schedstat = read_file(roster, thread, WATCHED_SCHEDSTAT, text);
    if (has_schedstat) {
        now->executed = strtoll(cursor, &cursor, 10);
        now->queued = strtoll(cursor, &cursor, 10);
        now->arrivals = strtoll(cursor, &cursor, 10);
    } else {
        now->executed = MAX(now->executed, stat.cpu_time);
    }
    if (roster->counts_blocks && (!has_schedstat || now->arrivals != thread->before.arrivals) &&
        read_file(roster, thread, WATCHED_STATUS, text) && (cursor = strstr(text, blocks_label)))
        now->blocks = strtoll(cursor + strlen(blocks_label), NULL, 10);
    return TRUE;
}

static void drop(Roster *roster, guint index)
{
    const Watched *thread = roster->threads->pdata[index];
    g_hash_table_remove(roster->by_tid, GINT_TO_POINTER(thread->tid));
    g_ptr_array_remove_index(roster->threads, index);
}

void roster_update(Roster *roster, gboolean thorough)
{
    discover(roster, thorough);
    for (guint i = roster->threads->len; i-- > 0;) {
        Watched *thread = roster->threads->pdata[i];
        thread->is_new = !thread->now.stat.state;
        thread->before = thread->now;
        if (thread->has_ended) {
            drop(roster, i);
            continue;
        }
        thread->has_ended = !read_vitals(roster, thread);
        if (thread->is_new && thread->has_ended)
            drop(roster, i);
        else if (!roster->has_updated && !program_is_launched(roster->program))
            thread->before = thread->now; /* Its past is not the recording's. */
    }
    roster->has_updated = TRUE;
}
