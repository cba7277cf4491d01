/* A recording up to its beginning: the checks, the tracers, the launch and the flight recorder. */
#pragma once

#include "recorder-state.h"

/* After a failure, nothing is left of the recording on disk. The caller still clears `recorder`. */
gboolean recorder_begin(Recorder *recorder, GError **error);
