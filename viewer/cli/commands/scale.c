#include "viewer/analysis/compare/speedup.h"

#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "viewer/cli/console.h"
#include "viewer/cli/trials.h"
#include "viewer/format/error.h"
#include "viewer/output/speedup-text.h"

enum { MAX_THREADS = 1 << 16 };

/* Keeps `counts` rising and each once, so that 1,$(nproc) suits any machine. */
static void insert_count(GArray *counts, guint count)
{
    guint at = 0;
    while (at < counts->len && g_array_index(counts, guint, at) < count)
        at++;
    if (at == counts->len || g_array_index(counts, guint, at) != count)
        g_array_insert_val(counts, at, count);
}

static gboolean parse_counts(const char *text, GArray *counts, GError **error)
{
    if (!text || !*text)
        return fail_usage(error, "name the thread counts, as in: --threads 1,2,4");
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++) {
        guint64 count;
        if (!g_ascii_string_to_unsigned(g_strstrip(*part), 10, 1, MAX_THREADS, &count, NULL))
            return fail_usage(error, "--threads expects counts of 1 to %d, as 1,2,4, not \"%s\"",
                              MAX_THREADS, text);
        insert_count(counts, (guint)count);
    }
    return TRUE;
}

static gboolean check_options(const RecorderOptions *options, GError **error)
{
    char **command = options->command;
    if (options->ring.size)
        return fail_usage(error, "scale compares whole runs, so it takes no --ring");
    if (!command)
        return fail_usage(error, "scale launches each run, so it takes neither --pid nor --all");
    for (; *command; command++)
        if (strstr(*command, SWEEP_PLACEHOLDER))
            return TRUE;
    return fail_usage(error, "write {} in the command where the thread count goes, as in "
                             "\"xz -T{} -k big.tar\" or \"env OMP_NUM_THREADS={} ./program\"");
}

typedef struct {
    guint count;
    Reading *readings;
    SpeedupRun *runs;
} Results;

static void results_clear(Results *results)
{
    for (guint i = 0; i < results->count; i++) {
        measures_free((Measures *)results->runs[i].measures);
        reading_clear(&results->readings[i]);
    }
    g_free(results->runs);
    g_free(results->readings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

static gboolean report(const Trials *trials, const char *folder, OutputFormat format,
                       gboolean full_names, GError **error)
{
    guint count = trials->counts->len;
    gint64 limit = trials->options->duration;
    g_auto(Results) results = {count, g_new0(Reading, count), g_new0(SpeedupRun, count)};
    g_autofree Selection **selections = g_new(Selection *, count);
    for (guint i = 0; i < count; i++) {
        Reading *reading = &results.readings[i];
        g_autofree char *directory = trials_directory(trials, folder, i);
        if (!reading_open(reading, directory, error))
            return FALSE;
        selections[i] = reading->selection;
    }
    if (format == output_text && !full_names)
        selection_shorten_names(selections, count);
    for (guint i = 0; i < count; i++) {
        const Reading *reading = &results.readings[i];
        results.runs[i] =
            (SpeedupRun){g_array_index(trials->counts, guint, i), measures_new(reading->selection),
                         limit > 0 && reading->recording->timeline->facts->duration >= limit};
    }
    g_autoptr(Table) table = speedup_table(results.runs, count);
    g_autoptr(GPtrArray) warnings = speedup_warnings(results.runs, count);
    Selection envelope = *results.readings[count - 1].selection;
    envelope.warnings = warnings;
    return console_print(format == output_text ? output_scale_text : format,
                         &(Document){"scale", &envelope, table}, error);
}

int command_scale(int argc, char **argv)
{
    g_autofree char *threads = NULL, *format_name = NULL, *folder = NULL;
    gboolean full_names = FALSE;
    const GOptionEntry entries[] = {
        OPTION_TEXT("threads", &threads, "N,N...", "The thread counts to put in place of {}"),
        OPTION_FORMAT(&format_name),
        OPTION_FULL_NAMES(&full_names),
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(RecordRequest) request = record_request_parse(
        argc, argv,
        "Records a program once for each thread count, and shows how it scales. The recordings\n"
        "go into one folder: that of -o, or cvviz-PROGRAM-scale-N.\n\n"
        "Examples:\n"
        "  cvviz scale --sudo --threads 1,2,4 -- xz -T{} -kf big.tar\n"
        "  cvviz scale --sudo --threads 1,2,4 -- env OMP_NUM_THREADS={} ./solver",
        entries, &error);
    OutputFormat format = request ? output_find_format(format_name, &error) : NULL;
    if (!format)
        return console_fail(error);
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(guint));
    Trials trials = {record_request_options(request), counts,
                     .diverts_output = format != output_text};
    gboolean ok = parse_counts(threads, counts, &error) && check_options(trials.options, &error) &&
                  trials_record(&trials, &folder, &error) &&
                  report(&trials, folder, format, full_names, &error);
    int status = ok ? EXIT_SUCCESS : console_fail(error);
    if (folder)
        console_say("the recordings are in %s, which cvviz view lists", folder);
    return status;
}
