/* Takes the place of loader.c in a build without eBPF. */
#include <errno.h>
#include <stddef.h>

#include "loader.h"

Tracer *tracer_load(const Channel *channel, const EventPlan *plan)
{
    (void)plan;
    errno = ENOSYS;
    channel_give_up(channel, STAGE_START, "cvviz was built without eBPF");
    return NULL;
}

void tracer_free(Tracer *tracer)
{
    (void)tracer;
}

bool tracer_take_event(Tracer *tracer, SourceId source, int cpu, int fd)
{
    (void)tracer, (void)source, (void)cpu, (void)fd;
    return false;
}

bool tracer_add_member(Tracer *tracer, pid_t pid, bool is_launcher)
{
    (void)tracer, (void)pid, (void)is_launcher;
    return false;
}
