/* Where the probes go, and what a hit of each means. */
#pragma once

#include "program-files.h"

/* One site can have several. */
typedef enum {
    SITE_ENTER = 1 << 0,
    SITE_RETURN = 1 << 1,
    SITE_LANDING = 1 << 2,       /* just after a call of the function */
    SITE_JUMP = 1 << 3,          /* a tail call whose return we may never see */
    SITE_FOLLOWED_JUMP = 1 << 4, /* one whose return has a probe among the callees' */
    SITE_CATCH = 1 << 5,
    SITE_LONG_JUMP = 1 << 6, /* or a panic in Go: some frames end here, and later hits tell which */
    SITE_BEGIN = 1 << 7,
    SITE_END = 1 << 8,
    SITE_FLAG = 1 << 9,
} SiteRole;

typedef struct ProbeGroup ProbeGroup;

/* A function, a pair of USDT probes, or the name of one. */
typedef struct {
    char *text;
    gboolean is_function;
    gboolean loops;         /* it can come to its first instruction again within one call */
    ProbeGroup *callees;    /* the probes that see the end of its tail calls; or NULL */
    guint64 cut, unmatched; /* spans that ended at a tail call; ends without a begin */
} Subject;

/* Probes that are dropped together. */
struct ProbeGroup {
    guint32 number;
    const Subject *subject; /* NULL if it only helps others, and is dropped in silence */
    GArray *events;         /* their descriptors */
    gboolean has_sites, is_dropped;
};

typedef struct {
    ProbeGroup *group;
    Subject *subject;
    const Binary *binary;
    guint64 address, semaphore;
    Fetch fetch;
    SiteRole roles;
} ProbeSite;

typedef struct {
    GPtrArray *subjects, *groups;
    GArray *sites; /* a probe's id is its place here */
} ProbePlan;

void probe_plan_init(ProbePlan *plan);
void probe_plan_clear(ProbePlan *plan);

/* It takes `text`. */
Subject *probe_plan_add_subject(ProbePlan *plan, char *text, gboolean is_function);
ProbeGroup *probe_plan_add_group(ProbePlan *plan, const Subject *subject);

/* A group's sites must be added one after another. A second at one address adds its roles. */
void probe_plan_add_site(ProbePlan *plan, ProbeSite site);

/* usdt-plan.c. Each fails if a name matches no probe. */
gboolean probe_plan_add_pair(ProbePlan *plan, ProgramFiles *files, const char *request,
                             GError **error);
gboolean probe_plan_add_flags(ProbePlan *plan, ProgramFiles *files, const char *request,
                              GError **error);

/*
 * function-plan.c. It fails if a pattern gives no function, and warns of those that it leaves out.
 */
gboolean probe_plan_add_functions(ProbePlan *plan, ProgramFiles *files, char *const *requests,
                                  GPtrArray *warnings, GError **error);
