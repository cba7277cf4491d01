#include "probe-plan.h"

static void subject_free(void *subject)
{
    g_free(((Subject *)subject)->text);
    g_free(subject);
}

static void group_free(void *group)
{
    g_array_unref(((ProbeGroup *)group)->events);
    g_free(group);
}

void probe_plan_init(ProbePlan *plan)
{
    *plan = (ProbePlan){g_ptr_array_new_with_free_func(subject_free),
                        g_ptr_array_new_with_free_func(group_free),
                        g_array_new(FALSE, FALSE, sizeof(ProbeSite))};
}

void probe_plan_clear(ProbePlan *plan)
{
    g_ptr_array_unref(plan->subjects);
    g_ptr_array_unref(plan->groups);
    g_array_unref(plan->sites);
}

Subject *probe_plan_add_subject(ProbePlan *plan, char *text, gboolean is_function)
{
    Subject *subject = g_new0(Subject, 1);
    subject->text = text;
    subject->is_function = is_function;
    g_ptr_array_add(plan->subjects, subject);
    return subject;
}

ProbeGroup *probe_plan_add_group(ProbePlan *plan, const Subject *subject)
{
    ProbeGroup *group = g_new(ProbeGroup, 1);
    *group =
        (ProbeGroup){plan->groups->len, subject, .events = g_array_new(FALSE, FALSE, sizeof(int))};
    g_ptr_array_add(plan->groups, group);
    return group;
}

void probe_plan_add_site(ProbePlan *plan, ProbeSite site)
{
    for (guint i = plan->sites->len; i-- > 0;) {
        ProbeSite *other = &g_array_index(plan->sites, ProbeSite, i);
        if (other->group != site.group)
            break;
        if (other->binary == site.binary && other->address == site.address) {
            other->roles |= site.roles;
            return;
        }
    }
    site.group->has_sites = TRUE;
    g_array_append_val(plan->sites, site);
}
