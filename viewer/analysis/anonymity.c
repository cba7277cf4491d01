/*
 * The cut is made in a copy of the timeline, so that no report or format has to know of it. The
 * copy shares each column that holds nothing of another process. Equal names get equal aliases, and
 * ids stay, so whatever is grouped by name or told apart by id gives the same rows as before.
 */
#include "anonymity.h"

#include <string.h>

#include "viewer/format/command.h"

struct Anonymity {
    Timeline timeline;
    Recording recording;
    Manifest manifest; /* it owns only the command and the warnings */
    Selection selection;
    Redaction redaction;
    const Timeline *original;
    guint8 *is_other; /* by thread */
    GString *strings;
    GHashTable *aliases; /* from the Text of a name to that of its alias */
    GHashTable *copies;  /* the columns that it owns */
};

/*
 * The manifest's command is "all" for --all. A program that is really called "all" is mistaken for
 * that, which hides more and never less.
 */
gboolean anonymity_knows_program(const Recording *recording)
{
    return recording->manifest && !g_strv_equal((const char *const *)recording->manifest->command,
                                                (const char *const[]){"all", NULL});
}

static gboolean names_its_process(const Selection *selection, gboolean has_program,
                                  const Thread *thread)
{
    /* LTTng's threads have the tracer's role in any process, so only a main thread counts. */
    if (thread->role == ROLE_TRACER)
        return thread->tid == thread->pid;
    return selection->is_shown[thread - selection->timeline->threads] ||
           (thread->role == ROLE_TARGET && has_program);
}

static guint8 *find_others(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    guint8 *is_other = g_new0(guint8, timeline->thread_count);
    gboolean has_program = anonymity_knows_program(selection->recording);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (gsize i = 0; i < timeline->thread_count; i++) {
        is_other[i] = !names_its_process(selection, has_program, &timeline->threads[i]);
        if (!is_other[i] && timeline->threads[i].process)
            g_hash_table_add(named, GUINT_TO_POINTER(timeline->threads[i].process));
    }
    for (gsize i = 0; i < timeline->thread_count; i++)
        if (g_hash_table_contains(named, GUINT_TO_POINTER(timeline->threads[i].process)))
            is_other[i] = FALSE;
    return is_other;
}

static gboolean refers_to_other(const Anonymity *anonymity, guint32 reference)
{
    return reference && anonymity->is_other[reference - 1];
}

/* The column itself if it is a copy already, and otherwise a new copy. */
static void *own(Anonymity *anonymity, const void *column, gsize size)
{
    if (g_hash_table_contains(anonymity->copies, column))
        return (void *)column;
    void *copy = g_memdup2(column, size);
    g_hash_table_add(anonymity->copies, copy);
    return copy;
}

/* If the string pool is full, the alias is the empty text. */
static Text get_alias(Anonymity *anonymity, Text name, Role role)
{
    Text alias = GPOINTER_TO_UINT(g_hash_table_lookup(anonymity->aliases, GUINT_TO_POINTER(name)));
    if (alias || !name || anonymity->strings->len > G_MAXUINT32)
        return alias;
    alias = anonymity->strings->len;
    g_hash_table_insert(anonymity->aliases, GUINT_TO_POINTER(name), GUINT_TO_POINTER(alias));
    g_string_append_printf(anonymity->strings, "%s-%u",
                           role_names[role == ROLE_SYSTEM ? ROLE_SYSTEM : ROLE_OTHER],
                           g_hash_table_size(anonymity->aliases));
    g_string_append_c(anonymity->strings, '\0');
    return alias;
}

static void cut_threads(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    Thread *threads = own(anonymity, timeline->threads, timeline->thread_count * sizeof *threads);
    for (gsize i = 0; i < timeline->thread_count; i++) {
        if (!anonymity->is_other[i])
            continue;
        threads[i].process_name = get_alias(anonymity, threads[i].process_name, threads[i].role);
        threads[i].name = get_alias(anonymity, threads[i].name, threads[i].role);
        threads[i].start_function = threads[i].command = threads[i].short_command = 0;
    }
    timeline->threads = threads;
}

