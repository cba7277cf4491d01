/* The thread and the function that ran while an account grew. */
#pragma once

#include "viewer/analysis/diagnosis/diagnosis.h"

typedef struct {
    const Thread *thread; /* NULL if nothing ran */
    double thread_percent;
    const Frame *function; /* the one that best names the work */
    guint32 stack;         /* the heaviest within it */
    double function_percent;
} Culprit;

/* Over the uses from `first` and `second`. With `only`, a thread's reference, over that thread
 * alone. */
Culprit culprit_find(const Diagnosis *diagnosis, Use first, Use second, guint32 only);

/* As "THREAD in FUNCTION". The caller frees it. */
char *culprit_subject(const Timeline *timeline, const Culprit *culprit);
