/* The sites of --span-probe and --flag-probe. */
#include <string.h>

#include "probe-plan.h"
#include "viewer/format/error.h"
#include "viewer/format/pattern.h"
#include "viewer/symbols/usdt.h"

typedef struct {
    char *name; /* with its provider */
    ProbeSite site;
} Match;

static void match_clear(void *match)
{
    g_free(((Match *)match)->name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Match *)a)->name, ((const Match *)b)->name);
}

static GArray *list_probes(const GPtrArray *files, const char *pattern)
{
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(Match));
    g_array_set_clear_func(matches, match_clear);
    for (guint i = 0; i < files->len; i++) {
        const Binary *binary = ((const Names *)files->pdata[i])->binary;
        g_autoptr(GArray) probes = usdt_list(binary);
        for (guint j = 0; j < probes->len; j++) {
            const UsdtProbe *probe = &g_array_index(probes, UsdtProbe, j);
            Match match = {
                g_strconcat(probe->provider, ":", probe->name, NULL),
                {.binary = binary, .address = probe->address, .semaphore = probe->semaphore}};
            /* The linker leaves the note of code that it has discarded. */
            if (binary_offset_of(binary, probe->address) &&
                pattern_matches(pattern, strchr(pattern, ':') ? match.name : probe->name))
                g_array_append_val(matches, match);
            else
                match_clear(&match);
        }
    }
    g_array_sort(matches, compare_names);
    return matches;
}

static const char *name_at(const GArray *matches, guint index)
{
    return g_array_index(matches, Match, index).name;
}

static gboolean begins_name(const GArray *matches, guint index)
{
    return index == 0 || !g_str_equal(name_at(matches, index - 1), name_at(matches, index));
}

static GArray *find_probes(ProgramFiles *files, const char *request, GError **error)
{
    enum { MOST_LISTED = 20 };
    g_autoptr(GPtrArray) chosen = program_files_choose(files, &request, error);
    g_autoptr(GArray) matches = chosen ? list_probes(chosen, request) : NULL;
    if (!matches || matches->len > 0)
        return g_steal_pointer(&matches);
    g_autoptr(GArray) all = list_probes(chosen, "*");
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0, listed = 0; i < all->len && listed <= MOST_LISTED; i++)
        if (begins_name(all, i))
            g_string_append_printf(list, "%s%s", i ? ", " : "",
                                   listed++ < MOST_LISTED ? name_at(all, i) : "and more");
    fail(error,
         "no USDT probe matches \"%s\". The program has %s. For a file that it loads or runs "
         "later, write PATH:%s.",
         request, list->len ? list->str : "none", request);
    return NULL;
}

static void add_site(ProbePlan *plan, const GArray *matches, guint index, ProbeGroup *group,
                     Subject *subject, SiteRole role)
{
    ProbeSite site = g_array_index(matches, Match, index).site;
    site.group = group;
    site.subject = subject;
    site.roles = role;
    probe_plan_add_site(plan, site);
}

gboolean probe_plan_add_pair(ProbePlan *plan, ProgramFiles *files, const char *request,
                             GError **error)
{
    g_auto(GStrv) halves = g_strsplit(request, ",", 2);
    g_autoptr(GArray) begins = find_probes(files, halves[0], error);
    g_autoptr(GArray) ends = begins ? find_probes(files, halves[1], error) : NULL;
    if (!ends)
        return FALSE;
    if (!g_str_equal(name_at(begins, 0), name_at(begins, begins->len - 1)))
        return fail(error, "\"%s\" matches both %s and %s, but a span begins at one probe",
                    halves[0], name_at(begins, 0), name_at(begins, begins->len - 1));
    Subject *subject = probe_plan_add_subject(plan, g_strdup(name_at(begins, 0)), FALSE);
    ProbeGroup *group = probe_plan_add_group(plan, subject);
    for (guint i = 0; i < begins->len; i++)
        add_site(plan, begins, i, group, subject, SITE_BEGIN);
    for (guint i = 0; i < ends->len; i++)
        add_site(plan, ends, i, group, subject, SITE_END);
    return TRUE;
}

gboolean probe_plan_add_flags(ProbePlan *plan, ProgramFiles *files, const char *request,
                              GError **error)
{
    g_autoptr(GArray) matches = find_probes(files, request, error);
    Subject *subject = NULL;
    ProbeGroup *group = NULL;
    for (guint i = 0; matches && i < matches->len; i++) {
        if (begins_name(matches, i)) {
            subject = probe_plan_add_subject(plan, g_strdup(name_at(matches, i)), FALSE);
            group = probe_plan_add_group(plan, subject);
        }
        add_site(plan, matches, i, group, subject, SITE_FLAG);
    }
    return matches != NULL;
}
