#include "jits.h"

#include "jit-names.h"
#include "jit-process.h"
#include "viewer/format/directory.h"
#include "viewer/format/pattern.h"
#include "viewer/record/clock.h"
#include "viewer/record/procfs/proc.h"
#include "viewer/record/program/target.h"

/*
 * While a jitdump's writer may be holding back records, an address has a location for each period.
 */
#define UNSURE_PERIOD (100 * MILLISECOND)

/* A location that waits for its name. */
typedef struct {
    guint64 address;
    gint64 period; /* or 0 */
    gint64 first_time, last_time;
    guint32 id;
} Unnamed;

typedef struct {
    JitProcess *process;
    GHashTable *unnamed;
    GHashTable *named; /* the locations, by CodeEntry or CodeLine; NULL is for the ambiguous */
    gint64 gone_since; /* or 0 */
} Member;

struct Jits {
    Catalog *catalog;
    RuntimeSetup setup;
    GHashTable *members; /* by pid */
};

static guint hash_unnamed(const void *key)
{
    const Unnamed *unnamed = key;
    return (guint)(unnamed->address + (guint64)unnamed->period * 0x9e3779b1);
}

static gboolean equal_unnamed(const void *a, const void *b)
{
    const Unnamed *left = a, *right = b;
    return left->address == right->address && left->period == right->period;
}

static void member_free(void *data)
{
    Member *member = data;
    g_hash_table_unref(member->unnamed);
    g_hash_table_unref(member->named);
    jit_process_close(member->process);
    jit_process_unref(member->process);
    g_free(member);
}

Jits *jits_new(Catalog *catalog)
{
    Jits *jits = g_new(Jits, 1);
    *jits = (Jits){catalog, .members = g_hash_table_new_full(NULL, NULL, NULL, member_free)};
    return jits;
}

void jits_free(Jits *jits)
{
    if (jits)
        g_hash_table_unref(jits->members);
    g_free(jits);
}

RuntimeSetup *jits_setup(Jits *jits)
{
    return &jits->setup;
}

static Member *find_member(const Jits *jits, gint32 pid)
{
    return g_hash_table_lookup(jits->members, GINT_TO_POINTER(pid));
}

static Member *add_member(Jits *jits, gint32 pid, gint64 since)
{
    Member *member = g_new(Member, 1);
    *member = (Member){jit_process_new(pid, since),
                       g_hash_table_new_full(hash_unnamed, equal_unnamed, g_free, NULL),
                       g_hash_table_new(NULL, NULL), 0};
    g_hash_table_insert(jits->members, GINT_TO_POINTER(pid), member);
    return member;
}

static Member *get_member(Jits *jits, gint32 pid)
{
    ProcStat stat;
    Member *member = find_member(jits, pid);
    return member ? member
                  : add_member(jits, pid,
                               proc_read_stat(pid, &stat) ? proc_birth_time(&stat)
                                                          : clock_now() - SECOND);
}

static const CodeEntry *find_entry(const JitProcess *process, guint64 address, gint64 from,
                                   gint64 to, gboolean *is_ambiguous)
{
    const CodeEntry *entry = NULL;
    for (*is_ambiguous = FALSE; process && !entry && !*is_ambiguous; process = process->parent) {
        entry =
            process->code ? code_table_find(process->code, address, from, to, is_ambiguous) : NULL;
        /* What the parent made after the fork is not the child's. */
        from = to = process->since;
    }
    return entry;
}

static const CodeLine *find_line(const CodeEntry *entry, guint64 address)
{
    const CodeLine *found = NULL;
    for (guint i = 0; entry && entry->lines && i < entry->lines->len &&
                      g_array_index(entry->lines, CodeLine, i).address <= address;
         i++)
        found = &g_array_index(entry->lines, CodeLine, i);
    return found;
}

static void name_location(Jits *jits, const JitProcess *process, guint32 id, const CodeEntry *entry,
                          guint64 address)
{
    g_auto(JitName) name = jit_name_parse(entry->name, process->runtime);
    const CodeLine *line = find_line(entry, address);
    catalog_name_location(jits->catalog, id, name.is_stub ? MODULE_JIT_STUB : MODULE_JIT, address,
                          &(SourceFrame){name.function, line ? (char *)line->file : name.file,
                                         line ? line->line : name.line});
}

/* With `is_final`, no more is waited for. */
static void name_the_unnamed(Jits *jits, Member *member, gboolean is_final)
{
    JitProcess *process = member->process;
    if (g_hash_table_size(member->unnamed) == 0)
        return;
    gint64 read_before = process->map.offset + process->dump.offset;
    jit_process_read(process, catalog_helper(jits->catalog));
    if (!is_final && read_before == process->map.offset + process->dump.offset)
        return;
    GHashTableIter all;
    g_hash_table_iter_init(&all, member->unnamed);
    for (void *key; g_hash_table_iter_next(&all, &key, NULL);) {
        const Unnamed *unnamed = key;
        if (!is_final && unnamed->period && unnamed->last_time > process->dump.complete_until)
            continue;
        gboolean is_ambiguous;
        const CodeEntry *entry = find_entry(process, unnamed->address, unnamed->first_time,
                                            unnamed->last_time, &is_ambiguous);
        if (entry)
            name_location(jits, process, unnamed->id, entry, unnamed->address);
        if (entry || is_ambiguous || is_final)
            g_hash_table_iter_remove(&all);
    }
}

