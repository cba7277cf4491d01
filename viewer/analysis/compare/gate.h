/* Whether a change fails a limit, or something other than the program can account for it. */
#pragma once

#include "measures.h"
#include "spread.h"

/* The worst comes last. */
typedef enum { VERDICT_NONE, VERDICT_PASS, VERDICT_CANNOT_TELL, VERDICT_FAIL } Verdict;

extern const char *const verdict_names[];

typedef struct {
    Topic topic;
    const char *format; /* of a percentile's spans */
} Gated;

typedef struct {
    GArray *measures; /* of Gated */
    gboolean has_limit;
    double limit_percent;
} Gate;

/* `texts` are those of --measure, and are borrowed. With none, it is the wall time. */
gboolean gate_init(Gate *gate, char *const *texts, const char *limit, GError **error);
void gate_clear(Gate *gate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gate, gate_clear)

/* The runs of two sides in a row, and what each has of one measure. */
typedef struct {
    const Measures *const *runs;
    guint count, before_count;
    Topic topic;
    const Measure **found; /* by run; NULL where it has none */
} Pairing;

/* Fails if a measure's spans are in no run, so that a mistyped format cannot pass. */
gboolean gate_check(const Gate *gate, const Measures *const *runs, guint count, GError **error);

gboolean gate_covers(const Gate *gate, const Pairing *pairing);

/*
 * The values of one side's runs that are known, less `deductions`, which is by run and may be NULL.
 * The caller frees them.
 */
Times pairing_times(const Pairing *pairing, gboolean is_after, const gint64 *deductions);

/* Unless it passes, sets `*reason`, as "grew by…", which the caller frees. It quotes no program. */
Verdict gate_judge(const Gate *gate, const Pairing *pairing, char **reason);
