#include "gate.h"

#include <string.h>

#include "disturbance.h"
#include "viewer/format/error.h"
#include "viewer/format/units.h"

const char *const verdict_names[] = {NULL, "pass", "cannot tell", "fail"};

static gboolean parse_measure(const char *text, Gated *gated, GError **error)
{
    static const Topic topics[] = {TOPIC_WALL, TOPIC_CPU, TOPIC_P50, TOPIC_P99};
    for (gsize i = 0; i < G_N_ELEMENTS(topics); i++) {
        if (!g_str_has_prefix(text, topic_names[topics[i]]))
            continue;
        const char *rest = text + strlen(topic_names[topics[i]]);
        if (topic_percentile(topics[i]) ? rest[0] == ':' && rest[1] : !*rest) {
            *gated = (Gated){topics[i], *rest ? rest + 1 : NULL};
            return TRUE;
        }
    }
    return fail_usage(error,
                      "--measure expects wall, cpu, p50:FORMAT or p99:FORMAT, as in "
                      "'p99:request %%d', not \"%s\"",
                      text);
}

static gboolean parse_limit(const char *text, double *percent, GError **error)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || (*end && strcmp(end, "%") != 0))
        return fail_usage(error, "--fail-over expects a percentage, such as 5 or 2.5, not \"%s\"",
                          text);
    return TRUE;
}

gboolean gate_init(Gate *gate, char *const *texts, const char *limit, GError **error)
{
    *gate = (Gate){.measures = g_array_new(FALSE, FALSE, sizeof(Gated)), limit != NULL};
    Gated gated = {TOPIC_WALL};
    if (!texts)
        g_array_append_val(gate->measures, gated);
    for (; texts && *texts; texts++) {
        if (!parse_measure(*texts, &gated, error))
            return FALSE;
        g_array_append_val(gate->measures, gated);
    }
    return !limit || parse_limit(limit, &gate->limit_percent, error);
}

void gate_clear(Gate *gate)
{
    g_clear_pointer(&gate->measures, g_array_unref);
}

static gboolean is_meant(const Gated *gated, const Measures *run, const Measure *measure)
{
    return measure && (!gated->format ||
                       kind_is_called(run->selection->timeline, measure->spans, gated->format));
}

static gboolean is_in_any(const Gated *gated, const Measures *const *runs, guint count)
{
    for (guint i = 0; i < count; i++)
        for (guint j = 0; j < runs[i]->lists[gated->topic]->len; j++)
            if (is_meant(gated, runs[i], runs[i]->lists[gated->topic]->pdata[j]))
                return TRUE;
    return FALSE;
}

gboolean gate_check(const Gate *gate, const Measures *const *runs, guint count, GError **error)
{
    for (guint i = 0; i < gate->measures->len; i++) {
        const Gated *gated = &g_array_index(gate->measures, Gated, i);
        if (!is_in_any(gated, runs, count))
            return kinds_check_name(runs[count - 1]->selection, gated->format, error) &&
                   fail(error, "no span with the format \"%s\" was left, so none has a duration",
                        gated->format);
    }
    return TRUE;
}

gboolean gate_covers(const Gate *gate, const Pairing *pairing)
{
    for (guint i = 0; i < gate->measures->len; i++) {
        const Gated *gated = &g_array_index(gate->measures, Gated, i);
        for (guint run = 0; gated->topic == pairing->topic && run < pairing->count; run++)
            if (is_meant(gated, pairing->runs[run], pairing->found[run]))
                return TRUE;
    }
    return FALSE;
}

/* What a run could have shown and does not have is zero, but no spans have no percentile. */
Times pairing_times(const Pairing *pairing, gboolean is_after, const gint64 *deductions)
{
    Times times = {g_new(gint64, pairing->count), 0};
    for (guint run = is_after ? pairing->before_count : 0;
         run < (is_after ? pairing->count : pairing->before_count); run++) {
        const Measure *measure = pairing->found[run];
        if (pairing->runs[run]->is_known[pairing->topic] &&
            (measure || !topic_percentile(pairing->topic)))
            times.values[times.count++] =
                measure ? measure->ns - (deductions ? MIN(deductions[run], measure->ns - 1) : 0)
                        : 0;
    }
    return times;
}

static gboolean find_change(const Pairing *pairing, const gint64 *deductions, Change *change)
{
    Times before = pairing_times(pairing, FALSE, deductions),
          after = pairing_times(pairing, TRUE, deductions);
    *change = change_between(before, after);
    g_free(before.values);
    g_free(after.values);
    return before.count > 0 && after.count > 0;
}

/* The change is worked out again, as if nothing else had run. */
static char *blame_others(const Gate *gate, const Pairing *pairing)
{
    g_autofree gint64 *deductions = g_new0(gint64, pairing->count);
    for (guint run = 0; run < pairing->count; run++)
        if (pairing->found[run])
            deductions[run] =
                disturbance_of(pairing->runs[run], pairing->topic, pairing->found[run]);
    Change quiet;
    find_change(pairing, deductions, &quiet);
    if (quiet.percent > gate->limit_percent)
        return NULL;
    g_autofree char *taken = units_format_time(times_median(
        (Times){deductions + pairing->before_count, pairing->count - pairing->before_count}));
    return g_strdup_printf("other processes or the hypervisor can account for it: they held AFTER "
                           "up for about %s, and without that the change is about %+.1f%%. Record "
                           "on a quieter machine",
                           taken, quiet.percent);
}

Verdict gate_judge(const Gate *gate, const Pairing *pairing, char **reason)
{
    Change change;
    if (!find_change(pairing, NULL, &change)) {
        *reason = g_strdup(
            topic_percentile(pairing->topic)
                ? "is known on one side only, since the other has no such span that was left"
                : "is not known, since a side has no scheduler events");
        return VERDICT_CANNOT_TELL;
    }
    if (change.percent <= gate->limit_percent)
        return VERDICT_PASS;
    g_autofree char *from = units_format_time(change.before), *to = units_format_time(change.after);
    g_autofree char *doubt = blame_others(gate, pairing);
    if (!doubt && change.has_interval && change.low_percent <= 0)
        doubt = g_strdup_printf("the spread between runs can account for it: the change lies "
                                "between %+.1f%% and %+.1f%%. Record more runs, or longer ones",
                                change.low_percent, change.high_percent);
    *reason = g_strdup_printf("grew by %.2f%%, from %s to %s, and --fail-over allows %g%%%s%s",
                              change.percent, from, to, gate->limit_percent, doubt ? ", but " : "",
                              doubt ? doubt : "");
    return doubt ? VERDICT_CANNOT_TELL : VERDICT_FAIL;
}
