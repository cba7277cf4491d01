/* A report's options, as the command line and the server's queries give them. */
#pragma once

#include "reports.h"

/* NULL where not given. */
typedef struct {
    char *state, *noise, *interval, *text, *by, *at, *kind, *tail, *focus;
    gboolean my_code, bottom_up, fold;
} OptionTexts;

void option_texts_clear(OptionTexts *texts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptionTexts, option_texts_clear)

/* Refuses those that the report would ignore. */
gboolean option_texts_check(const Report *report, const OptionTexts *texts, GError **error);

/* Sets the selection's options, which then borrow from `texts`. */
gboolean option_texts_interpret(const Report *report, const OptionTexts *texts,
                                Selection *selection, GError **error);
