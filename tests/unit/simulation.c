#include "simulation.h"

#include "definitions.h"
#include "suite.h"
#include "viewer/format/kernel-trace.h"

/* The last tids are single-threaded processes beside the program. */
enum { RIVALS = 2, MOST_CORES = 4, OPEN_SPANS = 6, WARM_UP_STEPS = 40 };

typedef struct {
    int tid, pid;
    Truth truth;
    int last_core;
    gint64 site;  /* of its last wait */
    gint64 woken; /* when that ended; -1 once it has had a core */
} Player;

static Simulation simulation;

static struct Machine {
    GRand *chance;
    gint64 now;
    gboolean is_recorded;
    Player players[SIMULATED_TIDS], *occupants[MOST_CORES];
    Interval gaps[MOST_CORES];
    int open_spans[OPEN_SPANS], last_id;
} machine;

static int below(int limit)
{
    return g_rand_int_range(machine.chance, 0, limit);
}

static Player *find_player(State state)
{
    for (int i = 0, first = below(SIMULATED_TIDS); i < SIMULATED_TIDS; i++) {
        Player *player = &machine.players[(first + i) % SIMULATED_TIDS];
        if (player->truth.state == state)
            return player;
    }
    return NULL;
}

static gboolean is_ours(const Player *player)
{
    return player && player->pid == PID;
}

static gboolean is_losing(int core)
{
    return core >= 0 && machine.now > machine.gaps[core].from &&
           machine.now < machine.gaps[core].to;
}

/* An event of one capture level, through the ring of a core or, with -1, through none. */
static void emit(Sight sight, int core, Event event)
{
    event.time = machine.now;
    event.cpu = core;
    if (machine.is_recorded && sight == simulation.sight && !is_losing(core))
        add(event);
}

static gint64 choose_site(void)
{
    static const char *const waits[][2] = {{"main update pthread_mutex_lock", "a"},
                                           {"main pthread_mutex_lock", "b"},
                                           {"main save fsync", "/log"},
                                           {"main usleep", NULL}};
    const char *const *wait = waits[below(G_N_ELEMENTS(waits))];
    return define_site(wait[0], wait[1], 1);
}

static ThreadEvent as_seen(const Player *player)
{
    static const SeenState seen[STATES] = {[STATE_EXECUTION] = SEEN_RUNNING,
                                           [STATE_PREEMPTION] = SEEN_QUEUED,
                                           [STATE_BLOCKED] = SEEN_BLOCKED,
                                           [STATE_UNKNOWN] = SEEN_ENDED};
    return (ThreadEvent){player->pid, player->tid, seen[player->truth.state], player->last_core,
                         .site = player->truth.state == STATE_BLOCKED ? player->site : 0};
}

static void become(Player *player, State state, int core)
{
    player->truth = (Truth){state, core};
    player->last_core = core < 0 ? player->last_core : core;
    if (is_ours(player))
        emit(SEES_SAMPLES, -1, (Event){EVENT_ESTIMATE, .thread = as_seen(player)});
}

static void announce(Sight sight, int core, const Player *child)
{
    int parent = is_ours(child) ? PID : 1;
    emit(sight, core, (Event){EVENT_FORK, .fork = {parent, parent, child->tid, child->pid}});
    emit(sight, core, (Event){EVENT_WAKEUP, .task = {.tid = child->tid, .name = "test"}});
}

static void create_thread(int core)
{
    Player *child = find_player(STATE_UNKNOWN);
    if (!child)
        return;
    announce(SEES_ALL, core, child);
    if (is_ours(child))
        announce(SEES_PROCESS, core, child);
    child->woken = -1;
    become(child, STATE_PREEMPTION, -1);
}

static void wake_thread(int core)
{
    Player *player = find_player(STATE_BLOCKED);
    const Player *waker = machine.occupants[core];
    if (!player)
        return;
    emit(SEES_ALL, core,
         (Event){EVENT_WAKING, .stack = {player->tid, waker ? waker->tid : 0,
                                         waker ? WAKE_BY_THREAD : WAKE_BY_TIMER}});
    emit(SEES_ALL, core, (Event){EVENT_WAKEUP, .task = {.tid = player->tid, .name = "test"}});
    player->woken = machine.now;
    become(player, STATE_PREEMPTION, -1);
}

/* Returns the state as the kernel has it. The main thread lives on. */
static int depart(Player *player, int core)
{
    int fate = below(20);
    int state = fate == 0 && player->tid != PID ? DEAD : fate < 12 ? SLEEPING : RUNNABLE;
    player->site = state == SLEEPING && below(5) ? choose_site() : 0;
    player->woken = -1;
    if (player->site)
        emit(SEES_ALL, core, (Event){EVENT_WAIT, .stack = {player->tid, .site = player->site}});
    if (is_ours(player))
        emit(SEES_PROCESS, core,
             (Event){EVENT_DEPART, .thread = {.tid = player->tid, .state = state}});
    become(player, state == DEAD ? STATE_UNKNOWN : state ? STATE_BLOCKED : STATE_PREEMPTION, -1);
    return state;
}

static void arrive(Player *player, int core)
{
    gint64 queued = player->woken < 0 ? 0 : machine.now - player->woken;
    if (is_ours(player))
        emit(SEES_PROCESS, core,
             (Event){EVENT_ARRIVE,
                     .thread = {.tid = player->tid, .site = player->site, .queued_ns = queued}});
    become(player, STATE_EXECUTION, core);
}

