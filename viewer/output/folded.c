/* Flame-graph input: "thread;outermost;...;innermost;[state] microseconds". */
#include "export.h"
#include "output.h"
#include "viewer/analysis/segment-walk.h"
#include "viewer/analysis/tally.h"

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
                        (void *)timeline_text(timeline, timeline_frame(timeline, node)->function));
    write_part(out, parts[NAME] ? timeline_text(timeline, parts[NAME]) : "thread");
    for (guint i = functions->len; i-- > 0;)
        write_part(out, functions->pdata[i]);
    fprintf(out, "[%s] %" G_GINT64_FORMAT "\n", state_names[parts[STATE]],
            (entry->total + 500) / 1000);
}

/* A thread's time on a core is known exactly, and its samples share it out. */
static void add_execution(Tally *lines, const Selection *selection, const gint64 *execution)
{
    const Timeline *timeline = selection->timeline;
    g_autofree gint64 *counts = g_new0(gint64, timeline->thread_count);
    g_autoptr(Tally) samples = tally_new();
    for (const Sample *sample = timeline->samples;
         sample < timeline->samples + timeline->sample_count; sample++) {
        if (selection_has_sample(selection, sample)) {
            tally_add(samples, (TallyKey){{sample->thread, sample->stack}}, 1);
            counts[sample->thread]++;
        }
    }
    for (guint i = 0; i < samples->entries->len; i++) {
        const TallyEntry *entry = samples->entries->pdata[i];
        guint32 thread = entry->key.parts[0];
        double share = (double)entry->count / (double)counts[thread];
        tally_add(
            lines,
            (TallyKey){{timeline->threads[thread].name, entry->key.parts[STACK], STATE_EXECUTION}},
            (gint64)(share * (double)execution[thread]));
    }
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (counts[i] == 0)
            tally_add(lines, (TallyKey){{timeline->threads[i].name, 0, STATE_EXECUTION}},
                      execution[i]);
}

void export_folded(FILE *out, const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    g_autoptr(Tally) lines = tally_new();
    g_autofree gint64 *execution = g_new0(gint64, timeline->thread_count);
    for (SegmentWalk walk = {.selection = selection}; segment_walk_next(&walk);) {
        gint64 duration = walk.time.to - walk.time.from;
        if (walk.segment->state == STATE_EXECUTION)
            execution[walk.thread - timeline->threads] += duration;
        else
            tally_add(lines,
                      (TallyKey){{walk.thread->name, walk.segment->stack, walk.segment->state}},
                      duration);
    }
    add_execution(lines, selection, execution);
    tally_sort(lines);
    for (guint i = 0;
         i < lines->entries->len && ((TallyEntry *)lines->entries->pdata[i])->total >= 500; i++)
        write_line(out, timeline, lines->entries->pdata[i]);
}
