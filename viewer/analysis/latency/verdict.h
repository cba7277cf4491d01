/* A tail and its causes in words. The caller frees each text. */
#pragma once

#include "tail.h"

extern const char *const delay_kind_names[DELAY_KINDS];

/* The function, lock, file or process, by a name that is the same in every run. May be NULL. */
char *delay_subject(const DelayContext *context, const Delay *delay);

/* As "fsync on app.log, at append (log.c:12)". */
char *delay_describe(const DelayContext *context, const Delay *delay);

/* Past the holders of locks and the threads on its core: what it all waited for. */
const Delay *delay_find_deed(const Delay *delay);

typedef enum { GROUP_SLOWEST, GROUP_CHOSEN, GROUP_ONE } GroupKind;

char *tail_verdict(const Tail *tail, GroupKind group);
