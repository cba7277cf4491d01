/*
 * analysis/diagnosis/rules: turns the ledger's accounts into findings.
 *
 * A rule takes the accounts of one kind of fault, asks findings_matter(), and adds a Finding with a
 * subject, evidence and advice. culprit.c finds the thread and the function behind an account, and
 * phrases.c has the wording that rules share. A rule only reads the Diagnosis, so no rule depends
 * on another. A subject is the same from run to run, so that two recordings can be compared by it.
 */
#pragma once

#include "phrases.h"
#include "viewer/analysis/diagnosis/diagnosis.h"

enum { NO_GAIN = -1, MOST_INVOLVED = 12 };

typedef struct {
    const char *pattern, *advice;
    gint64 lost;
    gint64
        gain; /* the wall time that its removal would save, or NO_GAIN where that cannot be told */
    Interval time;
    guint32 stack;                       /* where to look, or 0 */
    const char *report;                  /* the words after "cvviz report" that show more */
    guint32 thread;                      /* as a reference: the one to look at */
    Example example;                     /* one wait that shows it; without a thread if none does */
    guint32 involved[MOST_INVOLVED + 1]; /* in that wait: its holder and other waiters, up to a 0 */
    char *subject;
    GString *evidence;
    char *format;        /* of the spans that it is about; NULL for one about the cores */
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
void find_spinning(Findings *findings);
void find_uneven_work(Findings *findings);
void find_crowding(Findings *findings);
void find_stalls(Findings *findings);
void find_tail_latency(Findings *findings);

/* What keeps the recording from being judged in full, or NULL. The caller frees it. */
char *findings_find_caveat(const Findings *findings);

/* Whether a loss is large enough to name. */
gboolean findings_matter(const Findings *findings, gint64 lost);

/* Takes `subject`. The cost, the time and the gain are the account's. */
Finding *findings_add(Findings *findings, const char *pattern, const Account *account,
                      char *subject, const char *advice);

/* The run cannot get shorter than the work of its busiest thread, other than `except`. */
void finding_bound_gain(Finding *finding, const Diagnosis *diagnosis, const Thread *except);

/* Adds to the evidence. */
void finding_say(Finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Ends the evidence with the span or scenario that most of the account falls in, if there is one.
 */
void finding_name_phase(Finding *finding, const Diagnosis *diagnosis, const Account *account);

static inline double percent_of(gint64 part, gint64 whole)
{
    return 100.0 * (double)part / (double)MAX(whole, 1);
}
