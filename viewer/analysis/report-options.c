#include "report-options.h"

#include "viewer/format/error.h"
#include "viewer/format/units.h"

void option_texts_clear(OptionTexts *texts)
{
    g_free(texts->state);
    g_free(texts->noise);
    g_free(texts->interval);
    g_free(texts->text);
}

static gboolean parse_state(const char *name, int *state, GError **error)
{
    const char *const *found = choose("state", name, state_names, sizeof *state_names, error);
    if (found)
        *state = (int)(found - state_names);
    return found != NULL;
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
        {"--my-code", texts->my_code, TAKES_TREE_OPTIONS},
        {"--interval", texts->interval != NULL, TAKES_INTERVAL},
        {"--text", texts->text != NULL, TAKES_TEXT},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (options[i].is_given && !(report->takes & options[i].need))
            return fail_usage(error, "the report %s takes no %s. See cvviz report --help.",
                              report->name, options[i].name);
    return TRUE;
}

gboolean option_texts_interpret(const OptionTexts *texts, ReportOptions *options, GError **error)
{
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
           (!texts->interval ||
            units_parse_time("--interval", texts->interval, &options->interval, error));
}
