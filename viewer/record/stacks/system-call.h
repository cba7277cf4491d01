/* What a system call's arguments tell of a wait in it. */
#pragma once

#include "catalog.h"
#include "viewer/format/descriptor-calls.h"

typedef struct {
    guint64 futex;  /* 0 for none */
    int descriptor; /* -1 for none */
} Awaited;

/* It lasts as long as the process. "" for a number that is not known. */
const char *system_call_name(guint64 number);

/*
 * While a thread is in a system call, its user registers still hold the arguments. Fills in `site`
 * but for its stacks and its object.
 */
Awaited system_call_describe(const char *call, const Machine *machine, Site *site);
