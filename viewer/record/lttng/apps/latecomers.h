/*
 * The marked processes that start during an attach. LTTng's session takes processes by pid, so
 * each has lost its markers until the supervisor has added it.
 */
#pragma once

#include <glib.h>

typedef struct Latecomers Latecomers;

Latecomers *latecomers_new(void);
void latecomers_free(Latecomers *latecomers);

/* It may be told again. One from before latecomers_new(), or that has long joined, is ignored. */
void latecomers_note_process(Latecomers *latecomers, gint32 pid, gint64 age);

/* The process now has the module, and runs `program`. NULL says that it has none any more. */
void latecomers_note_module(Latecomers *latecomers, gint32 pid, const char *program);

/* Call it often. Returns whether there has been a new one since the last call. */
gboolean latecomers_update(Latecomers *latecomers);

void latecomers_add_warning(const Latecomers *latecomers, GPtrArray *warnings);
