/* The part of the merge that sorts markers into channels and pairs enters with leaves. */
#pragma once

#include "merge.h"

Spans *spans_new(Merge *merge);
void spans_free(Spans *spans);

void spans_add(Spans *spans, const MarkerEvent *event, gint64 time);
void spans_leave(Spans *spans, const MarkerEvent *event, gint64 time);
void spans_define_place(Spans *spans, const DefinitionEvent *event);
void spans_note_provider(Spans *spans, const MarkerEvent *event);

/* For a span that was entered before the markers begin. It is shown from there on. */
void spans_add_cut(Spans *spans, const MarkerEvent *event);

/* Whether a leave with this id still lacks its enter. */
gboolean spans_has_leave(const Spans *spans, gint64 id);

void spans_finish(Spans *spans);
