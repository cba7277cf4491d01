/*
 * The report "stacks": the stacks of one instant, merged by function from the outermost frame
 * inwards. Stacks that end in one function share a leaf only if they do the same there, so that two
 * threads that want different locks stay apart.
 */
#include "reports.h"
#include "viewer/analysis/diagnosis/stuck.h"
#include "viewer/analysis/latency/follow.h"
#include "viewer/analysis/tables/call-tree.h"
#include "viewer/analysis/waits/holders.h"

/* clang-format off */
#define STACK_COLUMNS(heading) FUNCTION_COLUMNS, {"count", "COUNT", FALSE}, \
    {"label", heading, FALSE}, {"names", NULL, FALSE}, {"tids", NULL, FALSE}, \
    {"threads", NULL, FALSE}, {"state", "STATE", FALSE}, {"api", "API", TRUE}, \
    {"object", "OBJECT", TRUE}, SOURCE_COLUMNS, EXAMPLE_COLUMNS, \
    {"deadlocked", "DEADLOCKED", TRUE}, {"holds", "HOLDS", TRUE}
/* clang-format on */

static const Column thread_columns[] = {STACK_COLUMNS("THREADS"), {0}};
static const Column span_columns[] = {STACK_COLUMNS("SPANS"), {0}};

enum { NAMES_IN_LABEL = 3 };

/* A thread or an open span, with its stack. */
typedef struct {
    const char *name, *tid, *thread;
    Example example;
    State state;
    const WaitSite *site;
    GPtrArray *frames; /* innermost first */
    gboolean is_deadlocked;
    guint32 held; /* a lock that another thread waits for, or 0 */
} Member;

/* What the members of one node have in common. All but the first two are a leaf's. */
typedef struct {
    Text module, function;
    guint32 is_leaf, state, object;
    Text api;
    guint32 is_deadlocked, held;
} NodeKey;

static void member_free(void *data)
{
    g_ptr_array_unref(((Member *)data)->frames);
    g_free(data);
}

static Member *member_new(const Table *table, const Thread *thread)
{
    const Selection *selection = table->context;
    const Timeline *timeline = selection->timeline;
    Moment moment = timeline_moment(timeline, thread, selection_instant(selection));
    selection_clip(selection, &moment.time);
    const char *tid = table_printf(table, "%d", thread->tid).text;
    Member *member = g_new(Member, 1);
    *member = (Member){
        .name = thread->name ? timeline_text(timeline, thread->name) : tid,
        .tid = tid,
        .thread = table_printf(table, "%td", thread - timeline->threads).text,
        .example = {moment.time, timeline_reference(timeline, thread)},
        .state = moment.state,
        .site = &timeline->sites[moment.site],
        .frames = g_ptr_array_new(),
    };
    call_tree_list_frames(selection, moment.stack, member->frames);
    return member;
}

static void list_threads(const Table *table, GPtrArray *members)
{
    const Selection *selection = table->context;
    gint64 now = selection_instant(selection);
    for (guint i = 0; i < selection->threads->len; i++) {
        const Thread *thread = selection_thread(selection, i);
        if (thread->start <= now && now < thread->end)
            g_ptr_array_add(members, member_new(table, thread));
    }
}

static void list_spans(const Table *table, GPtrArray *members)
{
    const Selection *selection = table->context;
    const Timeline *timeline = selection->timeline;
    g_autoptr(GPtrArray) spans = selection_open_spans(selection);
    g_autoptr(HandOvers) hand_overs = hand_overs_get(selection);
    for (guint i = 0; i < spans->len; i++) {
        const Marker *span = spans->pdata[i];
        Whereabouts work = follow_to_instant(hand_overs, span, selection_instant(selection));
        if (!work.is_on_thread)
            continue;
        Member *member = member_new(table, work.thread);
        member->name = timeline_text(timeline, span->text);
        member->example.time = (Interval){span->start, span->start + span->duration};
        g_ptr_array_add(members, member);
    }
}

static const Frame *frame_at(const Member *member, guint depth)
{
    return member->frames->pdata[member->frames->len - 1 - depth];
}

static gboolean ends_at(const Member *member, guint depth)
{
    return depth + 1 == member->frames->len;
}

static GBytes *key_at(const Member *member, guint depth)
{
    const Frame *frame = frame_at(member, depth);
    NodeKey key = {.module = frame ? frame->module : 0, .function = frame ? frame->function : 0};
    if (ends_at(member, depth))
        key = (NodeKey){key.module,
                        key.function,
                        TRUE,
                        member->state,
                        member->site->object,
                        member->site->api,
                        member->is_deadlocked,
                        member->held};
    return g_bytes_new(&key, sizeof key);
}

static int compare_sizes(const void *a, const void *b)
{
    guint left = (*(GPtrArray *const *)a)->len, right = (*(GPtrArray *const *)b)->len;
    return (left < right) - (left > right);
}

/* The members of each node at this depth, the largest node first. */
static GPtrArray *split(const GPtrArray *members, guint depth)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < members->len; i++) {
        g_autoptr(GBytes) key = key_at(members->pdata[i], depth);
        GPtrArray *node = g_hash_table_lookup(by_key, key);
        if (!node) {
            node = g_ptr_array_new();
            g_ptr_array_add(nodes, node);
            g_hash_table_insert(by_key, g_bytes_ref(key), node);
        }
        g_ptr_array_add(node, members->pdata[i]);
    }
    g_ptr_array_sort(nodes, compare_sizes);
    return nodes;
}

/* Returns how often `key` has come by now. */
static guint count_up(GHashTable *counts, const void *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    return count;
}

