/* Flame-graph input: "thread;outermost;...;innermost;[state] microseconds". */
#include "export.h"
#include "viewer/analysis/cpu-time.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/tables/tally.h"
#include "viewer/output/output.h"

enum { NAME, STACK, STATE };

static void write_part(FILE *out, const char *text)
{
    g_autofree char *escaped = output_escape(text);
    fprintf(out, "%s;", g_strdelimit(escaped, ";", ':'));
}

static void write_line(FILE *out, const Timeline *timeline, const TallyEntry *entry)
{
    const guint32 *parts = entry->key.parts;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint32 node = parts[STACK]; node; node = timeline->nodes[node].caller)
        g_ptr_array_add(functions,
                        (void *)timeline_name(timeline, timeline_frame(timeline, node)->function));
    write_part(out, parts[NAME] ? timeline_text(timeline, parts[NAME]) : "thread");
    for (guint i = functions->len; i-- > 0;)
        write_part(out, functions->pdata[i]);
    fprintf(out, "[%s] %" G_GINT64_FORMAT "\n", state_names[parts[STATE]],
            (entry->total + 500) / 1000);
}

static void add_execution(Tally *lines, const Selection *selection)
{
    g_autoptr(Tally) stacks = cpu_time_by_stack(selection);
    for (guint i = 0; i < stacks->entries->len; i++) {
        const TallyEntry *entry = stacks->entries->pdata[i];
        Text name = selection->timeline->threads[entry->key.parts[CPU_TIME_THREAD]].name;
        tally_add(lines, (TallyKey){{name, entry->key.parts[CPU_TIME_STACK], STATE_EXECUTION}},
                  entry->total);
    }
}

void export_folded(FILE *out, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) lines = tally_new();
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);)
        if (walk.segment->state != STATE_EXECUTION)
            tally_add(lines,
                      (TallyKey){{walk.thread->name, walk.segment->stack, walk.segment->state}},
                      walk.time.to - walk.time.from);
    add_execution(lines, selection);
    tally_sort(lines);
    for (guint i = 0;
         i < lines->entries->len && ((TallyEntry *)lines->entries->pdata[i])->total >= 500; i++)
        write_line(out, timeline, lines->entries->pdata[i]);
}