static void switch_threads(int core)
{
    Player *prev = machine.occupants[core], *next = find_player(STATE_PREEMPTION);
    if (!prev && !next)
        return;
    int state = prev ? depart(prev, core) : RUNNABLE;
    emit(SEES_ALL, core,
         (Event){EVENT_SWITCH, .sched_switch = {prev ? prev->tid : 0, state, next ? next->tid : 0,
                                                "test", "test"}});
    if (next)
        arrive(next, core);
    machine.occupants[core] = next;
}

static void take_sample(int core)
{
    static const char *const code[] = {"main", "main update", "main save", "main update meet!"};
    if (is_ours(machine.occupants[core]) && simulation.sight != SEES_SAMPLES)
        emit(simulation.sight, core,
             (Event){EVENT_SAMPLE,
                     .stack = {machine.occupants[core]->tid,
                               .stack = define_stack(code[below(G_N_ELEMENTS(code))])}});
}

/* Ends the request to one of two sectors, and issues the next. */
static void use_disk(int core)
{
    if (!machine.occupants[core])
        return;
    BlockEvent request = {1, below(2) ? 8 : 16, 8, below(2) ? RWBS_READ : RWBS_WRITE,
                          .tid = machine.occupants[core]->tid};
    emit(SEES_ALL, core, (Event){EVENT_REQUEST_COMPLETE, .block = request});
    emit(SEES_ALL, core, (Event){EVENT_REQUEST_ISSUE, .block = request});
}

/* Spans end in any order and on any thread. With loss, some lack their enter or their leave. */
static void write_marker(int core)
{
    static const char *const texts[] = {"a", "b", "c"};
    const Player *player = machine.occupants[core];
    if (!is_ours(player) || !machine.is_recorded)
        return;
    int *open = &machine.open_spans[below(OPEN_SPANS)];
    Event event = {*open ? EVENT_LEAVE : EVENT_MARKER, core, machine.now,
                   .marker = {below(MARKER_TYPES), CV_IMPORTANCE_LOW + below(4), PID, player->tid,
                              *open ? *open : ++machine.last_id, 0, "guid", "provider",
                              texts[below(2)], texts[below(3)], "", below(100)}};
    MarkerType type = event.marker.type;
    gboolean lasts = type == MARKER_SPAN || type == MARKER_SCENARIO || type == MARKER_FLOW;
    *open = !*open && lasts ? machine.last_id : 0;
    if (!simulation.has_loss || below(10))
        add(event);
}

static void overflow(int core)
{
    if (!simulation.has_loss || simulation.sight == SEES_SAMPLES || !machine.is_recorded ||
        machine.now < machine.gaps[core].to || below(12))
        return;
    machine.gaps[core] = (Interval){machine.now, machine.now + 1 + below(60)};
    lose(machine.now, machine.gaps[core].to, core);
}

static void take_step(void)
{
    static void (*const steps[])(int core) = {
        switch_threads, switch_threads, switch_threads, switch_threads, wake_thread,
        wake_thread,    create_thread,  take_sample,    use_disk,       write_marker,
        write_marker,   write_marker,   overflow};
    steps[below(G_N_ELEMENTS(steps))](below(simulation.cores));
}

/* A look takes every runnable thread for a running one. */
static void take_stock(void)
{
    for (Player *player = machine.players; player < machine.players + SIMULATED_TIDS; player++) {
        if (!is_ours(player) || player->truth.state == STATE_UNKNOWN)
            continue;
        Event member = {EVENT_MEMBER,
                        .task = {PID, player->tid, .name = "test", .process_name = "test"}};
        Event look = {EVENT_LOOK, .thread = as_seen(player)};
        emit(simulation.sight, -1, member);
        if (simulation.sight == SEES_SAMPLES)
            look.type = EVENT_ESTIMATE;
        else if (look.thread.state == SEEN_QUEUED)
            look.thread.state = SEEN_RUNNING;
        emit(simulation.sight, -1, look);
    }
}

static void pass_time(int duration)
{
    for (; duration > 0 && machine.now < SIMULATED_TIME; duration--, machine.now++)
        for (int i = 0; i < SIMULATED_TIDS; i++)
            simulation.truth[i][machine.now] = machine.players[i].truth;
}

static void start_program(void)
{
    for (int i = 0; i < SIMULATED_TIDS; i++)
        machine.players[i] = (Player){PID + i,
                                      i < SIMULATED_TIDS - RIVALS ? PID : PID + i,
                                      {i ? STATE_UNKNOWN : STATE_PREEMPTION, -1},
                                      .woken = -1};
    (simulation.is_attached ? begin_attached : begin)();
    definitions_begin();
    for (int i = 0; simulation.is_attached && i < WARM_UP_STEPS; i++)
        take_step();
    machine.is_recorded = TRUE;
}

/* Check names its last mark when a test crashes or hangs. */
static void mark_seed(void)
{
    _mark_point("seed", (int)simulation.seed);
}

const Simulation *simulate(guint seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    machine = (struct Machine){.chance = chance};
    simulation.seed = seed;
    simulation.has_loss = seed % 2 == 1;
    simulation.is_attached = seed / 2 % 2 == 1;
    simulation.sight = seed / 4 % SIGHTS;
    simulation.cores = 1 + below(MOST_CORES);
    start_program();
    mark_seed();

    /* Only the estimates begin with the recording. A look comes some time into it. */
    int steps_to_stock = simulation.sight == SEES_SAMPLES ? 0 : below(30);
    for (int step = 0; machine.now < SIMULATED_TIME; step++) {
        if (step == steps_to_stock)
            take_stock();
        take_step();
        pass_time(below(3));
    }
    simulation.timeline = finish(SIMULATED_TIME);
    mark_seed();
    return &simulation;
}
