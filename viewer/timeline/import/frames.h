/*
 * timeline/import: works out for another tool's trace what our recorder would have recorded.
 *
 * calls.c turns system calls into waits, and descriptors.c gives their descriptors file names.
 * namespaces.c finds the thread that wrote a user-space event. frames.c, declared here, turns the
 * bare addresses of call stacks into the stacks that our own traces define, with names from the
 * files that symbol-files.c finds.
 *
 * - A name is given only where the trace supports it: a symbol file that does not belong to the
 *   trace names nothing, and neither does a descriptor whose close the trace could have missed.
 * - Each distinct stack is named once, until its process's mappings change.
 */
#pragma once

#include "viewer/read/call-stacks.h"
#include "viewer/timeline/states/stacks.h"

typedef struct Frames Frames;

typedef struct {
    guint32 stack;    /* its id among the definitions, or 0 */
    const char *call; /* the system call that a kernel stack is in, or "" */
} NamedStack;

Frames *frames_new(Stacks *stacks);
void frames_free(Frames *frames);

void frames_note_mapping(Frames *frames, gint32 pid, const MappingEvent *event);
void frames_note_fork(Frames *frames, const ForkEvent *event);
void frames_note_exec(Frames *frames, gint32 pid);

NamedStack frames_name_kernel_stack(Frames *frames, const CallStacks *stacks);
NamedStack frames_name_user_stack(Frames *frames, gint32 pid, const CallStacks *stacks);
