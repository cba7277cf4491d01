#include "sites.h"

#include "reasons.h"
#include "viewer/format/futex-words.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/format/stops.h"
#include "viewer/timeline/merge/inner-ids.h"

enum { SMALLEST_PAGE = 4096 };

typedef struct {
    gint32 pid;
    ObjectKind kind;
    guint64 address;
    Text name;
    guint64 offset; /* of the address, in the variable of that name */
    guint32 condition_words;
} ObjectDefinition;

typedef struct {
    guint32 stack, kernel_stack, object, operation, value;
    Text call;
    gboolean has_timeout;
    guint32 number; /* once resolved */
} SiteDefinition;

void sites_init(Sites *sites, Stacks *stacks)
{
    *sites = (Sites){
        .sites = definitions_new(sizeof(WaitSite)),
        .objects = definitions_new(sizeof(WaitObject)),
        .stacks = stacks,
        .site_definitions = definitions_new(sizeof(SiteDefinition)),
        .object_definitions = definitions_new(sizeof(ObjectDefinition)),
        .object_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .open_joins = g_hash_table_new(NULL, NULL),
        .derived =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void sites_clear(Sites *sites)
{
    g_array_unref(sites->sites);
    g_array_unref(sites->objects);
    g_array_unref(sites->site_definitions);
    g_array_unref(sites->object_definitions);
    g_hash_table_unref(sites->object_numbers);
    g_hash_table_unref(sites->open_joins);
    g_hash_table_unref(sites->derived);
}

void sites_define(Sites *sites, EventType type, const DefinitionEvent *event)
{
    StringPool *strings = sites->stacks->strings;
    void *slot = definitions_slot(
        type == EVENT_SITE ? sites->site_definitions : sites->object_definitions, event->id);
    ObjectDefinition *object = slot;
    if (slot && type == EVENT_SITE) {
        *(SiteDefinition *)slot =
            (SiteDefinition){event->stack,     event->kernel_stack,
                             event->object,    event->operation,
                             event->value,     string_pool_add(strings, event->name),
                             event->flag != 0, 0};
    } else if (slot && type == EVENT_OBJECT) {
        guint32 words = event->condition_words ? event->condition_words : CONDITION_WORDS_OLD;
        *object = (ObjectDefinition){(gint32)event->pid, event->kind, event->address, 0, 0, words};
    } else if (slot) {
        object->name = string_pool_add(strings, event->name);
        object->offset = event->address;
    }
}

/* Takes `key`, which tells objects apart, and `name`. */
static guint32 intern_object(Sites *sites, char *key, char *name, WaitObject object)
{
    g_autofree char *own_key = key, *own_name = name;
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(sites->object_numbers, key));
    if (number)
        return number;
    object.name = string_pool_add(sites->stacks->strings, own_name);
    object.lock_kind = string_pool_add(sites->stacks->strings, lock_kind_names[object.kind]);
    object.traits |= runtimes_look_up(NAME_OBJECT, own_name).traits;
    g_hash_table_insert(sites->object_numbers, g_steal_pointer(&own_key),
                        GUINT_TO_POINTER(sites->objects->len));
    return g_array_append_val(sites->objects, object)->len - 1;
}

/* A site is resolved at its first wait, so the pid is still its process's. */
static char *lock_key(const Sites *sites, gint32 pid, LockKind kind, guint64 address)
{
    return g_strdup_printf("%d %u %u %" G_GINT64_MODIFIER "x", pid,
                           tasks_process_number(sites->tasks, pid), kind, address);
}

/*
 * The address of the lock that has this futex word. In glibc a lock's words come in aligned pairs.
 * A condition's waiters use the pair at `condition_words`, and those who signal it may wait 8 or
 * 24 bytes below; so its word is taken for that of a known condition that could hold it.
 */
static guint64 find_lock(const Sites *sites, const ObjectDefinition *word, LockKind kind)
{
    static const int distances[] = {0, 8, -8, 24, -24};
    enum { RWLOCK_WORDS = 8 };
    guint64 pair = word->address & ~(guint64)7;
    if (kind == LOCK_RWLOCK)
        return pair - RWLOCK_WORDS;
    if (kind != LOCK_CONDITION)
        return kind == LOCK_BARRIER ? pair : word->address;
    guint64 condition = pair - word->condition_words;
    for (gsize i = 0; i < G_N_ELEMENTS(distances); i++) {
        g_autofree char *key = lock_key(sites, word->pid, kind, condition + distances[i]);
        /* Conditions are 48 bytes, so two waiters' pairs are never this close. */
        if (g_hash_table_contains(sites->object_numbers, key))
            return condition + distances[i];
    }
    return condition;
}

/* Takes `key`. After dlclose or exec, another binary's variable can have a lock's address. */
static char *tell_variables_apart(const Sites *sites, char *key, const char *name)
{
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(sites->object_numbers, key));
    if (!number)
        return key;
    const WaitObject *first = &g_array_index(sites->objects, WaitObject, number);
    if ((first->traits & TRAIT_UNNAMED) ||
        g_str_equal(string_pool_get(sites->stacks->strings, first->name), name))
        return key;
    g_autofree char *shared = key;
    return g_strconcat(shared, " ", name, NULL);
}

