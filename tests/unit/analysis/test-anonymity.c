/* What an export cuts of other processes. Every text of the rival's has "zq" in it. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/definitions.h"
#include "tests/unit/script.h"
#include "tests/unit/suite.h"
#include "tests/unit/synthetic.h"
#include "viewer/analysis/anonymity.h"
#include "viewer/analysis/reports/reports.h"
#include "viewer/format/kernel-trace.h"
#include "viewer/output/exports/export.h"
#include "viewer/output/output.h"
#include "viewer/server/offline/data.h"

static void script_disk_write(const Actor *actor, int time, const char *file)
{
    gint64 object = define_object(file);
    BlockEvent request = {1, (gint64)actor->tid * 8, 8, RWBS_WRITE, actor->tid, object, NULL};
    script_event(time, (Event){EVENT_BIO_QUEUE, .block = request});
    script_event(time, (Event){EVENT_TRANSFER, .block = request});
    script_event(time, (Event){EVENT_REQUEST_ISSUE, .block = request});
    script_event(time + 1, (Event){EVENT_REQUEST_COMPLETE, .block = request});
}

static void script_span(const Actor *actor, MarkerType type, const char *provider,
                        const char *series, const char *text)
{
    MarkerEvent marker = {.type = type,
                          .importance = CV_IMPORTANCE_NORMAL,
                          .pid = actor->tid,
                          .tid = actor->tid,
                          .span_id = type + 1,
                          .guid = provider,
                          .provider = provider,
                          .series = series,
                          .text = text,
                          .format = ""};
    script_event(2, (Event){EVENT_MARKER, .marker = marker});
    script_event(8, (Event){EVENT_LEAVE, .marker = marker});
}

/* Both processes run, wait, write to a disk and write markers, and the rival wakes the program. */
static const Selection *script_both(void)
{
    Actor *own = script_begin(2), *rival = script_rival("zq-rival", 0, 1);
    work(own, 10, "main own_work");
    block(own, 10, "main own_wait sem_wait", "own_semaphore", rival);
    woken_from(own, rival, "zq_main zq_signal");
    work(own, 20, "main own_work");
    work(rival, 25, "zq_main zq_work");
    block(rival, 10, "zq_main zq_save fsync", "/zq-journal", NULL);
    work(rival, 5, "zq_main zq_work");
    script_disk_write(own, 3, "/own-log");
    script_disk_write(rival, 5, "/zq-diary");
    script_span(own, MARKER_SPAN, "own-provider", "own-series", "own-span");
    script_span(own, MARKER_SCENARIO, "own-provider", "", "own-scenario");
    script_span(rival, MARKER_SPAN, "zq-provider", "zq-series", "zq-span");
    script_span(rival, MARKER_SCENARIO, "zq-provider", "", "zq-scenario");
    script_end(40);
    /* Only in a recording of the whole machine can a process with markers be another's. */
    Manifest *manifest = script_selection()->recording->manifest;
    g_strfreev(manifest->command);
    manifest->command = g_strsplit("all", " ", 1);
    script_select((SelectionRequest){.processes = (char *[]){"10", NULL}});
    return script_selection();
}

static void add_text(GString *texts, const Timeline *timeline, const char *kind, Text text)
{
    g_string_append_printf(texts, "%s %s\n", kind, timeline_text(timeline, text));
}

static void add_stack(GString *texts, const Timeline *timeline, const char *kind, guint32 stack)
{
    for (guint32 node = stack; node; node = timeline->nodes[node].caller)
        add_text(texts, timeline, kind, timeline_frame(timeline, node)->function);
}

