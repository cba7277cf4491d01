#include "synthetic.h"

#include <unistd.h>

#include "suite.h"
#include "viewer/timeline/index/builder.h"

static Builder *builder;
static char *path;

void add(Event event)
{
    event.time += ORIGIN;
    builder_add(builder, &event);
}

void begin_empty(void)
{
    g_free(path);
    path = g_strdup_printf("%s/cvviz-test-%d", g_get_tmp_dir(), getpid());
    builder = builder_new(path, NULL);
    ck_assert_ptr_nonnull(builder);
}

void begin_attached(void)
{
    begin_empty();
    add((Event){EVENT_START, .task = {.pid = PID}});
}

void begin(void)
{
    begin_attached();
    spawn(0, 1, PID, PID);
}

void spawn(gint64 time, int parent_pid, int pid, int tid)
{
    add((Event){EVENT_FORK, .time = time, .fork = {parent_pid, parent_pid, tid, pid}});
    wake(time, tid);
}

void wake(gint64 time, int tid)
{
    add((Event){EVENT_WAKEUP, .time = time, .task = {.tid = tid, .name = "test"}});
}

void swap(gint64 time, int cpu, int prev, int state, int next)
{
    add((Event){EVENT_SWITCH, cpu, time, .sched_switch = {prev, state, next, "test", "test"}});
}

void lose(gint64 from, gint64 to, int cpu)
{
    add((Event){EVENT_LOSS, cpu, from, .loss = {LOSS_SCHEDULER, ORIGIN + to, 7}});
}

static Event marker_event(gint64 time, int tid, MarkerType type, int importance, const char *text)
{
    return (Event){
        EVENT_MARKER, .time = time,
        .marker = {type, importance, PID, tid, 0, 0, "guid", "provider", "series", text, ""}};
}

void mark(gint64 time, int tid, MarkerType type, int importance, const char *text)
{
    add(marker_event(time, tid, type, importance, text));
}

void enter(gint64 time, int tid, int id, const char *text)
{
    Event event = marker_event(time, tid, MARKER_SPAN, CV_IMPORTANCE_NORMAL, text);
    event.marker.span_id = id;
    add(event);
}

void leave(gint64 time, int pid, int tid, int id)
{
    add((Event){EVENT_LEAVE, .time = time, .marker = {.pid = pid, .tid = tid, .span_id = id}});
}

const Timeline *finish(gint64 time)
{
    static Timeline *timeline;
    add((Event){EVENT_END, .time = time});
    ck_assert(builder_finish(builder, "", NULL));
    g_clear_pointer(&builder, builder_free);
    timeline_free(timeline);
    timeline = timeline_open(path, "", NULL);
    unlink(path);
    ck_assert_ptr_nonnull(timeline);
    return timeline;
}

const Recording *recording_of(const Timeline *timeline, int cores)
{
    static Recording recording;
    manifest_free(recording.manifest);
    recording.manifest = manifest_new();
    recording.manifest->command = g_strsplit("test", " ", 1);
    recording.manifest->capture = g_strdup("full");
    recording.manifest->cores = recording.manifest->affinity_count = cores;
    recording.manifest->affinity = g_strdup_printf("0-%d", cores - 1);
    recording.warnings = recording.warnings ? recording.warnings : g_ptr_array_new();
    recording.timeline = (Timeline *)timeline;
    return &recording;
}

const Thread *find_thread(const Timeline *timeline, int tid, guint life)
{
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (timeline->threads[i].tid == tid && timeline->threads[i].life == life)
            return &timeline->threads[i];
    g_error("there is no thread %d#%u", tid, life);
}

const char *states_of(const Timeline *timeline, int tid, guint life)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new(NULL);
    const Thread *thread = find_thread(timeline, tid, life);
    for (guint64 i = thread->first_segment; i < thread->first_segment + thread->segment_count; i++)
        g_string_append_printf(text, "%d %s ", (int)timeline->segment_starts[i],
                               state_names[timeline->segments[i].state]);
    g_string_append_printf(text, "%d", (int)thread->end);
    return text->str;
}
