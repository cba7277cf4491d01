/* Turns the addresses of another tool's call stacks into the stacks that cvviz's own traces define.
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
