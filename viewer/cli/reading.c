#include "reading.h"

#include "arguments.h"
#include "console.h"
#include "parts.h"
#include "remote.h"
#include "viewer/format/error.h"

void reading_add_options(Reading *reading, GOptionContext *context)
{
    SelectionRequest *request = &reading->request;
    const GOptionEntry entries[] = {
        OPTION_TEXT("from", &request->from, "T", "Begin at this time, as 1.5s or 20ms"),
        OPTION_TEXT("to", &request->to, "T", "End at this time"),
        OPTION_TEXT("span", &request->span, "TEXT[#N]",
                    "Cover the time of the Nth span with this text"),
        OPTION_LIST("process", &request->processes, "PID[#N]|NAME",
                    "Show only this process; repeatable"),
        OPTION_LIST("thread", &request->threads, "TID[#N]|NAME",
                    "Show only this thread; repeatable"),
        OPTION_LIST("hide", &request->hidden, "TID[#N]|NAME", "Leave this thread out; repeatable"),
        OPTION_TEXT("providers", &request->providers, "FILE",
                    "Filter the markers by this provider file"),
        OPTION_FLAG("show-tracer", &request->show_tracer,
                    "Show the threads of cvviz and LTTng too"),
        OPTION_FULL_NAMES(&request->full_names),
        OPTION_FLAG("no-cache", &reading->no_cache, "Neither use nor keep an index"),
        OPTION_TEXT("reader", &reading->reader, "READER",
                    "babeltrace or direct (default: direct where it can)"),
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

gboolean reading_get_load_options(Reading *reading, LoadOptions *options, GError **error)
{
    typedef struct {
        const char *name;
        ReaderChoice choice;
    } Named;
    static const Named readers[] = {
        {"babeltrace", READER_BABELTRACE}, {"direct", READER_DIRECT}, {0}};
    if (!reading->plugin)
        reading->plugin = parts_find(PART_PLUGIN);
    *options = (LoadOptions){.plugin_path = reading->plugin,
                             .use_cache = !reading->no_cache,
                             .keeps_files = reading->keeps_files,
                             .copy_ring = remote_copy_ring};
    if (!reading->reader)
        return TRUE;
    const Named *reader = choose("--reader", reading->reader, readers, sizeof *readers, error);
    options->reader = reader ? reader->choice : READER_ANY;
    return reader != NULL;
}

Recording *reading_open_recording(Reading *reading, const char *directory, GError **error)
{
    LoadOptions options;
    if (!reading_get_load_options(reading, &options, error))
        return NULL;
    Progress progress = {0};
    options.progress = &progress;
    options.handles_signals = TRUE;
    progress_bar_show(&progress);
    Recording *recording = recording_open(directory, &options, error);
    progress_bar_show(NULL);
    return recording;
}

gboolean reading_open(Reading *reading, const char *directory, GError **error)
{
    reading->recording = reading_open_recording(reading, directory, error);
    reading->selection =
        reading->recording ? selection_new(reading->recording, &reading->request, error) : NULL;
    return reading->selection != NULL;
}

void reading_clear(Reading *reading)
{
    progress_bar_hide();
    selection_free(reading->selection);
    recording_free(reading->recording);
    selection_request_clear(&reading->request);
    g_free(reading->reader);
    g_free(reading->plugin);
}
