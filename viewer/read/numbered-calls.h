/* System calls of which a trace has only the number and the raw arguments. */
#pragma once

#include "event.h"
#include "viewer/format/system-calls.h"

typedef struct NumberedCalls NumberedCalls;

/* `machine` is as uname has it. With NULL, only the numbers that all machines share are known. */
NumberedCalls *numbered_calls_new(const char *machine);
void numbered_calls_free(NumberedCalls *calls);

/* Gives `event` its name and its arguments, if the number is known. */
void numbered_calls_describe(NumberedCalls *calls, gint32 number, const guint64 *arguments,
                             CallEvent *event);
