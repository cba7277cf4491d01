/* A named fault, the rules that find them, and the words that the rules share. */
#pragma once

#include "diagnosis.h"

typedef struct {
    const char *pattern, *advice;
    gint64 lost;
    Interval time;
    guint32 thread; /* as a reference: the one to look at */
    char *subject;
    GString *evidence;
    gboolean is_endless; /* its cost would have grown for as long as the recording went on */
} Finding;

typedef struct {
    const Diagnosis *diagnosis;
    GPtrArray *list; /* the costliest first */
    char *caveat;    /* what keeps this recording from being judged, or NULL */
} Findings;

void findings_init(Findings *findings, const Diagnosis *diagnosis);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* The rules. */
void find_stuck(Findings *findings);
void find_contention(Findings *findings);
void find_uneven_work(Findings *findings);
void find_crowding(Findings *findings);
void find_stalls(Findings *findings);

/* Whether a loss is large enough to name. */
gboolean findings_matter(const Findings *findings, gint64 lost);

/* Takes `subject`. The cost and the time are the account's. */
Finding *findings_add(Findings *findings, const char *pattern, const Account *account,
                      char *subject, const char *advice);

/* Adds to the evidence. */
void finding_say(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the evidence with the span or scenario that most of the account falls in, if there is one.
 */
void finding_name_phase(Finding *finding, const Diagnosis *diagnosis, const Account *account);

/* These texts are for the arguments of one call, and last until a few more have been made. */
const char *say_time(gint64 ns);
const char *say_count(gint64 count, const char *noun);
const char *say_thread(const Timeline *timeline, const Thread *thread);
const char *say_place(const Timeline *timeline, guint32 stack);

/* A lock by a name that is the same in every run. The caller frees it. */
char *lock_subject(const Timeline *timeline, guint32 object, guint32 waiter_stack);

static inline double percent_of(gint64 part, gint64 whole)
{
    return 100.0 * (double)part / (double)MAX(whole, 1);
}
