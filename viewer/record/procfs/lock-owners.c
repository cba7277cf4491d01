/*
 * Which kind of lock has a futex word shows only in the stack, which the reader interprets. So the
 * places where glibc keeps a mutex's owner and a rwlock's writer are both read. A thread that is
 * being joined counts as the owner of its word.
 */
#include "lock-owners.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "nested-threads.h"
#include "proc.h"
#include "viewer/format/futex-words.h"
#include "viewer/record/clock.h"

/* From a mutex's word, and from the aligned pair of a rwlock's words. */
enum { MUTEX_OWNER = 8, RWLOCK_WRITER = 16 };

/* glibc's struct pthread is smaller than this, and a stack lies between any two. */
enum { PTHREAD_SIZE_LIMIT = 4096 };

/*
 * The word that a join waits on is in the joined thread's struct pthread. So is the head of its
 * robust list, whose address the kernel reports.
 */
static gboolean has_word(gint32 tid, guint64 word)
{
    void *head = NULL;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &head, &size) == 0 &&
           word + PTHREAD_SIZE_LIMIT - GPOINTER_TO_SIZE(head) < 2 * (guint64)PTHREAD_SIZE_LIMIT;
}

gint32 lock_owners_find_joined(gint32 waiter, guint64 word, guint32 operation, guint32 value)
{
    guint32 state = system_call_joined_value(operation, value);
    if (state == 0 || state > LAST_JOIN_STATE)
        return 0;
    g_autoptr(GArray) tids = proc_list_threads(waiter);
    for (guint i = 0; i < tids->len; i++)
        if (has_word(g_array_index(tids, gint32, i), word))
            return g_array_index(tids, gint32, i);
    return 0;
}

/* Its `futex` is 0 unless the thread is blocked in futex(). */
static CallArguments read_futex_call(Helper *helper, gint32 tid)
{
    g_autofree char *text = helper_read(helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = tid});
    ProcSystemCall call;
    gboolean is_futex = proc_parse_system_call(text, &call) && call.number == SYS_futex;
    return system_call_decode(system_call_find(is_futex ? "futex" : NULL), call.arguments);
}

static gint64 key_of(OwnId id)
{
    return (gint64)((guint64)id.pid_ns << 32 | (guint32)id.tid);
}

/* A lock holds the id that its owner has in the waiter's PID namespace. */
static gint32 read_thread_id(int memory, guint64 address, guint32 pid_ns, GHashTable *threads)
{
    gint32 id = 0;
    gboolean was_read = pread(memory, &id, sizeof id, (off_t)address) == sizeof id;
    gint64 key = key_of((OwnId){pid_ns, id});
    return was_read ? GPOINTER_TO_INT(g_hash_table_lookup(threads, &key)) : 0;
}

void lock_owners_write(const Program *program, Helper *helper, CtfStream *stream)
{
    g_autoptr(GArray) processes = program_list_processes(program);
    g_autoptr(GHashTable) threads =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < processes->len; i++) {
        g_autoptr(GArray) tids = proc_list_threads(g_array_index(processes, gint32, i));
        for (guint j = 0; j < tids->len; j++) {
            gint32 tid = g_array_index(tids, gint32, j);
            gint64 key = key_of(nested_threads_read_own_id(tid));
            g_hash_table_insert(threads, g_memdup2(&key, sizeof key), GINT_TO_POINTER(tid));
        }
    }
    GHashTableIter waiters;
    g_hash_table_iter_init(&waiters, threads);
    for (void *key, *value; g_hash_table_iter_next(&waiters, &key, &value);) {
        gint32 tid = GPOINTER_TO_INT(value);
        guint32 pid_ns = *(const guint64 *)key >> 32;
        CallArguments call = read_futex_call(helper, tid);
        guint64 word = call.futex;
        int memory = word ? helper_open(helper, (TaskQuery){TASK_MEMORY, .tid = tid}) : -1;
        if (memory < 0)
            continue;
        gint32 joined = lock_owners_find_joined(tid, word, call.operation, call.futex_value);
        gint32 owner =
            joined ? joined : read_thread_id(memory, word + MUTEX_OWNER, pid_ns, threads);
        gint32 writer =
            read_thread_id(memory, (word & ~(guint64)7) + RWLOCK_WRITER, pid_ns, threads);
        close(memory);
        if (owner || writer)
            CTF_WRITE(stream, KERNEL_OWNER, clock_now(), NUMBER(tid), NUMBER(owner),
                      NUMBER(writer));
    }
}