static guint32 describe_lock(Sites *sites, const ObjectDefinition *word, const Reason *reason,
                             const WaitSite *wait)
{
    StringPool *strings = sites->stacks->strings;
    guint64 address = find_lock(sites, word, reason->lock_kind);
    gint64 offset = (gint64)(word->offset - (word->address - address));
    gboolean is_libcs = reason->lock_kind == LOCK_LIBC;
    char *name;
    if (is_libcs)
        name = g_strdup(string_pool_get(strings, wait->api));
    else if (!word->name)
        name = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
    else if (offset > 0)
        name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", string_pool_get(strings, word->name),
                               offset);
    else
        name = g_strdup(string_pool_get(strings, word->name));
    WaitObject lock = {.pid = word->pid,
                       .kind = reason->lock_kind,
                       .page_offset = address % SMALLEST_PAGE,
                       .traits = is_libcs || word->name ? 0 : TRAIT_UNNAMED};
    char *key = lock_key(sites, word->pid, reason->lock_kind, address);
    if (word->name && !is_libcs)
        key = tell_variables_apart(sites, key, name);
    guint32 number = intern_object(sites, key, name, lock);

    /* Many of libc's functions allocate, and any of them may be the first to wait for an arena. */
    if (is_libcs && wait->api_kind == API_ALLOCATOR)
        g_array_index(sites->objects, WaitObject, number).name = string_pool_add(strings, "malloc");
    return number;
}

static guint32 describe_descriptor(Sites *sites, const ObjectDefinition *descriptor,
                                   const Reason *reason)
{
    StringPool *strings = sites->stacks->strings;
    WaitObject object = {.kind = reason->lock_kind, .traits = descriptor->name ? 0 : TRAIT_UNNAMED};
    const char *path = string_pool_get(strings, descriptor->name);

    object.pid = descriptor->name ? 0 : descriptor->pid;
    char *name =
        descriptor->name ? g_strdup(path) : g_strdup_printf("fd %d", (int)descriptor->address);
    guint32 process = object.pid ? tasks_process_number(sites->tasks, object.pid) : 0;
    return intern_object(sites,
                         g_strdup_printf("%d %u %u %s", object.pid, process, object.kind, name),
                         name, object);
}

void sites_connect(Sites *sites, const EndpointEvent *event)
{
    guint32 number = describe_descriptor(
        sites, &(ObjectDefinition){.name = string_pool_add(sites->stacks->strings, event->name)},
        &(Reason){0});
    WaitObject *object = &g_array_index(sites->objects, WaitObject, number);
    object->ends[0] = tasks_process_number(sites->tasks, (gint32)event->pid);
    object->ends[1] = tasks_process_number(sites->tasks, (gint32)event->peer_pid);
}

static guint32 describe_task(Sites *sites, const char *noun, guint32 id, WaitObject object)
{
    char *name = id ? g_strdup_printf("%s %u", noun, id) : NULL;
    return name ? intern_object(sites, g_strdup(name), name, object) : 0;
}

static guint32 describe_thread(Sites *sites, gint32 tid)
{
    return describe_task(sites, "thread", tid, (WaitObject){.joined_tid = tid});
}

