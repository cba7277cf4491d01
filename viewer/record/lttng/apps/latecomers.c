#include "latecomers.h"

#include "viewer/record/clock.h"
#include "viewer/record/program/process-tally.h"

/* By this age, the supervisor has found a process by itself. */
#define JOINING_TIME SECOND

typedef struct {
    gint64 birth;
    char *program; /* NULL while it lacks the module */
} Child;

struct Latecomers {
    gint64 start;
    GHashTable *young; /* by pid */
    ProcessTally older;
    gboolean has_new;
};

static void child_free(void *child)
{
    g_free(((Child *)child)->program);
    g_free(child);
}

Latecomers *latecomers_new(void)
{
    Latecomers *latecomers = g_new0(Latecomers, 1);
    latecomers->start = clock_now();
    latecomers->young = g_hash_table_new_full(NULL, NULL, NULL, child_free);
    return latecomers;
}

void latecomers_free(Latecomers *latecomers)
{
    g_hash_table_unref(latecomers->young);
    g_free(latecomers);
}

void latecomers_note_process(Latecomers *latecomers, gint32 pid, gint64 age)
{
    Child child = {.birth = clock_now() - age};
    if (age < JOINING_TIME && child.birth > latecomers->start)
        g_hash_table_insert(latecomers->young, GINT_TO_POINTER(pid),
                            g_memdup2(&child, sizeof child));
}

void latecomers_note_module(Latecomers *latecomers, gint32 pid, const char *program)
{
    Child *child = g_hash_table_lookup(latecomers->young, GINT_TO_POINTER(pid));
    if (!child)
        return;
    g_free(child->program);
    child->program = g_strdup(program);
    latecomers->has_new |= program != NULL;
}

static void count(void *pid, void *child, void *tally)
{
    if (((Child *)child)->program)
        process_tally_add(tally, ((Child *)child)->program, GPOINTER_TO_INT(pid));
}

static gboolean count_if_old(void *pid, void *child, void *tally)
{
    gboolean is_old = clock_now() - ((Child *)child)->birth > JOINING_TIME;
    if (is_old)
        count(pid, child, tally);
    return is_old;
}

gboolean latecomers_update(Latecomers *latecomers)
{
    g_hash_table_foreach_remove(latecomers->young, count_if_old, &latecomers->older);
    gboolean has_new = latecomers->has_new;
    latecomers->has_new = FALSE;
    return has_new;
}

void latecomers_add_warning(const Latecomers *latecomers, GPtrArray *warnings)
{
    ProcessTally all = latecomers->older;
    g_hash_table_foreach(latecomers->young, count, &all);
    if (all.count == 0)
        return;
    g_autofree char *who = process_tally_describe(&all);
    g_ptr_array_add(warnings,
                    g_strdup_printf("The first markers of %s may be missing: a process that starts "
                                    "during an attach takes a moment to join LTTng's session. To "
                                    "keep them, launch the program with cvviz.",
                                    who));
}
