#include <stdlib.h>

#include "commands.h"
#include "viewer/cli/arguments.h"
#include "viewer/cli/console.h"
#include "viewer/cli/parts.h"
#include "viewer/cli/trials.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"
#include "viewer/record/program/caller.h"

enum {
    MAX_FREQUENCY = 20000,
    MIN_STACK_SIZE = 1 << 10,
    MAX_STACK_SIZE = 63 << 10,
    MAX_REPEATS = 1000
};

typedef struct {
    char *output, *providers, *duration, *buffer_size, *stack_size, *capture, *source, *symbol_path,
        *process;
    char *ring, *snapshot_limit, *snapshot_spacing, *after_alert;
    gboolean all;
} Texts;

static void texts_clear(Texts *texts)
{
    g_free(texts->output);
    g_free(texts->providers);
    g_free(texts->duration);
    g_free(texts->buffer_size);
    g_free(texts->stack_size);
    g_free(texts->capture);
    g_free(texts->source);
    g_free(texts->symbol_path);
    g_free(texts->process);
    g_free(texts->ring);
    g_free(texts->snapshot_limit);
    g_free(texts->snapshot_spacing);
    g_free(texts->after_alert);
}

struct RecordRequest {
    RecorderOptions options; /* borrows from the other members */
    Texts texts;
    char *helper, *module, *openmp, *nvtx;
};

void record_request_free(RecordRequest *request)
{
    if (!request)
        return;
    texts_clear(&request->texts);
    g_strfreev(request->options.symbols.directories);
    g_free(request->helper);
    g_free(request->module);
    g_free(request->openmp);
    g_free(request->nvtx);
    g_strfreev(request->options.probes.functions);
    g_strfreev(request->options.probes.spans);
    g_strfreev(request->options.probes.flags);
    g_free(request);
}

const RecorderOptions *record_request_options(const RecordRequest *request)
{
    return &request->options;
}

static void warn(const char *text)
{
    console_say("warning: %s", text);
}

static void say(const char *text)
{
    console_say("%s", text);
}

static void add_options(GOptionContext *context, Texts *texts, RecorderOptions *options)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &texts->output,
         "Record into this new directory (default: cvviz-PROGRAM-N)", "DIR"},
        OPTION_FLAG("sudo", &options->sudo,
                    "Use sudo to open the kernel's events, and for nothing else"),
        OPTION_TEXT("pid", &texts->process, "PID|NAME",
                    "Record this running process, in place of a PROGRAM"),
        OPTION_FLAG("all", &texts->all, "Record the scheduling of the whole machine"),
        OPTION_TEXT("providers", &texts->providers, "FILE",
                    "Keep only the markers that this provider file allows"),
        OPTION_LIST("span-function", &options->probes.functions, "PATTERN",
                    "Make a span of each call of these functions; repeatable"),
        OPTION_LIST("span-probe", &options->probes.spans, "BEGIN,END",
                    "Make spans from one USDT probe to another; repeatable"),
        OPTION_LIST("flag-probe", &options->probes.flags, "NAME",
                    "Make a flag of each hit of this USDT probe; repeatable"),
        OPTION_TEXT("duration", &texts->duration, "T",
                    "Stop after this time, as 2s, and end a launched program"),
        OPTION_TEXT("buffer-size", &texts->buffer_size, "SIZE",
                    "The size of each buffer on each CPU (default: up to 8M)"),
        {"frequency", 0, 0, G_OPTION_ARG_INT, &options->frequency,
         "Execution samples a second, or 0 for none (default: 1000)", "HZ"},
        OPTION_TEXT(
            "stack-size", &texts->stack_size, "SIZE",
            "How much of a stack is copied, up to 63K (default: 16K, and 63K for a sample)"),
        SYMBOL_OPTIONS(&texts->symbol_path, &options->symbols),
        OPTION_FLAG("no-runtime-setup", &options->leaves_runtimes,
                    "Set no variable for Java, Node, Python, OpenMP and NVTX"),
        OPTION_TEXT("capture", &texts->capture, "full|process|sampled",
                    "Record at this level or fail (default: the highest that works)"),
        OPTION_TEXT("source", &texts->source, "bpf|perf",
                    "Record at level full from this source or fail (default: bpf if it works)"),
        {"readers", 0, 0, G_OPTION_ARG_INT, &options->readers,
         "Threads that empty the kernel's buffers (default: one for 8 CPUs)", "N"},
        OPTION_FLAG("batch", &options->batch, "Buffer markers in each thread, for hot loops"),
        OPTION_FLAG("wait-children", &options->wait_children,
                    "Record until the processes that outlive the program end"),
        OPTION_TEXT("ring", &texts->ring, "SIZE", "Keep only the latest data, as much as this"),
        OPTION_FLAG("snapshot-on-alert", &options->ring.snapshot_on_alert,
                    "Save the ring when the program raises an alert"),
        OPTION_TEXT("after-alert", &texts->after_alert, "T",
                    "Let an alert's snapshot hold this much of what followed (default: 0s)"),
        OPTION_TEXT("snapshot-limit", &texts->snapshot_limit, "N",
                    "The most snapshots that alerts may leave (default: 10)"),
        OPTION_TEXT("snapshot-spacing", &texts->snapshot_spacing, "T",
                    "The least time between the snapshots of alerts (default: 10s)"),
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, TRUE);
}

