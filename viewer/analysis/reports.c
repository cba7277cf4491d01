#include "reports.h"

#include "viewer/format/error.h"

const Report reports[] = {
    {"summary", "the recording at a glance", report_summary, 0},
    {"threads", "each thread's time in each state, and its switches", report_threads, 0},
    {"markers", "every span, flag, message, alert and scenario", report_markers, 0},
    {"channels", "each combination of thread, provider and series", report_channels, 0},
    {"segments", "every stretch of a thread in one state, with its cause", report_segments,
     TAKES_STATE},
    {"utilization", "who had the cores, over time", report_utilization, TAKES_INTERVAL},
    {"cores", "each thread's moves between cores", report_cores, 0},
    {"execution", "where the threads ran, as a call tree", report_execution, TAKES_TREE_OPTIONS},
    {"blocking", "where the threads waited, as a call tree", report_blocking,
     TAKES_STATE | TAKES_TREE_OPTIONS},
    {"preemption", "who took the cores from the threads", report_preemption, 0},
    {"disk", "reads and writes by thread, device and file", report_disk, 0},
    {"locks", "the locks that threads waited for", report_locks, 0},
    {0},
};

const Report *report_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Report *report = reports; report->name; report++) {
        if (g_strcmp0(report->name, name) == 0)
            return report;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", report->name);
    }
    if (name)
        fail_usage(error, "there is no report \"%s\". Choose from: %s", name, known->str);
    else
        fail_usage(error, "name a report. Choose from: %s", known->str);
    return NULL;
}

Cell *report_put_thread(Cell *cells, const Timeline *timeline, const Thread *thread)
{
    *cells++ = cell_if(thread && thread->pid, cell_integer(thread ? thread->pid : 0));
    *cells++ = cell_if(thread != NULL, cell_integer(thread ? thread->tid : 0));
    *cells++ = cell_if(thread != NULL, cell_integer(thread ? thread - timeline->threads : 0));
    return cells;
}
