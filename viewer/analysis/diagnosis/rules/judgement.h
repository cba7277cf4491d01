/* A selection's diagnosis with its findings. It is made once, for all the reports that show it. */
#pragma once

#include "finding.h"

typedef struct {
    Timeline timeline;
    Diagnosis diagnosis; /* without its selection, which may have gone */
    Findings findings;
} Judgement;

/* A reference. It is incomplete if the selection has been cancelled. */
Judgement *judgement_get(const Selection *selection);
void judgement_unref(Judgement *judgement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judgement, judgement_unref)
