#include "comparability.h"

/* Each gives NULL for what it does not know. */
static char *describe_cores(const Recording *recording)
{
    return g_strdup_printf("%d", recording_cores(recording));
}

static char *describe_quota(const Recording *recording)
{
    if (!recording->manifest)
        return NULL;
    double quota = recording->manifest->cpu_quota;
    return quota > 0 ? g_strdup_printf("%.2f cores", quota) : g_strdup("none");
}

static char *describe_capture(const Recording *recording)
{
    return g_strdup(recording_capture(recording));
}

static char *describe_status(const Recording *recording)
{
    const Manifest *manifest = recording->manifest;
    if (!manifest || !manifest->finished)
        return NULL;
    return manifest->exit_status >= 0 ? g_strdup_printf("%d", manifest->exit_status)
                                      : g_strdup("none");
}

static const struct {
    const char *name;
    char *(*describe)(const Recording *recording);
} conditions[] = {
    {"number of cores", describe_cores},
    {"CPU quota", describe_quota},
    {"capture level", describe_capture},
    {"program's exit status", describe_status},
};

static void compare_conditions(GPtrArray *warnings, const Recording *first, const char *first_label,
                               const Recording *other, const char *other_label)
{
    for (gsize i = 0; i < G_N_ELEMENTS(conditions); i++) {
        g_autofree char *was = conditions[i].describe(first), *is = conditions[i].describe(other);
        if (was && is && !g_str_equal(was, is))
            g_ptr_array_add(
                warnings,
                g_strdup_printf("The runs may not be comparable: the %s is %s in %s and %s in %s.",
                                conditions[i].name, was, first_label, is, other_label));
    }
}

static gboolean is_in_all(const Measures *const *all, gsize count, const char *warning)
{
    for (gsize i = 0; i < count; i++)
        if (!g_ptr_array_find_with_equal_func(all[i]->selection->warnings, warning, g_str_equal,
                                              NULL))
            return FALSE;
    return TRUE;
}

GPtrArray *comparability_warnings(const Measures *const *all, const char *const *labels,
                                  gsize count)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < count; i++) {
        const Recording *recording = all[i]->selection->recording;
        compare_conditions(warnings, all[0]->selection->recording, labels[0], recording, labels[i]);
        if (recording_lost_events(recording) > 0)
            g_ptr_array_add(warnings, g_strdup_printf("The runs may not be comparable: %s lost "
                                                      "events, so its figures are too low.",
                                                      labels[i]));
    }
    for (gsize i = 0; i < count; i++) {
        const GPtrArray *own = all[i]->selection->warnings;
        for (guint j = 0; j < own->len; j++) {
            const char *warning = own->pdata[j];
            if (!is_in_all(all, count, warning))
                g_ptr_array_add(warnings, g_strdup_printf("In %s: %s", labels[i], warning));
            else if (i == 0)
                g_ptr_array_add(warnings, g_strdup(warning));
        }
    }
    return warnings;
}
