/*
 * Copies of the enters that have had no leave yet, and of the leaves that came before their enters.
 */
#pragma once

#include "viewer/read/event.h"

typedef struct {
    gint64 time;
    gboolean is_leave;
    MarkerEvent marker;
    char texts[];
} HeldSpan;

/* A table of HeldSpan, by span id. */
GHashTable *held_spans_new(void);

/* Takes note of an enter or a leave. */
void held_spans_add(GHashTable *spans, const Event *event);

/* All of them by time. The caller frees the list. */
GList *held_spans_list(GHashTable *spans);
