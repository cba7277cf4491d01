/* Which trace events we understand, and where their fields go in an Event. */
#pragma once

#include "event.h"

typedef enum { KIND_NUMBER, KIND_TEXT, KIND_REAL, KIND_WORDS } FieldKind;

typedef struct {
    const char *name;
    gsize offset; /* in Event, of a gint64, a string, a double or Words */
    FieldKind kind;
    gboolean is_optional; /* if absent, it reads as 0 or "" */
} FieldRule;

/* The name of a system call of which the event has only the number and the raw arguments. */
#define CALL_UNNAMED "unknown"

enum { DIALECT_MAX_FIELDS = 16 };

/*
 * Sets the members of `event` that follow from its name. Returns the rules for its fields, which
 * end with one without a name, or NULL for an event that we do not know.
 */
const FieldRule *dialect_find(const char *name, gboolean is_foreign, Event *event);