/* The members are in one function, but not all on one line. */
static const Frame *commonest_frame(const GPtrArray *members, guint depth)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const Frame *commonest = NULL;
    for (guint i = 0, most = 0; i < members->len; i++) {
        const Frame *frame = frame_at(members->pdata[i], depth);
        guint count = count_up(counts, frame);
        commonest = count > most ? frame : commonest;
        most = MAX(most, count);
    }
    return commonest;
}

/* As "main, worker (8), reader and 2 more". */
static Cell label_cell(const Table *table, const GPtrArray *members)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *names[NAMES_IN_LABEL];
    guint name_count = 0, rest = members->len;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        if (count_up(counts, member->name) == 1 && name_count < NAMES_IN_LABEL)
            names[name_count++] = member->name;
    }
    g_autoptr(GString) label = g_string_new(NULL);
    for (guint i = 0; i < name_count; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, names[i]));
        g_string_append_printf(label, "%s%s", i ? ", " : "", names[i]);
        if (count > 1)
            g_string_append_printf(label, " (%u)", count);
        rest -= count;
    }
    if (rest > 0)
        g_string_append_printf(label, " and %u more", rest);
    return table_printf(table, "%s", label->str);
}

/* The text at `offset` in each member. */
static Cell list_cell(const Table *table, const GPtrArray *members, gsize offset)
{
    const char **list = g_new0(const char *, members->len + 1);
    for (guint i = 0; i < members->len; i++)
        list[i] = G_STRUCT_MEMBER(const char *, members->pdata[i], offset);
    g_hash_table_insert(table->lists, list, list);
    return (Cell){CELL_LIST, .list = list};
}

static Example longest_example(const GPtrArray *members)
{
    Example longest = ((const Member *)members->pdata[0])->example;
    for (guint i = 1; i < members->len; i++) {
        Example example = ((const Member *)members->pdata[i])->example;
        if (example.time.to - example.time.from > longest.time.to - longest.time.from)
            longest = example;
    }
    return longest;
}

static void add_row(Table *table, const LockTable *locks, const GPtrArray *members, guint depth)
{
    const Timeline *timeline = ((const Selection *)table->context)->timeline;
    const Member *first = members->pdata[0];
    const Frame *frame = commonest_frame(members, depth);
    gboolean is_leaf = ends_at(first, depth);

    Cell cells[TABLE_MAX_COLUMNS],
        *cell = call_tree_put_function(cells, timeline, (int)depth, frame);
    *cell++ = cell_integer(members->len);
    *cell++ = label_cell(table, members);
    *cell++ = list_cell(table, members, offsetof(Member, name));
    *cell++ = list_cell(table, members, offsetof(Member, tid));
    *cell++ = list_cell(table, members, offsetof(Member, thread));
    *cell++ = cell_if(is_leaf, cell_text(state_names[first->state]));
    *cell++ = cell_if(is_leaf, cell_name(timeline_text(timeline, first->site->api)));
    *cell++ = cell_if(
        is_leaf, cell_name(timeline_name(timeline, timeline->objects[first->site->object].name)));
    cell = call_tree_put_source(cell, timeline, frame);
    cell = report_put_example(cell, longest_example(members));
    *cell++ = cell_boolean(is_leaf && first->is_deadlocked);
    *cell = is_leaf && first->held
                ? report_lock_cell(table, timeline, lock_table_get(locks, first->held))
                : cell_unknown();
    table_add_row(table, cells);
}

static void add_rows(Table *table, const LockTable *locks, const GPtrArray *members, guint depth)
{
    g_autoptr(GPtrArray) nodes = split(members, depth);
    for (guint i = 0; i < nodes->len; i++) {
        const GPtrArray *node = nodes->pdata[i];
        add_row(table, locks, node, depth);
        if (!ends_at(node->pdata[0], depth))
            add_rows(table, locks, node, depth + 1);
    }
}

/* By thread: a lock that it has at `time`, and that another thread then waits for; or 0. */
static guint32 *find_held_locks(const Waits *waits, gint64 time)
{
    const Timeline *timeline = &waits->timeline;
    guint32 *held = g_new0(guint32, timeline->thread_count);
    for (const Thread *thread = timeline->threads;
         thread < timeline->threads + timeline->thread_count; thread++) {
        if (time < thread->start || time >= thread->end)
            continue;
        guint64 index = timeline_find_segment(timeline, thread, time);
        if (waits_kind(waits, thread, index) != WAIT_LOCK)
            continue;
        guint32 lock = lock_table_find(&waits->locks, &timeline->segments[index]);
        if (!lock)
            continue;
        Hold hold = hold_first(waits, lock, (Interval){time, time + 1});
        if (hold_next(&hold) && hold.release->thread != timeline_reference(timeline, thread))
            held[hold.release->thread - 1] = lock;
    }
    return held;
}

static void mark_members(GPtrArray *members, const Waits *waits, gint64 time)
{
    g_auto(Stuck) stuck;
    stuck_init(&stuck, waits);
    g_autofree guint32 *held = find_held_locks(waits, time);
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        member->is_deadlocked = stuck_is_deadlocked(&stuck, member->example.thread - 1, time);
        member->held = held[member->example.thread - 1];
    }
}

Table *report_stacks(const Selection *selection)
{
    gboolean is_by_span = selection->options.by == BY_SPAN;
    Table *table = table_new(is_by_span ? span_columns : thread_columns);
    table->shape = SHAPE_TREE;
    table->context = selection;
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(member_free);
    (is_by_span ? list_spans : list_threads)(table, members);
    g_autoptr(Waits) waits = waits_get(selection);
    mark_members(members, waits, selection_instant(selection));
    add_rows(table, &waits->locks, members, 0);
    return table;
}
