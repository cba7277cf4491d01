#include "judgement.h"

#include <stdio.h>

static void *make_judgement(const void *source, gboolean *is_whole)
{
    const Selection *selection = source;
    Judgement *judgement = g_atomic_rc_box_new(Judgement);
    diagnosis_init(&judgement->diagnosis, selection);
    findings_init(&judgement->findings, &judgement->diagnosis);
    judgement->timeline = *selection->timeline;
    judgement->diagnosis.timeline = &judgement->timeline;
    judgement->diagnosis.selection = NULL;
    g_clear_pointer(&judgement->diagnosis.codes, codes_free);
    *is_whole = !selection_is_cancelled(selection);
    return judgement;
}

/* All that a judgement depends on. The kept markers name its phases. */
static GBytes *make_key(const Selection *selection)
{
    const Timeline *timeline = selection->timeline;
    GByteArray *key = g_byte_array_new();
    const gint64 facts[] = {selection->range.from, selection->range.to,
                            timeline->short_names != NULL};
    g_byte_array_append(key, (const guint8 *)facts, sizeof facts);
    g_byte_array_append(key, selection->is_shown, timeline->thread_count);
    g_autofree char *rules = NULL;
    size_t size = 0;
    FILE *text = selection->providers ? open_memstream(&rules, &size) : NULL;
    if (text) {
        cv_providers_write(selection->providers, text);
        fclose(text);
    }
    return g_byte_array_free_to_bytes(g_byte_array_append(key, (const guint8 *)rules, size));
}

Judgement *judgement_get(const Selection *selection)
{
    static const MemoRecipe recipe = {MEMO_JUDGEMENT, make_judgement,
                                      (GDestroyNotify)judgement_unref};
    return memo_get(selection->memo, &recipe, make_key(selection), selection);
}

static void judgement_clear(void *data)
{
    Judgement *judgement = data;
    findings_clear(&judgement->findings);
    diagnosis_clear(&judgement->diagnosis);
}

void judgement_unref(Judgement *judgement)
{
    g_atomic_rc_box_release_full(judgement, judgement_clear);
}
