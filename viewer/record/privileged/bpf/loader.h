/* Loads the eBPF programs, and binds them to buffers and processes. */
#pragma once

#include "viewer/record/privileged/channel.h"

typedef struct Tracer Tracer;

/*
 * Sends the recorder the table of rules, the rings, and the descriptors that keep the programs
 * attached. It has told the recorder when it returns NULL.
 */
Tracer *tracer_load(const Channel *channel, const EventPlan *plan);
void tracer_free(Tracer *tracer);

/* Gives it a perf event to write to, or a clock to run at. Each sets errno when it fails. */
bool tracer_take_event(Tracer *tracer, SourceId source, int cpu, int fd);

/* Adds a running process; or with `is_launcher`, the programs that this process will start. */
bool tracer_add_member(Tracer *tracer, pid_t pid, bool is_launcher);