/* A line for each text that a report can reach, whichever threads are shown. */
static char *reachable_texts(const Timeline *timeline)
{
    GString *texts = g_string_new(NULL);
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        add_text(texts, timeline, "thread", thread->name);
        for (guint64 j = 0; j < thread->segment_count; j++) {
            const Segment *segment = &timeline->segments[thread->first_segment + j];
            const WaitSite *site = &timeline->sites[segment->site];
            add_stack(texts, timeline, "stack", segment->stack);
            add_stack(texts, timeline, "waker", segment->other_stack);
            add_text(texts, timeline, "object", timeline->objects[site->object].name);
        }
    }
    for (gsize i = 0; i < timeline->sample_count; i++)
        add_stack(texts, timeline, "sample", timeline->samples[i].stack);
    for (gsize i = 0; i < timeline->disk_request_count; i++)
        add_text(texts, timeline, "disk", timeline->disk_requests[i].file);
    for (gsize i = 0; i < timeline->channel_count; i++) {
        add_text(texts, timeline, "guid", timeline->channels[i].guid);
        add_text(texts, timeline, "provider", timeline->channels[i].provider);
        add_text(texts, timeline, "series", timeline->channels[i].series);
    }
    for (gsize i = 0; i < timeline->scenario_count; i++)
        add_text(texts, timeline, "scenario", timeline->scenarios[i].text);
    return g_string_free(texts, FALSE);
}

/* The reports, and the exports that are written to a stream. */
static char *written_texts(const Selection *selection)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const Report *report = reports; report->name; report++) {
        g_autoptr(Table) table = report->make(selection);
        output_json(out, &(Document){report->name, selection, table});
    }
    offline_data_write(out, selection);
    export_svg(out, selection);
    export_chrome(out, selection);
    export_folded(out, selection);
    fclose(out);
    return text;
}

static void assert_has(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        ck_assert_msg(strstr(text, *parts), "\"%s\" is missing", *parts);
}

static void assert_nothing_of_the_rival(const char *text)
{
    const char *found = strstr(text, "zq");
    ck_assert_msg(!found, "the rival shows: %.60s", found);
}

START_TEST(the_rivals_files_stacks_scenarios_and_series_are_cut_from_a_copy)
{
    const Selection *named = script_both();
    g_autoptr(Anonymity) anonymity = anonymity_new(named, (Disclosure){0});
    g_autofree char *original = reachable_texts(named->timeline);
    g_autofree char *cut = reachable_texts(anonymity_selection(anonymity)->timeline);
    assert_has(original, (const char *[]){"thread zq-rival", "stack zq_save", "waker zq_signal",
                                          "object /zq-journal", "sample zq_work", "disk /zq-diary",
                                          "guid zq-provider", "provider zq-provider",
                                          "series zq-series", "scenario zq-scenario", NULL});
    assert_nothing_of_the_rival(cut);
    assert_has(cut, (const char *[]){"thread other-", "stack own_wait", "object own_semaphore",
                                     "sample own_work", "disk /own-log", "provider own-provider",
                                     "series own-series", "scenario own-scenario", NULL});
}
END_TEST

START_TEST(no_report_or_export_has_a_text_of_the_rivals)
{
    const Selection *named = script_both();
    g_autoptr(Anonymity) anonymity = anonymity_new(named, (Disclosure){0});
    g_autofree char *original = written_texts(named);
    g_autofree char *cut = written_texts(anonymity_selection(anonymity));
    assert_has(original, (const char *[]){"zq-rival", "zq_signal", "zq-series", NULL});
    assert_nothing_of_the_rival(cut);
    assert_has(cut, (const char *[]){"own_wait", "/own-log", "own-span", "own-scenario", NULL});
}
END_TEST

START_TEST(a_selected_rival_keeps_all_its_texts)
{
    script_both();
    script_select((SelectionRequest){.processes = (char *[]){"10", "11", NULL}});
    g_autoptr(Anonymity) anonymity = anonymity_new(script_selection(), (Disclosure){0});
    g_autofree char *original = reachable_texts(script_selection()->timeline);
    g_autofree char *kept = reachable_texts(anonymity_selection(anonymity)->timeline);
    ck_assert_str_eq(kept, original);
}
END_TEST

TESTS(the_rivals_files_stacks_scenarios_and_series_are_cut_from_a_copy,
      no_report_or_export_has_a_text_of_the_rivals, a_selected_rival_keeps_all_its_texts)