void jits_note_fork(Jits *jits, gint32 parent, gint32 child, gint64 time)
{
    Member *forker = find_member(jits, parent), *earlier = find_member(jits, child);
    /* /proc may have shown the child before its fork was read. */
    if (parent == child ||
        (earlier && !earlier->gone_since && earlier->process->since + SECOND > time))
        return;
    if (earlier)
        name_the_unnamed(jits, earlier, TRUE);
    JitProcess *process = add_member(jits, child, time)->process;
    if (!forker || !forker->process->is_identified)
        return;
    jit_process_read(forker->process, catalog_helper(jits->catalog));
    process->parent = jit_process_ref(forker->process);
    process->runtime = forker->process->runtime;
    process->owes_map = forker->process->owes_map && process->runtime == RUNTIME_PYTHON;
    if (process->owes_map)
        jit_process_identify(process);
}

void jits_note_exec(Jits *jits, gint32 pid, gint64 time)
{
    Member *member = find_member(jits, pid);
    if (!member) {
        add_member(jits, pid, time);
        return;
    }
    name_the_unnamed(jits, member, TRUE);
    g_clear_pointer(&member->process->parent, jit_process_unref);
    member->process->runtime = RUNTIME_NONE;
    /* A program that has written no map yet may write one of its own. */
    member->process->owes_map &= member->process->map.fd >= 0;
}

void jits_note_file(Jits *jits, gint32 pid, const char *path, guint64 from, guint64 to)
{
    Helper *helper = catalog_helper(jits->catalog);
    if (pattern_matches("jit-*.dump", path_last_part(path)))
        jit_process_open_dump(get_member(jits, pid)->process, helper, path, from, to);
    Runtime runtime = runtime_of_binary(path);
    if (!runtime)
        return;
    JitProcess *process = get_member(jits, pid)->process;
    if (process->runtime != runtime) {
        g_auto(GStrv) arguments = target_command(pid);
        process->runtime = runtime;
        process->owes_map = runtime_setup_caused_map(&jits->setup, runtime, arguments);
        jit_process_read(process, helper);
    }
    runtime_setup_tell(&jits->setup, path, process->map.fd >= 0 || process->dump.fd >= 0);
}

static guint32 locate_unnamed(Jits *jits, Member *member, Unnamed wanted)
{
    Unnamed *unnamed = g_hash_table_lookup(member->unnamed, &wanted);
    if (!unnamed) {
        wanted.id = catalog_new_location(jits->catalog, wanted.address);
        g_hash_table_add(member->unnamed, unnamed = g_memdup2(&wanted, sizeof wanted));
    }
    unnamed->last_time = wanted.last_time;
    return unnamed->id;
}

guint32 jits_locate(Jits *jits, gint32 pid, guint64 address, gint64 time)
{
    Member *member = get_member(jits, pid);
    JitProcess *process = member->process;
    if (time > process->read_at) {
        name_the_unnamed(jits, member, FALSE);
        if (time > process->read_at)
            jit_process_read(process, catalog_helper(jits->catalog));
    }
    if (process->dump.fd >= 0 && time > process->dump.complete_until)
        return locate_unnamed(jits, member,
                              (Unnamed){address, time / UNSURE_PERIOD, time, time, 0});
    gboolean is_ambiguous;
    const CodeEntry *entry = find_entry(process, address, time, time, &is_ambiguous);
    if (!entry && !is_ambiguous)
        return locate_unnamed(jits, member, (Unnamed){address, 0, time, time, 0});

    const CodeLine *line = find_line(entry, address);
    const void *key = line ? (const void *)line : entry;
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(member->named, key));
    if (id)
        return id;
    id = catalog_new_location(jits->catalog, address);
    g_hash_table_insert(member->named, (void *)key, GUINT_TO_POINTER(id));
    if (entry)
        name_location(jits, process, id, entry, address);
    return id;
}

void jits_advance(Jits *jits, gint64 drained)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, jits->members);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        Member *member = value;
        gboolean has_ended = member->gone_since && member->gone_since < drained;
        name_the_unnamed(jits, member, has_ended);
        if (has_ended)
            g_hash_table_iter_remove(&all);
        else if (!member->gone_since && proc_is_gone(member->process->pid))
            member->gone_since = clock_now();
    }
}

void jits_settle(Jits *jits)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, jits->members);
    for (void *member; g_hash_table_iter_next(&all, NULL, &member);) {
        name_the_unnamed(jits, member, TRUE);
        g_hash_table_remove_all(((Member *)member)->named);
    }
}
