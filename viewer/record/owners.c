/*
 * Which kind of lock has a futex word shows only in the stack, which the reader interprets. So the
 * places where glibc keeps a mutex's owner and a rwlock's writer are both read.
 */
#include "owners.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "proc.h"

/* From a mutex's word, and from the aligned pair of a rwlock's words. */
enum { MUTEX_OWNER = 8, RWLOCK_WRITER = 16 };

/* 0 unless the thread is blocked on a futex. */
static guint64 find_awaited_word(Helper *helper, gint32 tid)
{
    g_autofree char *text = helper_read(helper, (TaskQuery){TASK_SYSTEM_CALL, .tid = tid});
    char *rest;
    return text && g_ascii_strtoll(text, &rest, 10) == SYS_futex ? g_ascii_strtoull(rest, NULL, 16)
                                                                 : 0;
}

static gint32 read_thread_id(int memory, guint64 address, GHashTable *threads)
{
    gint32 id = 0;
    gboolean was_read = pread(memory, &id, sizeof id, (off_t)address) == sizeof id;
    return was_read && g_hash_table_contains(threads, GINT_TO_POINTER(id)) ? id : 0;
}

void owners_write(const Program *program, Helper *helper, CtfStream *stream)
{
    g_autoptr(GArray) processes = program_list_processes(program);
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < processes->len; i++) {
        g_autoptr(GArray) tids = proc_list_threads(g_array_index(processes, gint32, i));
        for (guint j = 0; j < tids->len; j++)
            g_hash_table_add(threads, GINT_TO_POINTER(g_array_index(tids, gint32, j)));
    }
    GHashTableIter waiters;
    g_hash_table_iter_init(&waiters, threads);
    for (void *key; g_hash_table_iter_next(&waiters, &key, NULL);) {
        gint32 tid = GPOINTER_TO_INT(key);
        guint64 word = find_awaited_word(helper, tid);
        int memory = word ? helper_open(helper, (TaskQuery){TASK_MEMORY, .tid = tid}) : -1;
        if (memory < 0)
            continue;
        gint32 owner = read_thread_id(memory, word + MUTEX_OWNER, threads);
        gint32 writer = read_thread_id(memory, (word & ~(guint64)7) + RWLOCK_WRITER, threads);
        close(memory);
        if (owner || writer)
            CTF_WRITE(stream, KERNEL_OWNER, clock_now(), NUMBER(tid), NUMBER(owner),
                      NUMBER(writer));
    }
}
