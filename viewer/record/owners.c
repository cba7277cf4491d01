/*
 * Which kind of lock has a futex word shows only in the stack, which the reader interprets. So the
 * places where glibc keeps a mutex's owner and a rwlock's writer are both read.
 */
#include "owners.h"

#include <sys/syscall.h>
#include <sys/uio.h>

#include "clock.h"
#include "proc.h"

/* From a mutex's word, and from the aligned pair of a rwlock's words. */
enum { MUTEX_OWNER = 8, RWLOCK_WRITER = 16 };

/* 0 unless the thread is blocked on a futex. */
static guint64 find_awaited_word(gint32 tid)
{
    g_autofree char *text = proc_read_file(tid, "syscall");
    char *rest;
    return text && g_ascii_strtoll(text, &rest, 10) == SYS_futex ? g_ascii_strtoull(rest, NULL, 16)
                                                                 : 0;
}

static gint32 read_thread_id(gint32 tid, guint64 address, GHashTable *threads)
{
    gint32 id = 0;
    struct iovec ours = {&id, sizeof id}, theirs = {GSIZE_TO_POINTER(address), sizeof id};
    gboolean was_read = process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == sizeof id;
    return was_read && g_hash_table_contains(threads, GINT_TO_POINTER(id)) ? id : 0;
}

void owners_write(const Program *program, CtfStream *stream)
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
        guint64 word = find_awaited_word(tid);
        gint32 owner = word ? read_thread_id(tid, word + MUTEX_OWNER, threads) : 0;
        gint32 writer =
            word ? read_thread_id(tid, (word & ~(guint64)7) + RWLOCK_WRITER, threads) : 0;
        if (owner || writer)
            CTF_WRITE(stream, KERNEL_OWNER, clock_now(), NUMBER(tid), NUMBER(owner),
                      NUMBER(writer));
    }
}
