#include "definitions.h"

#include <string.h>

#include "synthetic.h"
#include "viewer/format/kernel-trace.h"

typedef struct {
    const char *pattern, *call, *chain;
} Call;

static const Call calls[] = {
    {"*usleep", "clock_nanosleep", "do_nanosleep"},
    {"*fsync", "fsync", "io_schedule"},
    {"*poll", "poll", "do_sys_poll"},
    {"*touch", "", "handle_mm_fault"},
    {"*stopped", "", "do_signal_stop"},
    {"*", "futex", "futex_wait"},
};

static GHashTable *ids; /* of what is defined, by a text that tells it apart */
static gint64 last_frame, last_object, last_site;

void definitions_begin(void)
{
    g_clear_pointer(&ids, g_hash_table_unref);
    ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    last_frame = last_object = last_site = 0;
}

/* Takes `key`. Returns whether it is new, and has got the number after `last`. */
static gboolean number(char *key, gint64 *last, gint64 *id)
{
    *id = GPOINTER_TO_INT(g_hash_table_lookup(ids, key));
    gboolean is_new = *id == 0;
    *id = is_new ? ++*last : *id;
    g_hash_table_insert(ids, key, GINT_TO_POINTER(*id));
    return is_new;
}

static const char *module_of(const char *function)
{
    static const char *const libc[] = {"usleep", "fsync", "poll", "sched_yield", "sem_wait", NULL};
    if (g_str_has_prefix(function, "pthread") || g_strv_contains(libc, function))
        return "/lib/libc.so.6";
    if (strstr(function, "Monitor::") || strstr(function, "Safepoint"))
        return "/jdk/libjvm.so";
    if (g_str_has_prefix(function, "opal_") || g_str_has_prefix(function, "tokio::"))
        return "/lib/libruntime.so.1";
    if (g_str_has_prefix(function, "lttng"))
        return "/lib/liblttng-ust.so.1";
    return function[0] == 'X' ? "/lib/libX11.so.6" : "/app";
}

gint64 define_stack(const char *text)
{
    g_auto(GStrv) functions = g_strsplit(text, " ", -1);
    gint64 id = 0;
    for (char **name = functions; *name; name++) {
        gint64 caller = id;
        if (!number(g_strdup_printf("frame %d %s", (int)caller, *name), &last_frame, &id))
            continue;
        gboolean spins = g_str_has_suffix(*name, "!");
        g_strdelimit(*name, "!", '\0');
        add((Event){EVENT_MODULE, .definition = {id, .name = module_of(*name)}});
        add((Event){EVENT_LOCATION, .definition = {id, .module = id}});
        add((Event){EVENT_SYMBOL, .definition = {id, .line = 7, .flag = spins, .name = *name,
                                                 .file = "app.c", .callee = ""}});
        add((Event){EVENT_STACK, .definition = {id, .caller = caller, .location = id}});
    }
    return id;
}

gint64 define_object(const char *name)
{
    enum { SPACING = 256, CONDITION_WORDS = 40 };
    gint64 id = 0;
    if (!name || !number(g_strconcat("object ", name, NULL), &last_object, &id))
        return id;
    add((Event){EVENT_OBJECT,
                .definition = {id, .address = id * SPACING + CONDITION_WORDS, .pid = PID,
                               .kind = name[0] == '/' ? OBJECT_DESCRIPTOR : OBJECT_FUTEX}});
    add((Event){EVENT_OBJECT_NAME, .definition = {id, .name = name}});
    return id;
}

gint64 define_site(const char *stack, const char *object, int value)
{
    const Call *call = calls;
    while (!g_pattern_match_simple(call->pattern, stack))
        call++;
    /* FUTEX_WAIT_BITSET, since a plain wait inside a condition's is for its mutex. */
    DefinitionEvent site = {.stack = define_stack(stack),
                            .kernel_stack = define_stack(call->chain),
                            .object = define_object(object),
                            .operation = 9,
                            .value = value,
                            .flag = strstr(stack, "timed") || strstr(stack, "sleep"),
                            .name = call->call};
    if (number(g_strdup_printf("site %s %d %d", stack, (int)site.object, value), &last_site,
               &site.id))
        add((Event){EVENT_SITE, .definition = site});
    return site.id;
}
