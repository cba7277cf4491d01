/* The thread and the function that ran while an account grew. */
#pragma once

#include "viewer/analysis/diagnosis/diagnosis.h"

typedef struct {
    const Thread *thread; /* NULL if nothing ran */
    double thread_percent;
    const Frame *function; /* the one that tells its work from the rest of the program's */
    guint32 stack;         /* the heaviest at its hottest line */
    double function_percent;
    const Thread *command; /* in a build: a thread of the process whose command says it best */
    gint64 wall;
} Culprit;

/* Over the uses from `first` and `second`. With `only`, a thread's reference, over that thread
 * alone. */
Culprit culprit_find(const Diagnosis *diagnosis, Use first, Use second, guint32 only);

/* The same for a tally by thread and stack, whose `count` is wall time. */
Culprit culprit_among(const Diagnosis *diagnosis, const Tally *deeds, gboolean is_teams_work);

/* As "THREAD in FUNCTION", or its command. The caller frees it. */
char *culprit_subject(const Timeline *timeline, const Culprit *culprit);

/* The same without the thread, where there is a function. */
char *culprit_work(const Timeline *timeline, const Culprit *culprit);
