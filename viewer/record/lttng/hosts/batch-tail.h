#include "viewer/record/lttng/apps/batch-tail.h"
