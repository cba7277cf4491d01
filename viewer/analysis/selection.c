#include "selection.h"

#include <string.h>

#include "viewer/format/error.h"
#include "viewer/format/units.h"

typedef gboolean (*ThreadTest)(const Timeline *timeline, const Thread *thread, const char *wanted);

void selection_request_clear(SelectionRequest *request)
{
    g_free(request->from);
    g_free(request->to);
    g_free(request->span);
    g_strfreev(request->processes);
    g_strfreev(request->threads);
    g_strfreev(request->hidden);
    g_free(request->providers);
}

/* Splits "TEXT#N". Without such an ending, the text is all of it and `*number` is 0. */
static char *split_number(const char *text, guint64 *number)
{
    const char *mark = strrchr(text, '#');
    if (mark && g_ascii_string_to_unsigned(mark + 1, 10, 1, G_MAXUINT32, number, NULL))
        return g_strndup(text, mark - text);
    *number = 0;
    return g_strdup(text);
}

static gboolean is_in_process(const Timeline *timeline, const Thread *thread, const char *wanted)
{
    guint64 life, pid;
    g_autofree char *id = split_number(wanted, &life);
    if (life && g_ascii_string_to_unsigned(id, 10, 1, G_MAXINT32, &pid, NULL))
        return (guint64)thread->pid == pid && life == thread->process_life;
    return process_is_called(thread->pid, timeline_text(timeline, thread->process_name), wanted);
}

static gboolean is_thread(const Timeline *timeline, const Thread *thread, const char *wanted)
{
    guint64 life, tid;
    g_autofree char *id = split_number(wanted, &life);
    if (g_ascii_string_to_unsigned(id, 10, 1, G_MAXINT32, &tid, NULL))
        return (guint64)thread->tid == tid && (life == 0 || life == thread->life);
    return task_is_called(timeline_text(timeline, thread->name), wanted);
}

/* Marks what `wanted` names: among the program's threads, or if it names none there, among all. */
static gboolean mark_named(const Selection *selection, ThreadTest test, const char *raw,
                           guint8 *marks)
{
    const Timeline *timeline = selection->timeline;
    g_autofree char *wanted = g_utf8_make_valid(raw, -1); /* as the timeline's texts are */
    gboolean found = FALSE;
    for (int pass = 0; pass < 2 && !found; pass++) {
        for (gsize i = 0; i < timeline->thread_count; i++) {
            const Thread *thread = &timeline->threads[i];
            if ((pass == 1 || selection->is_shown[i]) && test(timeline, thread, wanted)) {
                marks[i] = TRUE;
                found = TRUE;
            }
        }
    }
    return found;
}

/* Returns a mark for each thread that one of `names` names. */
static guint8 *find_threads(const Selection *selection, const char *option, ThreadTest test,
                            char **names, GError **error)
{
    g_autofree guint8 *marks = g_new0(guint8, selection->timeline->thread_count + 1);
    for (; names && *names; names++) {
        if (!mark_named(selection, test, *names, marks)) {
            fail(error,
                 "%s %s matches nothing in this recording. cvviz report threads lists the names "
                 "and ids.",
                 option, *names);
            return NULL;
        }
    }
    return g_steal_pointer(&marks);
}

static gboolean choose_threads(Selection *selection, const SelectionRequest *request,
                               GError **error)
{
    const Timeline *timeline = selection->timeline;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        Role role = timeline->threads[i].role;
        selection->is_shown[i] =
            role == ROLE_TARGET || (role == ROLE_TRACER && request->show_tracer);
    }
    g_autofree guint8 *processes =
        find_threads(selection, "--process", is_in_process, request->processes, error);
    g_autofree guint8 *threads =
        processes ? find_threads(selection, "--thread", is_thread, request->threads, error) : NULL;
    g_autofree guint8 *hidden =
        threads ? find_threads(selection, "--hide", is_thread, request->hidden, error) : NULL;
    if (!hidden)
        return FALSE;
    for (gsize i = 0; (request->processes || request->threads) && i < timeline->thread_count; i++)
        selection->is_shown[i] =
            (!request->processes || processes[i]) && (!request->threads || threads[i]);
    for (gsize i = 0; i < timeline->thread_count; i++)
        selection->is_shown[i] &= !hidden[i];
    return TRUE;
}

static int compare_keys(const void *a, const void *b)
{
    guint64 left = *(const guint64 *)a, right = *(const guint64 *)b;
    return (left > right) - (left < right);
}

/* Processes come in the order of their first threads. */
static void list_threads(Selection *selection)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint32 i = 0; i < selection->timeline->thread_count; i++) {
        void *process = GUINT_TO_POINTER(selection->timeline->threads[i].process);
        if (!selection->is_shown[i])
            continue;
        if (!g_hash_table_contains(ranks, process))
            g_hash_table_insert(ranks, process, GUINT_TO_POINTER(i));
        guint64 key = (guint64)GPOINTER_TO_UINT(g_hash_table_lookup(ranks, process)) << 32 | i;
        g_array_append_val(keys, key);
    }
    g_array_sort(keys, compare_keys);
    for (guint i = 0; i < keys->len; i++)
        g_array_append_vals(selection->threads,
                            &(guint32){(guint32)g_array_index(keys, guint64, i)}, 1);
}

