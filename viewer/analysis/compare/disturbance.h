/* How much of a run's measure is not the program's doing. */
#pragma once

#include "measures.h"

/*
 * An estimate of what other processes and the hypervisor added to the wall time, the CPU time or a
 * percentile. It is 0 without scheduler events. It costs about as much as a report.
 */
gint64 disturbance_of(const Measures *run, Topic topic, const Measure *measure);
