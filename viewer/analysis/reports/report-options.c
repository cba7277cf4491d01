#include "report-options.h"

#include "viewer/format/error.h"
#include "viewer/format/units.h"

void option_texts_clear(OptionTexts *texts)
{
    g_free(texts->state);
    g_free(texts->noise);
    g_free(texts->interval);
    g_free(texts->text);
    g_free(texts->by);
    g_free(texts->at);
}

static gboolean parse_state(const char *name, int *state, GError **error)
{
    const char *const *found = choose("state", name, state_names, sizeof *state_names, error);
    if (found)
        *state = (int)(found - state_names);
    return found != NULL;
}

static gboolean parse_grouping(const Report *report, const char *name, Grouping *by, GError **error)
{
    typedef struct {
        const char *name;
        Grouping by;
    } Choice;
    static const Choice of_spans[] = {
        {"format", BY_FORMAT}, {"text", BY_TEXT}, {"thread", BY_THREAD}, {0}};
    static const Choice of_stacks[] = {{"thread", BY_THREAD}, {"span", BY_SPAN}, {0}};
    static const Choice of_processes[] = {{"command", BY_COMMAND}, {0}};
    static const Choice of_paths[] = {
        {"process", BY_PROCESS}, {"function", BY_FUNCTION}, {"object", BY_OBJECT}, {0}};
    const Choice *choices = report->takes & TAKES_SPAN_GROUPING    ? of_spans
                            : report->takes & TAKES_STACK_GROUPING ? of_stacks
                            : report->takes & TAKES_PATH_GROUPING  ? of_paths
                                                                   : of_processes;
    const Choice *found = choose("grouping", name, choices, sizeof *found, error);
    if (found)
        *by = found->by;
    return found != NULL;
}

static gboolean parse_instant(const char *text, Interval range, gint64 *at, GError **error)
{
    if (!units_parse_time("--at", text, at, error))
        return FALSE;
    if (*at >= range.from && *at <= range.to)
        return TRUE;
    g_autofree char *from = units_format_time(range.from), *to = units_format_time(range.to);
    return fail(error,
                "--at %s lies outside the range, which lasts from %s to %s. Without --at, the "
                "report is of its last instant.",
                text, from, to);
}

gboolean option_texts_check(const Report *report, const OptionTexts *texts, GError **error)
{
    const struct {
        const char *name;
        gboolean is_given;
        int need;
    } options[] = {
        {"--state", texts->state != NULL, TAKES_STATE},
        {"--noise", texts->noise != NULL, TAKES_TREE_OPTIONS},
        {"--my-code", texts->my_code, TAKES_TREE_OPTIONS | TAKES_MY_CODE},
        {"--interval", texts->interval != NULL, TAKES_INTERVAL},
        {"--text", texts->text != NULL, TAKES_TEXT},
        {"--by", texts->by != NULL, TAKES_GROUPING},
        {"--at", texts->at != NULL, TAKES_INSTANT},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_given && !(report->takes & options[i].need))
            return fail_usage(error, "the report %s takes no %s. See cvviz report --help.",
                              report->name, options[i].name);
    return TRUE;
}

gboolean option_texts_interpret(const Report *report, const OptionTexts *texts,
                                Selection *selection, GError **error)
{
    ReportOptions *options = &selection->options;
    options->my_code = texts->my_code;
    options->text = texts->text;
    if (texts->noise) {
        char *end;
        options->noise_percent = g_ascii_strtod(texts->noise, &end);
        if (end == texts->noise || (*end && !g_str_equal(end, "%")) ||
            !(options->noise_percent >= 0 && options->noise_percent <= 100))
            return fail_usage(error, "--noise expects a percentage from 0 to 100, not \"%s\"",
                              texts->noise);
    }
    return (!texts->state || parse_state(texts->state, &options->state, error)) &&
           (!texts->by || parse_grouping(report, texts->by, &options->by, error)) &&
           (!texts->at || parse_instant(texts->at, selection->range, &options->at, error)) &&
           (!texts->interval ||
            units_parse_time("--interval", texts->interval, &options->interval, error));
}
