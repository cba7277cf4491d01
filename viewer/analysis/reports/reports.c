#include "reports.h"

#include "viewer/analysis/diagnosis/frames.h"
#include "viewer/analysis/diagnosis/rules/phrases.h"
#include "viewer/format/error.h"
#include "viewer/timeline/totals.h"

const Report reports[] = {
    {"summary", "the recording at a glance", report_summary, 0},
    {"findings", "why the program does not use its cores", report_findings, 0},
    {"scaling", "where the cores' time went", report_scaling, 0},
    {"states", "each state's share of the threads' time", report_states, 0},
    {"threads", "each thread's time in each state, and its switches", report_threads, 0},
    {"markers", "every span, flag, message, alert, scenario, counter value and flow",
     report_markers, TAKES_TEXT},
    {"counters", "the least, mean and greatest value of each counter", report_counters, 0},
    {"channels", "each combination of thread, provider and series", report_channels, 0},
    {"segments", "every stretch of a thread in one state, with its cause", report_segments,
     TAKES_STATE},
    {"utilization", "who had the cores, over time", report_utilization, TAKES_INTERVAL},
    {"processes", "each process's time on the cores", report_processes, TAKES_COMMAND_GROUPING},
    {"cores", "each thread's moves between cores", report_cores, 0},
    {"execution", "where the threads ran, as a call tree", report_execution, TAKES_TREE_OPTIONS},
    {"blocking", "where the threads waited, as a call tree", report_blocking,
     TAKES_STATE | TAKES_TREE_OPTIONS},
    {"preemption", "who took the cores from the threads", report_preemption, 0},
    {"disk", "reads and writes by thread, device and file", report_disk, 0},
    {"locks", "the locks that threads waited for", report_locks, 0},
    {"waits", "the longest waits of each kind", report_waits, 0},
    {"spans", "how long each kind of span took, and in which states", report_spans,
     TAKES_SPAN_GROUPING},
    {"latency", "why the slowest spans of each kind are slow", report_latency,
     TAKES_TAIL | TAKES_SPAN},
    {"critical-path", "the chain of segments that set the length", report_critical_path,
     TAKES_THREAD | TAKES_SPAN | TAKES_PATH_GROUPING},
    {"stacks", "all stacks at one instant, as a tree", report_stacks,
     TAKES_INSTANT | TAKES_STACK_GROUPING | TAKES_MY_CODE},
    {"tasks", "the spans that are open at one instant", report_tasks, TAKES_INSTANT},
    {0},
};

const Report *report_find(const char *name, GError **error)
{
    return choose("report", name, reports, sizeof *reports, error);
}

Cell *report_put_thread(Cell *cells, const Timeline *timeline, const Thread *thread)
{
    *cells++ = cell_if(thread && thread->pid, cell_integer(thread ? thread->pid : 0));
    *cells++ = cell_if(thread != NULL, cell_integer(thread ? thread->tid : 0));
    *cells++ = cell_if(thread != NULL, cell_integer(thread ? thread - timeline->threads : 0));
    return cells;
}

gboolean report_thread_totals(const Selection *selection, const Thread *thread, Totals *totals)
{
    *totals = totals_between(selection->timeline, thread, selection->range);
    /* A thread that begins as the range ends can have a switch in it. */
    return selection_clip(selection, &(Interval){thread->start, thread->end}) ||
           totals->switches > 0;
}

Cell *report_put_example(Cell *cells, Example example)
{
    *cells++ = cell_time(example.time.from);
    *cells++ = cell_time(example.time.to - example.time.from);
    *cells++ = cell_if(example.thread != 0, cell_integer((gint64)example.thread - 1));
    return cells;
}

Cell report_lock_cell(const Table *table, const Timeline *timeline, const Lock *lock)
{
    if (lock->object)
        return cell_name(timeline_name(timeline, timeline->objects[lock->object].name));
    g_autofree char *subject = lock_subject(timeline, 0, lock->stack);
    return table_printf(table, "%s", subject);
}

Cell stack_cell(const Table *table, const Timeline *timeline, guint32 stack)
{
    if (!stack)
        return cell_unknown();
    const char **names = g_hash_table_lookup(table->lists, GUINT_TO_POINTER(stack));
    if (!names) {
        GPtrArray *list = g_ptr_array_new();
        for (guint32 node = stack; node; node = timeline->nodes[node].caller)
            g_ptr_array_add(
                list, (void *)timeline_name(timeline, timeline_frame(timeline, node)->function));
        g_ptr_array_add(list, NULL);
        names = (const char **)g_ptr_array_free(list, FALSE);
        g_hash_table_insert(table->lists, GUINT_TO_POINTER(stack), names);
    }
    return (Cell){CELL_LIST, .list = names};
}

Cell stack_place_cell(const Table *table, const Timeline *timeline, guint32 stack)
{
    if (!stack)
        return cell_unknown();
    const char *known = g_hash_table_lookup(table->places, GUINT_TO_POINTER(stack));
    if (!known) {
        const Frame *frame = timeline_own_frame(timeline, stack);
        g_autofree char *place = frame_describe(timeline, frame);
        known = frame->function ? table_printf(table, "%s", place).text : "";
        g_hash_table_insert(table->places, GUINT_TO_POINTER(stack), (void *)known);
    }
    return cell_name(known);
}
