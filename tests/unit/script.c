#include "script.h"

#include "definitions.h"
#include "suite.h"
#include "synthetic.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/kernel-trace.h"

/* The order of the events of one instant. */
typedef enum { BEING_BORN, SIGNALLING, WAKING, PASSING, LEAVING, ARRIVING, RUNNING } Turn;

typedef struct {
    Event event;
    Turn turn;
} Cue;

static GArray *cues, *owners;
static GPtrArray *actors;
static int core_count;
static const Recording *recording;
static Selection *selection;

static void cue(gint64 time, Turn turn, Event event)
{
    event.time = time;
    g_array_append_vals(cues, &(Cue){event, turn}, 1);
}

static void cue_wakeup(const Actor *actor)
{
    cue(actor->now, WAKING,
        (Event){EVENT_WAKEUP, .task = {.tid = actor->tid, .name = actor->name}});
}

static void cue_switch(const Actor *actor, Turn turn, int core, gboolean arrives, int state)
{
    cue(actor->now, turn,
        (Event){EVENT_SWITCH, core,
                .sched_switch = {arrives ? 0 : actor->tid, state, arrives ? actor->tid : 0,
                                 actor->name, actor->name}});
}

/* Between two waits a thread passes over a core that is no one else's. */
static void leave_core(Actor *actor, int state, gint64 site)
{
    Turn turn = actor->is_on_core ? LEAVING : PASSING;
    int core = actor->is_on_core ? actor->core : core_count;
    if (!actor->is_on_core)
        cue_switch(actor, turn, core, TRUE, RUNNABLE);
    if (site)
        cue(actor->now, turn, (Event){EVENT_WAIT, .stack = {actor->tid, .site = site}});
    cue_switch(actor, turn, core, FALSE, state);
    actor->is_on_core = FALSE;
}

static Actor *add_actor(const char *name, int start, int core, gboolean is_rival)
{
    Actor *actor = g_new(Actor, 1);
    *actor = (Actor){PID + (int)actors->len, core, (gint64)start * MS, .name = name};
    g_ptr_array_add(actors, actor);
    int parent = is_rival ? 1 : PID;
    if (actor->tid != PID)
        cue(actor->now, BEING_BORN,
            (Event){EVENT_FORK, .fork = {parent, parent, actor->tid, is_rival ? actor->tid : PID}});
    cue_wakeup(actor);
    return actor;
}

Actor *script_thread(const char *name, int start, int core)
{
    return add_actor(name, start, core, FALSE);
}

Actor *script_rival(const char *name, int start, int core)
{
    return add_actor(name, start, core, TRUE);
}

Actor *script_begin(int cores)
{
    cues = g_array_new(FALSE, FALSE, sizeof(Cue));
    owners = g_array_new(FALSE, FALSE, sizeof(OwnerEvent));
    actors = g_ptr_array_new_with_free_func(g_free);
    core_count = cores;
    begin();
    definitions_begin();
    return script_thread("main", 0, 0);
}

void work(Actor *actor, int ms, const char *stack)
{
    if (!actor->is_on_core)
        cue_switch(actor, ARRIVING, actor->core, TRUE, RUNNABLE);
    actor->is_on_core = TRUE;
    gint64 id = stack ? define_stack(stack) : 0;
    for (int i = 0; i < ms; i++, actor->now += MS)
        if (id)
            cue(actor->now, RUNNING, (Event){EVENT_SAMPLE, .stack = {actor->tid, .stack = id}});
}

void queue(Actor *actor, int ms)
{
    if (actor->is_on_core && ms > 0)
        leave_core(actor, RUNNABLE, 0);
    actor->now += (gint64)ms * MS;
}

static void wait_at(Actor *actor, int ms, gint64 site, WakeSource source, const Actor *waker)
{
    if (ms == 0)
        return;
    leave_core(actor, SLEEPING, site);
    actor->is_endless = ms == FOREVER;
    if (actor->is_endless)
        return;
    actor->now += (gint64)ms * MS;
    cue(actor->now, WAKING,
        (Event){EVENT_WAKING, .stack = {actor->tid, waker ? waker->tid : 0, source}});
    cue_wakeup(actor);
}