gboolean symbol_options_interpret(const char *path, SymbolSearch *search, GError **error)
{
    search->directories = g_strsplit(path ? path : "", ":", -1);
    for (char **directory = search->directories; *directory; directory++)
        if (**directory && !caller_sees_directory(*directory))
            return fail_usage(error, "--symbol-path expects directories, and %s is none",
                              *directory);
    return !search->asks_debuginfod || debug_file_check_debuginfod(error);
}

static gboolean interpret_stacks(Texts *texts, RecorderOptions *options, GError **error)
{
    if (options->frequency < 0 || options->frequency > MAX_FREQUENCY)
        return fail_usage(error, "--frequency expects 0 to %d, not %d", MAX_FREQUENCY,
                          options->frequency);
    if (texts->stack_size &&
        !units_parse_size("--stack-size", texts->stack_size, &options->stack_size, error))
        return FALSE;
    if (options->stack_size < MIN_STACK_SIZE || options->stack_size > MAX_STACK_SIZE)
        return fail_usage(
            error, "--stack-size expects 1K to 63K, which is the most that the kernel copies");
    options->deepest_stack = texts->stack_size ? options->stack_size : MAX_STACK_SIZE;
    return symbol_options_interpret(texts->symbol_path, &options->symbols, error);
}

static gboolean interpret_ring(const Texts *texts, FlightOptions *ring, GError **error)
{
    enum { LEAST_SIZE = 64 << 10 };
    if (texts->ring && !units_parse_size("--ring", texts->ring, &ring->size, error))
        return FALSE;
    if (texts->ring && ring->size < LEAST_SIZE)
        return fail_usage(error, "--ring expects 64K or more, as in --ring 64M");
    if (ring->snapshot_on_alert && !texts->ring)
        return fail_usage(error, "--snapshot-on-alert needs a ring, as in --ring 64M");
    if ((texts->after_alert || texts->snapshot_limit || texts->snapshot_spacing) &&
        !ring->snapshot_on_alert)
        return fail_usage(error, "--after-alert, --snapshot-limit and --snapshot-spacing need "
                                 "--snapshot-on-alert");
    if (texts->after_alert &&
        !units_parse_time("--after-alert", texts->after_alert, &ring->after_alert, error))
        return FALSE;
    const char *limit = texts->snapshot_limit ? texts->snapshot_limit : "10";
    if (!g_ascii_string_to_unsigned(limit, 10, 1, G_MAXINT, &ring->snapshot_limit, NULL))
        return fail_usage(error, "--snapshot-limit expects 1 or more, not \"%s\"", limit);
    return units_parse_time("--snapshot-spacing",
                            texts->snapshot_spacing ? texts->snapshot_spacing : "10s",
                            &ring->snapshot_spacing, error);
}

