/*
 * At level "full" the records tell. A process's own events report an exit when they are removed,
 * and an exec that they follow maps its program before it ends. So a process is restricted if its
 * exec ends after such an exit, with no mapping between. Below that level, /proc tells.
 */
#include "restricted.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECENT_EXITS = 256, MOST_NAMED = 10 };

/* The records of a new process are read within this many rounds of when /proc shows it. */
enum { LAGGING_ROUNDS = 2 };

typedef struct {
    int threads;
    gint64 end;         /* when the last of them ended */
    int rounds;         /* for which no record has come from it */
    gboolean is_listed; /* in the thread table */
} Entry;

struct Restricted {
    GHashTable *entries;  /* by pid */
    GHashTable *followed; /* the pids whose own switches are recorded */
    gint32 exits[RECENT_EXITS];
    guint exit_count;
    guint count;
    GString *names; /* of the first few */
};

Restricted *restricted_new(void)
{
    Restricted *restricted = g_new0(Restricted, 1);
    restricted->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    restricted->followed = g_hash_table_new(NULL, NULL);
    restricted->names = g_string_new(NULL);
    return restricted;
}

void restricted_free(Restricted *restricted)
{
    if (!restricted)
        return;
    g_hash_table_unref(restricted->entries);
    g_hash_table_unref(restricted->followed);
    g_string_free(restricted->names, TRUE);
    g_free(restricted);
}

static Entry *find(const Restricted *restricted, gint32 pid)
{
    return g_hash_table_lookup(restricted->entries, GINT_TO_POINTER(pid));
}

static Entry *add(Restricted *restricted, gint32 pid, int rounds)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.threads = 1, .end = G_MAXINT64, .rounds = rounds};
    g_hash_table_insert(restricted->entries, GINT_TO_POINTER(pid), entry);
    return entry;
}

/* The warning names the process that ran such a program. Its children go without saying. */
static void note_name(Restricted *restricted, gint32 pid)
{
    if (restricted->count++ >= MOST_NAMED)
        return;
    ProcStat stat;
    g_string_append_printf(restricted->names, "%s%d", restricted->names->len ? ", " : "", pid);
    if (!proc_read_stat(pid, &stat))
        return;
    g_autofree char *name = g_utf8_make_valid(stat.name, -1);
    g_string_append_printf(restricted->names, " (%s)", name);
}

static void note_exit(Restricted *restricted, gint32 pid)
{
    restricted->exits[restricted->exit_count++ % RECENT_EXITS] = pid;
}

/* Returns whether there was one. */
static gboolean forget_exit(Restricted *restricted, gint32 pid)
{
    gboolean had_exited = FALSE;
    for (int i = 0; pid > 0 && i < RECENT_EXITS; i++) {
        if (restricted->exits[i] == pid) {
            restricted->exits[i] = 0;
            had_exited = TRUE;
        }
    }
    return had_exited;
}

static void observe_fork(Restricted *restricted, const ForkRecord *fork)
{
    Entry *parent = find(restricted, fork->parent_pid);
    if (fork->pid == fork->parent_pid) {
        if (parent)
            parent->threads++;
        return;
    }
    forget_exit(restricted, fork->pid);
    g_hash_table_remove(restricted->entries, GINT_TO_POINTER(fork->pid));
    if (parent)
        add(restricted, fork->pid, LAGGING_ROUNDS + 1);
    /* A launched program's events are off until its exec, so they would report no exit. */
    else if (fork->parent_pid == getpid())
        note_exit(restricted, fork->pid);
}

/* The machine's events report the removal as an exit too, but before the entry is made. */
static void observe_exit(Restricted *restricted, const Record *record)
{
    const ForkRecord *task = record->body;
    Entry *entry = find(restricted, task->pid);
    if (record->source == SOURCE_RESUME && task->tid == task->pid)
        note_exit(restricted, task->pid);
    else if (record->source == SOURCE_TASKS && entry && --entry->threads == 0)
        entry->end = record->time;
}

/* The eBPF programs say so themselves. */
static void observe_exec(Restricted *restricted, const Record *record)
{
    gint32 pid = record->pid;
    gboolean had_exited = forget_exit(restricted, pid) && !(record->flags & IS_MEMBER);
    if (!had_exited && !(record->flags & IS_RESTRICTED) && !find(restricted, pid))
        return;
    if (!find(restricted, pid))
        note_name(restricted, pid);
    add(restricted, pid, LAGGING_ROUNDS + 1);
}

