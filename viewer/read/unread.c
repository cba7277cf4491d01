#include "unread.h"

#include <string.h>

enum { MOST_NAMED = 5 };

typedef struct {
    guint64 count;
    char name[];
} Kind;

struct Unread {
    GHashTable *kinds; /* by name */
};

Unread *unread_new(void)
{
    Unread *unread = g_new(Unread, 1);
    unread->kinds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return unread;
}

void unread_free(Unread *unread)
{
    if (unread)
        g_hash_table_unref(unread->kinds);
    g_free(unread);
}

guint64 *unread_counter(Unread *unread, const char *name)
{
    static const char *const needless[] = {
        "lttng_statedump_*",   "lttng_ust_statedump:*", "lttng_ust_lib:*",
        "lttng_ust_dl:*",      "cvmarkers:*",           "*sched_process_exit",
        "*sched_process_free", "*sched_process_wait",   "*sched_wake_idle_*"};
    name = name ? name : "(no name)";
    for (gsize i = 0; i < G_N_ELEMENTS(needless); i++)
        if (g_pattern_match_simple(needless[i], name))
            return NULL;
    Kind *kind = g_hash_table_lookup(unread->kinds, name);
    if (!kind) {
        kind = g_malloc0(sizeof *kind + strlen(name) + 1);
        g_stpcpy(kind->name, name);
        g_hash_table_insert(unread->kinds, kind->name, kind);
    }
    return &kind->count;
}

static int compare_kinds(const void *a, const void *b)
{
    const Kind *left = a, *right = b;
    int order = (left->count < right->count) - (left->count > right->count);
    return order ? order : strcmp(left->name, right->name);
}

char *unread_describe(const Unread *unread)
{
    g_autoptr(GList) kinds = g_list_sort(g_hash_table_get_values(unread->kinds), compare_kinds);
    g_autoptr(GString) list = g_string_new(NULL);
    guint64 total = 0;
    guint count = 0;
    for (GList *link = kinds; link; link = link->next) {
        const Kind *kind = link->data;
        total += kind->count;
        if (count++ < MOST_NAMED)
            g_string_append_printf(list, "%s%s (%" G_GUINT64_FORMAT ")", list->len ? ", " : "",
                                   kind->name, kind->count);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(list, " and %u more", count - MOST_NAMED);
    return total == 0 ? NULL
                      : g_strdup_printf("Events of kinds that cvviz does not read, which are left "
                                        "out: %" G_GUINT64_FORMAT ". They are %s. babeltrace2 "
                                        "prints them.",
                                        total, list->str);
}
