/* What --ring and the options around it ask for. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 size; /* 0: no ring. Half is for the kernel's events, and half for the markers. */
    gboolean snapshot_on_alert;
    guint64 snapshot_limit;  /* of those that alerts have left and that still exist */
    gint64 snapshot_spacing; /* from one alert's snapshot to the next */
    gint64 after_alert;      /* how much of what follows an alert its snapshot waits for */
} FlightOptions;

static inline guint64 flight_share(const FlightOptions *options)
{
    return options->size / 2;
}