static void observe_own(Restricted *restricted, const Record *record)
{
    const ForkRecord *fork = record->body;
    if (record->type == PERF_RECORD_FORK)
        g_hash_table_add(restricted->followed, GINT_TO_POINTER(fork->pid));
    else if (record->type == PERF_RECORD_EXIT && fork->tid == fork->pid)
        g_hash_table_remove(restricted->followed, GINT_TO_POINTER(fork->pid));
    else if (record->tid == record->pid)
        g_hash_table_add(restricted->followed, GINT_TO_POINTER(record->pid));
}

void restricted_observe(Restricted *restricted, const Record *record)
{
    if (record->type == PERF_RECORD_LOST)
        memset(restricted->exits, 0, sizeof restricted->exits);
    else if (record->source == SOURCE_OWN_SWITCH)
        observe_own(restricted, record);
    else if (record->type == PERF_RECORD_SAMPLE && record->source == SOURCE_EXEC)
        observe_exec(restricted, record);
    else if (record->type == PERF_RECORD_MMAP2)
        forget_exit(restricted, record->pid);
    else if (record->type == PERF_RECORD_FORK && record->source == SOURCE_TASKS)
        observe_fork(restricted, record->body);
    else if (record->type == PERF_RECORD_EXIT)
        observe_exit(restricted, record);
}

/* Root may look into any process, but its events are removed all the same. */
static gboolean runs_restricted_program(gint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    struct stat file;
    if (stat(path, &file) < 0)
        return errno == EACCES;
    return ((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
           ((file.st_mode & S_ISGID) && file.st_gid != getegid());
}

static void survey_process(Restricted *restricted, const PolledThread *leader)
{
    if (!leader->is_new && g_str_equal(leader->now.stat.name, leader->before.stat.name))
        return;
    if (find(restricted, leader->now.stat.parent)) {
        add(restricted, leader->pid, 0);
    } else if (runs_restricted_program(leader->pid)) {
        add(restricted, leader->pid, 0);
        note_name(restricted, leader->pid);
    }
}

static gboolean has_left_thread_table(void *pid, void *value, void *followed)
{
    Entry *entry = value;
    gboolean was_listed = entry->is_listed;
    entry->is_listed = FALSE;
    entry->rounds =
        g_hash_table_contains(followed, pid) ? 0 : MIN(entry->rounds, LAGGING_ROUNDS) + 1;
    return !was_listed;
}

void restricted_survey(Restricted *restricted, const ThreadTable *thread_table)
{
    const GPtrArray *threads = thread_table_threads(thread_table);
    for (guint i = 0; i < threads->len; i++) {
        const PolledThread *thread = threads->pdata[i];
        if (thread->tid == thread->pid && !thread->has_ended && !find(restricted, thread->pid))
            survey_process(restricted, thread);
        Entry *entry = find(restricted, thread->pid);
        if (entry)
            entry->is_listed = TRUE;
    }
    g_hash_table_foreach_remove(restricted->entries, has_left_thread_table, restricted->followed);
}

static gboolean has_ended(G_GNUC_UNUSED void *pid, void *entry, void *time)
{
    return ((const Entry *)entry)->end < *(const gint64 *)time;
}

void restricted_advance(Restricted *restricted, gint64 time)
{
    g_hash_table_foreach_remove(restricted->entries, has_ended, &time);
}

gboolean restricted_is_unfollowed(const Restricted *restricted, gint32 pid)
{
    const Entry *entry = find(restricted, pid);
    return entry && entry->rounds > LAGGING_ROUNDS;
}

gboolean restricted_has_found_any(const Restricted *restricted)
{
    return restricted->count > 0;
}

void restricted_add_warning(const Restricted *restricted, gboolean is_full, GPtrArray *warnings)
{
    if (restricted->count == 0)
        return;
    g_autofree char *more = restricted->count > MOST_NAMED
                                ? g_strdup_printf(" and %u more", restricted->count - MOST_NAMED)
                                : g_strdup("");
    g_ptr_array_add(
        warnings,
        g_strdup_printf(
            "The kernel restricts tracing of %s %s%s, as it does for a program that is set-user-id "
            "or set-group-id, has file capabilities, is unreadable or makes itself undumpable. %s",
            restricted->count > 1 ? "processes" : "process", restricted->names->str, more,
            is_full
                ? "Waits there and in child processes have their state and system call, but no "
                  "stack or object, and there are no samples."
                : "States there and in child processes can be estimates, and only root sees the "
                  "reasons for waits. --sudo adds them."));
}