static gboolean interpret_subject(const Texts *texts, RecorderOptions *options, GError **error)
{
    int subjects = (options->command[0] != NULL) + (texts->process != NULL) + texts->all;
    if (subjects == 0)
        return fail_usage(error, "name the program, as in: %s -- ./program ARG, or give --pid",
                          g_get_prgname());
    if (subjects > 1)
        return fail_usage(error, "give only one of a program to launch, --pid and --all");
    options->command = options->command[0] ? options->command : NULL;
    options->process = texts->process;

    for (Level level = LEVEL_FULL; texts->capture && level <= LEVEL_SAMPLED; level++)
        options->level = g_str_equal(texts->capture, level_name(level)) ? level : options->level;
    if (texts->capture && !options->level)
        return fail_usage(error, "--capture expects full, process or sampled, not \"%s\"",
                          texts->capture);
    if (texts->source && !g_str_equal(texts->source, "bpf") && !g_str_equal(texts->source, "perf"))
        return fail_usage(error, "--source expects bpf or perf, not \"%s\"", texts->source);
    if (texts->source && options->level > LEVEL_FULL)
        return fail_usage(error, "--source needs --capture full: each other level has one source");
    if (options->readers < 0)
        return fail_usage(error, "--readers expects 1 or more, not %d", options->readers);
    options->source = texts->source;
    options->level = texts->source ? LEVEL_FULL : options->level;
    return !texts->all || options->level <= LEVEL_FULL ||
           fail_usage(error, "--all needs --capture full: no other level sees other processes");
}

static gboolean interpret_probes(const Texts *texts, RecorderOptions *options, GError **error)
{
    for (char **pair = options->probes.spans; pair && *pair; pair++)
        if (!g_regex_match_simple("^[^,]+,[^,]+$", *pair, G_REGEX_RAW, 0))
            return fail_usage(
                error, "--span-probe expects two probes, as in app:begin,app:end, not \"%s\"",
                *pair);
    if (!probe_options_has_any(&options->probes))
        return TRUE;
    if (texts->all)
        return fail_usage(error, "probes go into one program, so they take no --all");
    if (options->level > LEVEL_FULL)
        return fail_usage(error, "probes need --capture full");
    options->level = LEVEL_FULL;
    return TRUE;
}

static gboolean interpret(const Texts *texts, RecorderOptions *options, GError **error)
{
    if (!interpret_subject(texts, options, error) || !interpret_probes(texts, options, error) ||
        !interpret_ring(texts, &options->ring, error))
        return FALSE;
    if (texts->duration &&
        !units_parse_time("--duration", texts->duration, &options->duration, error))
        return FALSE;
    if (texts->duration && options->duration == 0)
        return fail_usage(error, "--duration must be above zero");
    if (texts->providers && !options->command)
        return fail_usage(error, "a running process keeps its own provider file. Give --providers "
                                 "to view, report or export instead.");
    if (options->batch && !options->command)
        return fail_usage(error, "--batch needs a program to launch: a running process cannot be "
                                 "given the buffers. Leave it out to record plain markers.");
    if (options->batch && texts->ring)
        return fail_usage(error, "--ring keeps only plain markers. Leave out --batch.");
    const char *inherited = options->command ? g_getenv("CVMARKERS_PROVIDERS") : NULL;
    options->providers =
        texts->providers || !inherited || !*inherited ? texts->providers : inherited;
    options->directory = texts->output;
    return !texts->buffer_size ||
           units_parse_size("--buffer-size", texts->buffer_size, &options->buffer_size, error);
}

