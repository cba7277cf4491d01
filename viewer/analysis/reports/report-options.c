#include "report-options.h"

#include "viewer/analysis/latency/kinds.h"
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
    g_free(texts->kind);
    g_free(texts->tail);
    g_free(texts->focus);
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
    } Named;
    static const Named of_spans[] = {
        {"format", BY_FORMAT}, {"text", BY_TEXT}, {"thread", BY_THREAD}, {0}};
    static const Named of_stacks[] = {{"thread", BY_THREAD}, {"span", BY_SPAN}, {0}};
    static const Named of_processes[] = {{"command", BY_COMMAND}, {0}};
    static const Named of_paths[] = {
        {"process", BY_PROCESS}, {"function", BY_FUNCTION}, {"object", BY_OBJECT}, {0}};
    const Named *choices = report->takes & TAKES_SPAN_GROUPING    ? of_spans
                           : report->takes & TAKES_STACK_GROUPING ? of_stacks
                           : report->takes & TAKES_PATH_GROUPING  ? of_paths
                                                                  : of_processes;
    const Named *found = choose("grouping", name, choices, sizeof *found, error);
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

static gboolean parse_percent(const char *option, const char *text, Interval allowed,
                              double *percent, GError **error)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    if (end > text && (!*end || g_str_equal(end, "%")) && *percent >= (double)allowed.from &&
        *percent <= (double)allowed.to)
        return TRUE;
    return fail_usage(error, "%s expects a percentage from %d to %d, not \"%s\"", option,
                      (int)allowed.from, (int)allowed.to, text);
}

static gboolean parse_tail(const OptionTexts *texts, Selection *selection, GError **error)
{
    ReportOptions *options = &selection->options;
    if ((texts->kind || texts->tail) && options->span)
        return fail_usage(error, "--span explains one span, so it takes neither --kind nor --tail");
    if (texts->tail &&
        !parse_percent("--tail", texts->tail, (Interval){0, 50}, &options->tail_percent, error))
        return FALSE;
    if (texts->tail && options->tail_percent == 0)
        return fail_usage(error, "--tail must be above zero");
    options->kind = texts->kind;
    return !texts->kind || kinds_check_name(selection, texts->kind, error);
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
        {"--bottom-up", texts->bottom_up, TAKES_TREE_OPTIONS},
        {"--fold", texts->fold, TAKES_TREE_OPTIONS | TAKES_MY_CODE},
        {"--focus", texts->focus != NULL, TAKES_TREE_OPTIONS},
        {"--interval", texts->interval != NULL, TAKES_INTERVAL},
        {"--text", texts->text != NULL, TAKES_TEXT | TAKES_TREE_OPTIONS},
        {"--by", texts->by != NULL, TAKES_GROUPING},
        {"--at", texts->at != NULL, TAKES_INSTANT},
        {"--kind", texts->kind != NULL, TAKES_TAIL},
        {"--tail", texts->tail != NULL, TAKES_TAIL},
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
    options->is_bottom_up = texts->bottom_up;
    options->folds = texts->fold;
    options->focus = texts->focus;
    options->text = texts->text;
    return (!texts->noise || parse_percent("--noise", texts->noise, (Interval){0, 100},
                                           &options->noise_percent, error)) &&
           parse_tail(texts, selection, error) &&
           (!texts->state || parse_state(texts->state, &options->state, error)) &&
           (!texts->by || parse_grouping(report, texts->by, &options->by, error)) &&
           (!texts->at || parse_instant(texts->at, selection->range, &options->at, error)) &&
           (!texts->interval ||
            units_parse_time("--interval", texts->interval, &options->interval, error));
}