static guint32 describe_object(Sites *sites, const SiteDefinition *site, const Reason *reason,
                               const WaitSite *wait)
{
    ObjectDefinition object =
        *definitions_get(sites->object_definitions, ObjectDefinition, site->object);
    if (call_is_stop(string_pool_get(sites->stacks->strings, wait->api)))
        return 0;
    if (reason->is_join)
        return site->value > LAST_JOIN_STATE
                   ? describe_thread(sites, inner_ids_outer_tid(sites->tasks->inner_ids, object.pid,
                                                                (gint32)site->value))
                   : 0;
    /* The recorder gives a condition's layout in the value, where the waiter's stack shows it. */
    if (site->value == CONDITION_WORDS_OLD || site->value == CONDITION_WORDS_NEW)
        object.condition_words = site->value;
    if (object.kind == OBJECT_FUTEX && reason->lock_kind)
        return describe_lock(sites, &object, reason, wait);
    if (object.kind == OBJECT_DESCRIPTOR)
        return describe_descriptor(sites, &object, reason);
    return g_str_has_prefix(string_pool_get(sites->stacks->strings, site->call), "wait")
               ? describe_task(sites, "process", site->value, (WaitObject){0})
               : 0;
}

G_GNUC_NO_INLINE static guint32 resolve_definition(Sites *sites, SiteDefinition *definition)
{
    StringPool *strings = sites->stacks->strings;
    g_autofree char *call = g_strdup(string_pool_get(strings, definition->call));
    Evidence evidence = {sites->stacks,
                         stacks_resolve(sites->stacks, definition->stack),
                         stacks_resolve(sites->stacks, definition->kernel_stack),
                         call,
                         definition->operation,
                         definition->value};
    Reason reason = reason_find(&evidence);
    g_autofree char *api = g_strdup(reason.api);
    WaitSite site = {.stack = evidence.stack,
                     .api = string_pool_add(strings, api),
                     .api_kind = runtimes_look_up(NAME_CALL, api).api_kind,
                     .state = reason.state,
                     .is_yield = reason.is_yield,
                     .is_tracers = reason.is_tracers,
                     .has_timeout = definition->has_timeout};
    site.object = describe_object(sites, definition, &reason, &site);
    if (reason.is_join && !site.object)
        g_hash_table_add(sites->open_joins, GUINT_TO_POINTER(sites->sites->len));
    return definition->number = g_array_append_val(sites->sites, site)->len - 1;
}

guint32 sites_resolve(Sites *sites, gint64 id)
{
    SiteDefinition *definition = definitions_get(sites->site_definitions, SiteDefinition, id);
    if (definition->number || definitions_index(sites->site_definitions, id) == 0)
        return definition->number;
    return resolve_definition(sites, definition);
}

static guint32 intern_site(Sites *sites, const WaitSite *site)
{
    g_autoptr(GBytes) key = g_bytes_new(site, sizeof *site);
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(sites->derived, key));
    if (number)
        return number;
    g_hash_table_insert(sites->derived, g_steal_pointer(&key), GUINT_TO_POINTER(sites->sites->len));
    return g_array_append_vals(sites->sites, site, 1)->len - 1;
}

guint32 sites_add_stop(Sites *sites, const char *call, guint32 stack)
{
    return intern_site(sites, &(WaitSite){.stack = stack,
                                          .api = string_pool_add(sites->stacks->strings, call),
                                          .state = STATE_SLEEP});
}

gboolean sites_is_stop(const Sites *sites, guint32 number)
{
    const WaitSite *site = sites_get(sites, number);
    return site->state == STATE_SLEEP &&
           call_is_stop(string_pool_get(sites->stacks->strings, site->api));
}

gboolean sites_is_open_join(const Sites *sites, guint32 number)
{
    return g_hash_table_size(sites->open_joins) > 0 &&
           g_hash_table_contains(sites->open_joins, GUINT_TO_POINTER(number));
}

guint32 sites_complete_join(Sites *sites, guint32 number, gint32 tid)
{
    WaitSite site = *sites_get(sites, number);
    site.object = describe_thread(sites, tid);
    return intern_site(sites, &site);
}

Text sites_file_name(Sites *sites, gint64 object)
{
    Text name = definitions_get(sites->object_definitions, ObjectDefinition, object)->name;
    return string_pool_get(sites->stacks->strings, name)[0] == '/' ? name : 0;
}