/* The program's own statuses include 1 and 2, so even bad usage is the recorder's failure. */
static int status_for(const GError *error)
{
    if (g_error_matches(error, CV_ERROR, CV_ERROR_NOT_FOUND))
        return EXIT_NOT_FOUND;
    return g_error_matches(error, CV_ERROR, CV_ERROR_NOT_EXECUTABLE) ? EXIT_NOT_EXECUTABLE
                                                                     : EXIT_RECORDER_FAILED;
}

RecordRequest *record_request_parse(int argc, char **argv, const char *help,
                                    const GOptionEntry *more, GError **error)
{
    g_autoptr(RecordRequest) request = g_new0(RecordRequest, 1);
    RecorderOptions *options = &request->options;
    request->helper = parts_find(PART_HELPER);
    request->module = parts_find(PART_MODULE);
    request->openmp = parts_find(PART_OPENMP);
    request->nvtx = parts_find(PART_NVTX);
    *options = (RecorderOptions){.stack_size = 16 << 10,
                                 .frequency = 1000,
                                 .helper_path = request->helper,
                                 .module_path = request->module,
                                 .openmp_path = request->openmp,
                                 .nvtx_path = request->nvtx,
                                 .warn = warn,
                                 .say = say};
    g_autoptr(GOptionContext) context =
        g_option_context_new("-- PROGRAM [ARG...] | --pid PID|NAME | --all");
    g_option_context_set_summary(context, help);
    add_options(context, &request->texts, options);
    g_option_context_add_main_entries(context, more, NULL);

    if (!arguments_parse(context, &argc, &argv, G_MAXINT, error))
        return NULL;
    argv[argc] = NULL;
    options->command = argv + 1;
    if (!interpret(&request->texts, options, error) ||
        !interpret_stacks(&request->texts, options, error))
        return NULL;
    return g_steal_pointer(&request);
}

int record_fail(const GError *error)
{
    console_say("%s", error->message);
    return status_for(error);
}

int record_once(const RecorderOptions *options, char **directory)
{
    g_autoptr(GError) error = NULL;
    RecorderResult result = {0};
    gboolean ok = recorder_run(options, &result, &error);
    *directory = result.directory;
    return ok ? result.exit_status : record_fail(error);
}

static gboolean interpret_repeat(const char *text, Trials *trials, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_REPEATS, &count, NULL))
        return fail_usage(error, "--repeat expects 1 to %d, not \"%s\"", MAX_REPEATS, text);
    trials->repeats = (guint)count;
    if (trials->options->ring.size)
        return fail_usage(error, "--repeat records whole runs, so it takes no --ring");
    return trials->options->command || trials->options->duration ||
           fail_usage(error, "--repeat needs runs that end: add --duration, as in --duration 2s");
}

static int record_repeatedly(const RecorderOptions *options, const char *repeat)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = NULL;
    Trials trials = {.options = options};
    gboolean ok =
        interpret_repeat(repeat, &trials, &error) && trials_record(&trials, &folder, &error);
    int status = ok ? EXIT_SUCCESS : record_fail(error);
    if (folder)
        console_say("the recordings are in %s, which cvviz diff takes as one side", folder);
    return trials.exit_status ? trials.exit_status : status;
}

int command_record(int argc, char **argv)
{
    g_autofree char *directory = NULL, *repeat = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(RecordRequest) request = record_request_parse(
        argc, argv,
        "Records a program's markers and what its threads do, and exits with its status.\n\n"
        "Examples:\n"
        "  cvviz record --sudo -o baseline -- ./server --threads 8\n"
        "  cvviz record --providers quiet.providers -- ./server\n"
        "  cvviz record --sudo --all --duration 1s",
        (GOptionEntry[]){OPTION_TEXT("repeat", &repeat, "N",
                                     "Record this many runs into one folder, for cvviz diff"),
                         {0}},
        &error);
    if (!request)
        return record_fail(error);
    if (repeat)
        return record_repeatedly(&request->options, repeat);
    int status = record_once(&request->options, &directory);
    if (directory)
        console_say("the recording is in %s", directory);
    return status;
}