static void cut_commands(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    Thread *threads = own(anonymity, timeline->threads, timeline->thread_count * sizeof *threads);
    for (gsize i = 0; i < timeline->thread_count; i++)
        threads[i].command = threads[i].short_command;
    timeline->threads = threads;
}

/* Our recorder takes stacks of the program alone, but other tools take everyone's. */
static void cut_segments(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    guint64 count = 0;
    for (gsize i = 0; i < timeline->thread_count; i++)
        count += timeline->threads[i].segment_count;
    for (gsize i = 0; i < timeline->thread_count; i++) {
        const Thread *thread = &timeline->threads[i];
        for (guint64 j = thread->first_segment; j < thread->first_segment + thread->segment_count;
             j++) {
            Segment segment = timeline->segments[j];
            gboolean cuts_place = anonymity->is_other[i] && (segment.site || segment.stack);
            gboolean cuts_waker = segment.other_stack && refers_to_other(anonymity, segment.other);
            if (!cuts_place && !cuts_waker)
                continue;
            Segment *segments = own(anonymity, timeline->segments, count * sizeof *segments);
            if (cuts_place)
                segments[j].site = segments[j].stack = 0;
            if (cuts_waker)
                segments[j].other_stack = 0;
            timeline->segments = segments;
        }
    }
}

static void cut_samples(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    for (gsize i = 0; i < timeline->sample_count; i++) {
        if (!anonymity->is_other[timeline->samples[i].thread])
            continue;
        Sample *samples =
            own(anonymity, timeline->samples, timeline->sample_count * sizeof *samples);
        samples[i].stack = 0;
        timeline->samples = samples;
    }
}

static void cut_disk_requests(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    for (gsize i = 0; i < timeline->disk_request_count; i++) {
        const DiskRequest *request = &timeline->disk_requests[i];
        if (!request->file || !refers_to_other(anonymity, request->thread))
            continue;
        DiskRequest *requests = own(anonymity, timeline->disk_requests,
                                    timeline->disk_request_count * sizeof *requests);
        requests[i].file = 0;
        timeline->disk_requests = requests;
    }
}

/* Of the markers of a thread that is not shown, only the series and scenarios are ever listed. */
static void cut_markers(Anonymity *anonymity)
{
    Timeline *timeline = &anonymity->timeline;
    Channel *channels =
        own(anonymity, timeline->channels, timeline->channel_count * sizeof *channels);
    for (gsize i = 0; i < timeline->channel_count; i++) {
        Channel *channel = &channels[i];
        if (!anonymity->is_other[channel->thread])
            continue;
        channel->guid = channel->provider = get_alias(anonymity, channel->provider, ROLE_OTHER);
        channel->series = 0;
    }
    timeline->channels = channels;

    Marker *scenarios =
        own(anonymity, timeline->scenarios, timeline->scenario_count * sizeof *scenarios);
    gsize kept = 0;
    for (gsize i = 0; i < timeline->scenario_count; i++)
        if (!anonymity->is_other[channels[scenarios[i].channel].thread])
            scenarios[kept++] = scenarios[i];
    timeline->scenarios = scenarios;
    timeline->scenario_count = kept;
}