ChannelView *selection_view_channels(const Recording *recording, const Providers *providers)
{
    const Timeline *timeline = recording->timeline;
    ChannelView *views = g_new0(ChannelView, timeline->channel_count);
    for (gsize i = 0; i < timeline->channel_count; i++) {
        const Channel *channel = &timeline->channels[i];
        Provider provider = {channel->guid, channel->provider};
        const struct cv_rule *rule = recording_match(recording, providers, provider);
        const struct cv_rule *symbolizer =
            cv_rule_names_provider(rule)
                ? rule
                : recording_match(recording, recording->providers, provider);
        views[i] = (ChannelView){cv_rule_for_series(rule, timeline_text(timeline, channel->series)),
                                 cv_rule_names_provider(symbolizer)
                                     ? symbolizer->name
                                     : timeline_text(timeline, provider.name)};
    }
    return views;
}

static gboolean choose_markers(Selection *selection, const char *path, GError **error)
{
    selection->providers = path ? provider_file_load(path, selection->warnings, error) : NULL;
    if (path && !selection->providers)
        return FALSE;
    recording_warn_of_unmatched(selection->recording, selection->providers, selection->warnings);
    selection->channels = selection_view_channels(selection->recording, selection->providers);
    return TRUE;
}

/* Of two that begin together, the outer comes first. */
static int compare_spans(const void *a, const void *b)
{
    const Marker *left = *(const Marker *const *)a, *right = *(const Marker *const *)b;
    if (left->start != right->start)
        return left->start > right->start ? 1 : -1;
    return (left->duration < right->duration) - (left->duration > right->duration);
}

static GPtrArray *find_spans(const Selection *selection, const char *text)
{
    const Timeline *timeline = selection->timeline;
    GPtrArray *spans = g_ptr_array_new();
    /* A flow counts only where no span has its text. */
    for (int pass = 0; pass < 2 && spans->len == 0; pass++)
        for (const Marker *marker = timeline->markers;
             marker < timeline->markers + timeline->marker_count; marker++)
            if ((pass == 0 ? marker_has_duration(marker) : marker->type == MARKER_FLOW) &&
                g_str_equal(timeline_text(timeline, marker->text), text))
                g_ptr_array_add(spans, (void *)marker);
    g_ptr_array_sort(spans, compare_spans);
    return spans;
}

static gboolean choose_span(Selection *selection, const char *raw, GError **error)
{
    g_autofree char *wanted = g_utf8_make_valid(raw, -1);

    /* A span's own text may end in "#N". */
    guint64 number = 0;
    g_autoptr(GPtrArray) whole = find_spans(selection, wanted);
    g_autofree char *text = whole->len ? g_strdup(wanted) : split_number(wanted, &number);
    g_autoptr(GPtrArray) spans = number ? find_spans(selection, text) : g_ptr_array_ref(whole);
    if (spans->len == 0)
        return fail(error, "no span has the text \"%s\". cvviz report markers lists them.", text);
    if (number > spans->len)
        return fail(error, "the last span with the text \"%s\" is #%u", text, spans->len);
    if (number == 0 && spans->len > 1)
        g_ptr_array_add(
            selection->warnings,
            g_strdup_printf(
                "%u spans have the text \"%s\", and this is the first. Add #N to choose another.",
                spans->len, text));
    const Marker *span = spans->pdata[number ? number - 1 : 0];
    selection->range = (Interval){span->start, span->start + span->duration};
    selection->options.span = span;
    return TRUE;
}

static gboolean choose_range(Selection *selection, const SelectionRequest *request, GError **error)
{
    Interval wanted = {0, G_MAXINT64}, *range = &selection->range;
    *range = (Interval){selection->timeline->facts->begin, selection->timeline->facts->duration};
    if ((request->from && !units_parse_time("--from", request->from, &wanted.from, error)) ||
        (request->to && !units_parse_time("--to", request->to, &wanted.to, error)))
        return FALSE;
    if (wanted.from > wanted.to)
        return fail_usage(error, "--from %s is after --to %s", request->from, request->to);
    if (request->span && !choose_span(selection, request->span, error))
        return FALSE;
    if (wanted.from > range->to || wanted.to < range->from) {
        g_autofree char *from = units_format_time(range->from), *to = units_format_time(range->to);
        return fail(error, "--from and --to lie outside the %s, which lasts from %s to %s",
                    request->span ? "span" : "recording", from, to);
    }
    *range = (Interval){MAX(range->from, wanted.from), MIN(range->to, wanted.to)};
    return TRUE;
}

