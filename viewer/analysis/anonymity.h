/*
 * A copy of a selection for sharing. Of other processes, it keeps only the ids and the times. Of a
 * command, it keeps the program and its files.
 */
#pragma once

#include "selection.h"

typedef struct Anonymity Anonymity;

/*
 * FALSE for a recording of the whole machine, and for another tool's trace. In those, the others
 * are whatever is not selected.
 */
gboolean anonymity_knows_program(const Recording *recording);

typedef struct {
    gboolean names_others, has_full_commands;
} Disclosure;

struct Redaction {
    Disclosure disclosure;
    const Timeline *original;
    const guint8 *is_other; /* by thread */
};

/* It borrows the selection, and leaves it as it is. */
Anonymity *anonymity_new(const Selection *selection, Disclosure disclosure);
void anonymity_free(Anonymity *anonymity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Anonymity, anonymity_free)

const Selection *anonymity_selection(const Anonymity *anonymity);