/* The first place from `from` on where `word` is not part of a longer one, or NULL. */
static const char *find_word(const char *text, gsize from, const char *word)
{
    for (const char *at = text + from; *word && (at = strstr(at, word)); at++)
        if ((at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
            return at;
    return NULL;
}

static gboolean has_number(const char *text, gint32 number)
{
    char digits[sizeof "-2147483648"];
    g_snprintf(digits, sizeof digits, "%d", number);
    return find_word(text, 0, digits) != NULL;
}

static void replace_word(GString *text, const char *word, const char *replacement)
{
    const char *at;
    for (gsize from = 0; (at = find_word(text->str, from, word)); from += strlen(replacement)) {
        from = at - text->str;
        g_string_erase(text, (gssize)from, (gssize)strlen(word));
        g_string_insert(text, (gssize)from, replacement);
    }
}

/*
 * A process may be called "time" or "more", so a word is taken for its name only where the warning
 * has its id too. A warning about binaries does not say whose they are.
 */
static char *cut_warning(const Anonymity *anonymity, const char *warning, gboolean cuts_binaries)
{
    const Timeline *before = anonymity->original, *after = &anonymity->timeline;
    GString *text = g_string_new(warning);
    for (gsize i = 0; cuts_binaries && i < before->frame_count; i++)
        replace_word(text, timeline_text(before, before->frames[i].module), "[a file]");
    for (gsize i = 0; i < before->thread_count; i++) {
        const Thread *thread = &before->threads[i], *alias = &after->threads[i];
        if (!anonymity->is_other[i] ||
            (!has_number(warning, thread->pid) && !has_number(warning, thread->tid)))
            continue;
        replace_word(text, timeline_text(before, thread->name), timeline_text(after, alias->name));
        replace_word(text, timeline_text(before, thread->process_name),
                     timeline_text(after, alias->process_name));
    }
    return g_string_free(text, FALSE);
}

static GPtrArray *cut_warnings(const Anonymity *anonymity, const GPtrArray *warnings)
{
    gboolean cuts_binaries =
        !anonymity->recording.manifest && g_hash_table_size(anonymity->aliases) > 0;
    GPtrArray *cut = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_add(cut, cut_warning(anonymity, warnings->pdata[i], cuts_binaries));
    return cut;
}

static void cut_manifest(Anonymity *anonymity, Disclosure disclosure)
{
    const Manifest *manifest = anonymity->recording.manifest;
    anonymity->manifest = *manifest;
    anonymity->manifest.command = disclosure.has_full_commands
                                      ? g_strdupv(manifest->command)
                                      : command_shorten(manifest->command, -1);
    anonymity->manifest.warnings = cut_warnings(anonymity, manifest->warnings);
    anonymity->recording.manifest = &anonymity->manifest;
}

Anonymity *anonymity_new(const Selection *selection, Disclosure disclosure)
{
    const Timeline *original = selection->timeline;
    Anonymity *anonymity = g_new(Anonymity, 1);
    *anonymity = (Anonymity){
        .timeline = *original,
        .recording = *selection->recording,
        .selection = *selection,
        .original = original,
        .is_other = disclosure.names_others ? g_new0(guint8, original->thread_count)
                                            : find_others(selection),
        .strings = g_string_new_len(original->strings, (gssize)original->strings_size),
        .aliases = g_hash_table_new(NULL, NULL),
        .copies = g_hash_table_new_full(NULL, NULL, g_free, NULL),
    };
    cut_threads(anonymity);
    if (!disclosure.has_full_commands)
        cut_commands(anonymity);
    cut_segments(anonymity);
    cut_samples(anonymity);
    cut_disk_requests(anonymity);
    cut_markers(anonymity);
    anonymity->timeline.strings = anonymity->strings->str;
    anonymity->timeline.strings_size = anonymity->strings->len;

    if (anonymity->recording.manifest)
        cut_manifest(anonymity, disclosure);
    anonymity->redaction = (Redaction){disclosure, original, anonymity->is_other};
    anonymity->selection.redaction = &anonymity->redaction;
    anonymity->recording.timeline = &anonymity->timeline;
    anonymity->recording.warnings = cut_warnings(anonymity, selection->recording->warnings);
    anonymity->selection.recording = &anonymity->recording;
    anonymity->selection.timeline = &anonymity->timeline;
    anonymity->selection.memo = memo_new();
    anonymity->selection.warnings = cut_warnings(anonymity, selection->warnings);
    anonymity->selection.channels =
        selection_view_channels(&anonymity->recording, selection->providers);
    return anonymity;
}

void anonymity_free(Anonymity *anonymity)
{
    if (!anonymity)
        return;
    memo_free(anonymity->selection.memo);
    g_free(anonymity->selection.channels);
    g_ptr_array_unref(anonymity->selection.warnings);
    g_ptr_array_unref(anonymity->recording.warnings);
    g_hash_table_unref(anonymity->copies);
    g_hash_table_unref(anonymity->aliases);
    g_string_free(anonymity->strings, TRUE);
    g_free(anonymity->is_other);
    g_strfreev(anonymity->manifest.command);
    g_clear_pointer(&anonymity->manifest.warnings, g_ptr_array_unref);
    g_free(anonymity);
}

const Selection *anonymity_selection(const Anonymity *anonymity)
{
    return &anonymity->selection;
}
