/*
 * The word is in the joined thread's descriptor. So is the head of its robust list, whose address
 * the kernel tells. Descriptors are smaller than REACH, and a stack lies between any two.
 */
#include "joins.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc.h"
#include "viewer/format/futex-words.h"

enum { REACH = 4096 };

static gboolean has_word(gint32 tid, guint64 word)
{
    void *head = NULL;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &head, &size) == 0 &&
           word + REACH - GPOINTER_TO_SIZE(head) < 2 * (guint64)REACH;
}

gint32 join_find_thread(gint32 waiter, guint64 word, guint32 operation, guint32 value)
{
    if ((operation & FUTEX_PRIVATE_FLAG) || value == 0 || value > LAST_JOIN_STATE)
        return 0;
    g_autoptr(GArray) tids = proc_list_threads(waiter);
    for (guint i = 0; i < tids->len; i++)
        if (has_word(g_array_index(tids, gint32, i), word))
            return g_array_index(tids, gint32, i);
    return 0;
}