void block(Actor *actor, int ms, const char *stack, const char *object, const Actor *waker)
{
    gboolean is_disks = g_str_has_suffix(stack, "fsync") || g_str_has_suffix(stack, "touch");
    WakeSource source = is_disks ? WAKE_BY_DEVICE : WAKE_BY_TIMER;
    wait_at(actor, ms, define_site(stack, object, 1), waker ? WAKE_BY_THREAD : source, waker);
}

void woken_from(const Actor *actor, const Actor *waker, const char *stack)
{
    cue(actor->now, SIGNALLING,
        (Event){EVENT_WAKER_STACK,
                .stack = {actor->tid, waker->tid, .stack = define_stack(stack)}});
}

void join(Actor *actor, int ms, const Actor *other)
{
    wait_at(actor, ms, define_site("main pthread_join", NULL, other->tid), WAKE_BY_THREAD, other);
}

void starve(Actor *actor, const char *stack, const char *mutex, const Actor *owner)
{
    block(actor, FOREVER, stack, mutex, NULL);
    g_array_append_vals(owners, &(OwnerEvent){actor->tid, owner->tid, 0}, 1);
}

void script_throttled(int time, int total)
{
    cue((gint64)time * MS, RUNNING,
        (Event){EVENT_COUNTERS, .counters = {.throttled_ns = (gint64)total * MS}});
}

void script_loss(int from, int to, int core)
{
    cue((gint64)from * MS, RUNNING,
        (Event){EVENT_LOSS, core, .loss = {LOSS_SCHEDULER, (gint64)to * MS, 1}});
}

void script_event(int time, Event event)
{
    cue((gint64)time * MS, RUNNING, event);
}

static int compare_cues(const void *a, const void *b)
{
    const Cue *left = a, *right = b;
    if (left->event.time != right->event.time)
        return left->event.time < right->event.time ? -1 : 1;
    return (int)left->turn - (int)right->turn;
}

void script_end(int time)
{
    gint64 end = (gint64)time * MS;
    for (guint i = 0; i < actors->len; i++) {
        Actor *actor = actors->pdata[i];
        if (!actor->is_endless)
            leave_core(actor, DEAD, 0);
    }
    for (guint i = 0; i < owners->len; i++)
        cue(end, RUNNING, (Event){EVENT_OWNER, .owner = g_array_index(owners, OwnerEvent, i)});
    g_array_sort(cues, compare_cues);
    for (guint i = 0; i < cues->len; i++) {
        const Event *event = &g_array_index(cues, Cue, i).event;
        if (event->type == EVENT_LOSS)
            lose(event->time, event->loss.until, event->cpu);
        else if (event->time <= end)
            add(*event);
    }
    g_array_unref(cues);
    g_array_unref(owners);
    g_ptr_array_unref(actors);
    recording = recording_of(finish(end), core_count);
    script_select((SelectionRequest){0});
}

void script_select(SelectionRequest request)
{
    selection_free(selection);
    selection = selection_new(recording, &request, NULL);
    ck_assert_ptr_nonnull(selection);
}

const Selection *script_selection(void)
{
    return selection;
}

static GString *fresh_text(void)
{
    static GString *text;
    return text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
}

/* Both reports begin with a name and a time. Takes `table`. */
static const char *describe_rows(Table *table)
{
    GString *text = fresh_text();
    for (gsize row = 0; row < table->row_count; row++) {
        Cell cells[TABLE_MAX_COLUMNS];
        table->make_row(table, row, cells);
        const Cell *subject = &cells[table_column(table, "subject")];
        g_string_append_printf(text, "%s%s %.12g", row ? "; " : "", cells[0].text,
                               (double)cells[1].integer / MS);
        if (subject->type == CELL_TEXT)
            g_string_append_printf(text, " %s", subject->text);
    }
    table_free(table);
    return text->str;
}

const char *scaling_rows(void)
{
    return describe_rows(report_scaling(selection));
}

const char *finding_rows(void)
{
    return describe_rows(report_findings(selection));
}

const char *first_evidence(void)
{
    g_autoptr(Table) table = report_findings(selection);
    ck_assert_uint_gt(table->row_count, 0);
    Cell cells[TABLE_MAX_COLUMNS];
    table->make_row(table, 0, cells);
    return g_string_append(fresh_text(), cells[table_column(table, "evidence")].text)->str;
}

const char *caveat(void)
{
    g_autoptr(Table) table = report_findings(selection);
    return g_string_append(fresh_text(), table->caveat ? table->caveat : "")->str;
}
