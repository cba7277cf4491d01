/*
 * The file names of descriptors in another tool's trace, from its state dump and its system calls.
 * A name is given only while the trace would have shown the descriptor's close.
 */
#pragma once

#include "viewer/timeline/merge/merge.h"

typedef struct Descriptors Descriptors;

Descriptors *descriptors_new(Merge *merge);
void descriptors_free(Descriptors *descriptors);

void descriptors_note_table(Descriptors *descriptors, const TaskEvent *event);
void descriptors_note_open_file(Descriptors *descriptors, const DescriptorEvent *event);
void descriptors_note_fork(Descriptors *descriptors, const ForkEvent *event);
void descriptors_note_exec(Descriptors *descriptors, gint32 pid);

/* Returns the name of the descriptor that the call is to return, or 0. */
Text descriptors_enter_call(Descriptors *descriptors, gint32 pid, const CallEvent *call);

/* `name` is what descriptors_enter_call() returned for it. */
void descriptors_leave_call(Descriptors *descriptors, gint32 pid, const CallEvent *call, Text name);

/* 0 if it is not known. */
Text descriptors_name(const Descriptors *descriptors, gint32 pid, gint64 fd);
