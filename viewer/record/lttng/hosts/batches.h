#include "viewer/record/lttng/apps/batches.h"
