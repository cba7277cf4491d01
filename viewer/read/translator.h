/*
 * Completes another tool's event with what the dialect's table cannot say: its contexts, its
 * arrays, and the values that differ between tracers, which it puts as cvviz's own traces have
 * them.
 */
#pragma once

#include "call-stacks.h"
#include "tracer.h"

typedef struct Translator Translator;

/* For the events of the class of `example`. */
Translator *translator_new(const Tracer *tracer, const bt_event *example, SymbolFiles *symbols);
void translator_free(Translator *translator);

/* Whether the events of its class have call stacks. */
gboolean translator_finds_stacks(const bt_event *example);

/* What the event borrows is good until the next call. */
void translator_complete(Translator *translator, const bt_event *source, Event *event);
