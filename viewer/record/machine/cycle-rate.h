#pragma once

#include <glib.h>

/* The nanoseconds in 2^32 cycles of the processor's counter, or 0 if it is not stable. */
guint64 cycle_rate_measure(void);
