#pragma once

#include <glib.h>
#include <time.h>

#define MILLISECOND G_GINT64_CONSTANT(1000000)
#define SECOND (1000 * MILLISECOND)

/* CLOCK_MONOTONIC is the clock of LTTng-UST, and the one that we ask of perf events. */
static inline gint64 clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline gint64 clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* A file's time, which can be anything, on that clock. */
static inline gint64 clock_from_file_time(struct timespec stamp)
{
    enum { FAR = G_MAXINT32 }; /* seconds */
    gint64 now = clock_read(CLOCK_REALTIME);
    gint64 seconds = CLAMP(stamp.tv_sec, now / SECOND - FAR, now / SECOND + FAR);
    return seconds * SECOND + stamp.tv_nsec - now + clock_now();
}