Selection *selection_new(const Recording *recording, const SelectionRequest *request,
                         GError **error)
{
    const Timeline *timeline = recording->timeline;
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){
        .recording = recording,
        .timeline = timeline,
        .shows_tracer = request->show_tracer,
        .keeps_full_names = request->full_names,
        .options = {.state = ANY_STATE, .noise_percent = 2, .at = LAST_INSTANT},
        .is_shown = g_new0(guint8, timeline->thread_count),
        .threads = g_array_new(FALSE, FALSE, sizeof(guint32)),
        .memo = memo_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    for (guint i = 0; i < recording->warnings->len; i++)
        g_ptr_array_add(selection->warnings, g_strdup(recording->warnings->pdata[i]));
    if (!choose_range(selection, request, error) || !choose_threads(selection, request, error) ||
        !choose_markers(selection, request->providers, error))
        return NULL;
    list_threads(selection);
    if (request->threads && selection->threads->len == 1)
        selection->options.thread = timeline_reference(timeline, selection_thread(selection, 0));
    return g_steal_pointer(&selection);
}

void selection_shorten_names(Selection *const *selections, gsize count)
{
    if (selections[0]->keeps_full_names)
        return;
    g_autofree const Timeline **timelines = g_new(const Timeline *, count);
    for (gsize i = 0; i < count; i++)
        timelines[i] = selections[i]->timeline;
    g_autoptr(GHashTable) names = timeline_shorten_names(timelines, count);
    for (gsize i = 0; i < count; i++) {
        Timeline *view = g_memdup2(timelines[i], sizeof *view);
        view->short_names = g_hash_table_ref(names);
        selections[i]->timeline = selections[i]->short_view = view;
    }
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    if (selection->short_view)
        g_hash_table_unref(selection->short_view->short_names);
    g_free(selection->short_view);
    memo_free(selection->memo);
    g_free(selection->is_shown);
    g_array_unref(selection->threads);
    cv_providers_free(selection->providers);
    g_free(selection->channels);
    g_ptr_array_unref(selection->warnings);
    g_free(selection);
}

gboolean selection_keeps_marker(const Marker *marker, const void *data)
{
    const Selection *selection = data;
    return selection->is_shown[selection->timeline->channels[marker->channel].thread] &&
           marker_is_kept(marker, selection->channels[marker->channel].rule);
}

/* An instant on the border of two ranges belongs to the later, unless the recording ends there. */
gboolean selection_clip(const Selection *selection, Interval *time)
{
    Interval range = selection->range;
    gboolean is_inside = time->from < range.to && time->to > range.from;
    if (time->from == time->to)
        is_inside = time->from >= range.from &&
                    (time->from < range.to || range.to == selection->timeline->facts->duration);
    *time = (Interval){MAX(time->from, range.from), MIN(time->to, range.to)};
    return is_inside;
}

gboolean selection_has_marker(const Selection *selection, const Marker *marker)
{
    return !selection_is_cancelled(selection) &&
           selection_clip(selection,
                          &(Interval){marker->start, marker->start + marker->duration}) &&
           selection_keeps_marker(marker, selection);
}

gboolean selection_has_sample(const Selection *selection, const Sample *sample)
{
    return !selection_is_cancelled(selection) && selection->is_shown[sample->thread] &&
           selection_clip(selection, &(Interval){sample->time, sample->time});
}

gint64 selection_sample_period(const Selection *selection)
{
    enum { USUAL_FREQUENCY = 1000 };
    const Manifest *manifest = selection->recording->manifest;
    return MAX(1000000000 /
                   (manifest && manifest->frequency > 0 ? manifest->frequency : USUAL_FREQUENCY),
               1);
}

gint64 selection_instant(const Selection *selection)
{
    gint64 last = MAX(selection->range.to - 1, selection->range.from);
    return selection->options.at == LAST_INSTANT ? last : MIN(selection->options.at, last);
}

GPtrArray *selection_open_spans(const Selection *selection)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    tracks_find_open(&selection->timeline->tracks, selection_instant(selection), all);
    GPtrArray *spans = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (selection_keeps_marker(all->pdata[i], selection))
            g_ptr_array_add(spans, all->pdata[i]);
    g_ptr_array_sort(spans, compare_spans);
    return spans;
}

GPtrArray *selection_plots(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    const Plots *plots = &timeline->plots;
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; plots->count > 0 && i < selection->threads->len; i++)
        g_hash_table_add(processes, GUINT_TO_POINTER(selection_thread(selection, i)->process));
    GPtrArray *shown = g_ptr_array_new();
    for (const Plot *plot = plots->plots; plot < plots->plots + plots->count; plot++)
        if (g_hash_table_contains(
                processes,
                GUINT_TO_POINTER(
                    timeline->threads[timeline->channels[plot->channel].thread].process)) &&
            marker_is_kept(plots_at(plots, plot->first), selection->channels[plot->channel].rule))
            g_ptr_array_add(shown, (void *)plot);
    return shown;
}
